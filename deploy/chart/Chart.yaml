apiVersion: v2
name: sluice
description: A GitHub App that runs coding agents under people's review
version: 0.1.0
# The sandbox needs pods with a user namespace of their own.
kubeVersion: ">=1.33.0-0"
