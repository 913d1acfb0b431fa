# A repository's settings. They belong in .github/sluice.yml on the default branch.

# Defaults for every workflow here.
taskAutoAccepted: none
maxConcurrency: 2

# Installs the dependencies before a task.
setup: go mod download

# What tasks may reach besides the model.
allowHosts:
  - pkg.go.dev

# Who may decide and answer. Without this list, every writer may.
approvers:
  - your-login

# Have an agent propose the next step for a task on hold.
arbiter: auto
