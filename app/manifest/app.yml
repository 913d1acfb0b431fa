# What the Sluice App asks of GitHub. `sluice setup` registers it from this file, and
# `sluice doctor` holds a registered App against it.
#
# There is no `workflows` permission, so agents can't change .github/workflows.

description: Has coding agents do a graph of tasks from an issue, under people's review.
public: false

default_permissions:
  actions: read # the log of a failed job
  checks: write # a task's state, with its buttons
  contents: write # clone, and push branches
  deployments: read # previews
  issues: write # comments, labels and reactions
  members: read # teams among reviewers and approvers
  merge_queues: read # a required sluice/workflow must answer for merge groups
  metadata: read # who is a writer
  pull_requests: write # open and edit them, and request reviews
  statuses: read # red CI

default_events:
  - check_run
  - deployment_status
  - issue_comment
  - issues
  - merge_group
  - pull_request
  - pull_request_review
  - pull_request_review_comment
  - push # a moved base
  - repository # renames and transfers
  - status
