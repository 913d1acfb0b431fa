# yaml-language-server: $schema=sluice.schema.json
#
# Sluice's settings for this repository. They count only on the default branch.
# Each is optional. Check this file with: sluice validate .github/sluice.yml

# `setup` installs the dependencies before a task, and may reach any public address.
# `verify` must pass after each task. Try them with: sluice validate --run
# setup: npm ci
# verify: npm test

# What tasks may reach besides the model.
# allowHosts: [docs.example.com, "*.example.org"]

# Makes every task wait for a review. Otherwise only the delivery pull request does.
# taskAutoAccepted: none

# Lets tasks start on a result that still waits for its review. If that changes, their work is dropped.
# workAhead: true

# The agent for workflows that name none: claude, codex, gemini or opencode.
# agent: claude

# How many of a workflow's tasks work at once.
# maxConcurrency: 4

# What a workflow may spend before it waits for a person.
# budget: {usd: 20, tokens: 50000000}

# How often your failing checks go back to an agent before a person is called.
# fixCI: 2

# Checks that no agent can fix. Their failure calls a person instead.
# ignoreChecks: [DCO, "license/*"]

# Who may decide and answer. Without this list, every writer may.
# approvers: [your-login]

# Has an agent propose the next step for a task on hold.
# arbiter: auto
