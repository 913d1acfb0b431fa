version: "2"

run:
  build-tags: [moreagents, bench]

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, exhaustive, gocritic, misspell, nolintlint, unconvert, unparam]
  exclusions:
    presets: [common-false-positives, std-error-handling]
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports point down: app -> runner -> webhooks, gh, config -> workflow, queue.
    depguard:
      rules:
        runner:
          list-mode: lax
          files: ["${base-path}/runner/**"]
          allow: [sluice/runner, sluice/webhooks, sluice/gh, sluice/config, sluice/workflow, sluice/queue]
          deny: [{pkg: sluice/, desc: runner sits below app}]
        webhooks:
          list-mode: lax
          files: ["${base-path}/webhooks/**", "!$test"]
          allow: [sluice/webhooks, sluice/workflow, sluice/queue]
          deny: [{pkg: sluice/, desc: webhooks may use only workflow and queue}]
        gh:
          list-mode: lax
          files: ["${base-path}/gh/**", "!$test"]
          allow: [sluice/gh, sluice/workflow, sluice/queue]
          deny: [{pkg: sluice/, desc: gh may use only workflow and queue}]
        config:
          list-mode: lax
          files: ["${base-path}/config/**", "!$test"]
          allow: [sluice/config, sluice/workflow, sluice/queue]
          deny: [{pkg: sluice/, desc: config may use only workflow and queue}]
        workflow:
          list-mode: lax
          files: ["${base-path}/workflow/**"]
          allow: [sluice/workflow]
          deny: [{pkg: sluice/, desc: workflow is at the bottom}]
        queue:
          list-mode: lax
          files: ["${base-path}/queue/**"]
          allow: [sluice/queue]
          deny: [{pkg: sluice/, desc: queue is at the bottom}]
        standin:
          list-mode: lax
          files: ["${base-path}/standin/**"]
          allow: [sluice/standin]
          deny: [{pkg: sluice/, desc: the stand-in follows GitHub and knows nothing of Sluice}]
        middle-tests:
          list-mode: lax
          files: ["${base-path}/{webhooks,gh,config}/**"]
          deny:
            - {pkg: sluice/app, desc: imports point down in tests too}
            - {pkg: sluice/runner, desc: imports point down in tests too}
        small-binary:
          list-mode: lax
          files: ["$all", "!$test"]
          deny:
            - {pkg: html/template, desc: "templates call methods by name, so the linker keeps them all and the program grows by half; use gomponents"}
            - {pkg: text/template, desc: "templates call methods by name, so the linker keeps them all and the program grows by half"}
        no-standin:
          list-mode: lax
          files: ["$all", "!$test", "!${base-path}/app/**", "!${base-path}/bench/**", "!${base-path}/standin/**", "!**/*test/*.go"]
          deny: [{pkg: sluice/standin, desc: only the demo and tests use the stand-in}]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
