name: Work for Sluice
description: Have coding agents do a task, or a graph of them, under your review.
labels: [sluice]
body:
  - type: textarea
    id: goal
    attributes:
      label: Goal
      description: Say what you want done, and how you will know that it is. Every agent reads this.
    validations:
      required: true
  - type: textarea
    id: workflow
    attributes:
      label: Workflow
      description: Leave this empty to have one agent do it all in one pull request.
      render: yaml
      placeholder: |
        tasks:
          - id: 1
            title: Design
            prompt: Describe the change in docs/design.md.
            autoAccepted: none # waits for your review
          - id: 2
            title: Build
            dependencies: [1]
            prompt: Implement docs/design.md, with tests.
