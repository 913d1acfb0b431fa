version: "2"

run:
  build-tags: [moreagents, bench, upgrade, slow]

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
          files: ["${base-path}/runner/**", "!$test"]
          allow: [sluice/runner, sluice/webhooks, sluice/gh, sluice/config, sluice/workflow, sluice/queue, sluice/awsrole, sluice/textutil, sluice/lists]
          deny: [{pkg: sluice/, desc: runner sits below app}]
        webhooks:
          list-mode: lax
          files: ["${base-path}/webhooks/**", "!$test"]
          allow: [sluice/webhooks, sluice/workflow, sluice/queue, sluice/textutil, sluice/lists]
          deny: [{pkg: sluice/, desc: webhooks may use only workflow and queue}]
        gh:
          list-mode: lax
          files: ["${base-path}/gh/**", "!$test"]
          allow: [sluice/gh, sluice/workflow, sluice/textutil, sluice/lists]
          deny: [{pkg: sluice/, desc: gh may use only workflow}]
        config:
          list-mode: lax
          files: ["${base-path}/config/**", "!$test"]
          allow: [sluice/config, sluice/workflow, sluice/queue, sluice/textutil, sluice/lists]
          deny: [{pkg: sluice/, desc: config may use only workflow and queue}]
        migrate:
          list-mode: lax
          files: ["${base-path}/migrate/**", "!$test"]
          allow: [sluice/queue, sluice/textutil, sluice/lists]
          deny: [{pkg: sluice/, desc: a migration must not change with today's types}]
        workflow:
          list-mode: lax
          files: ["${base-path}/workflow/**"]
          allow: [sluice/workflow, sluice/textutil, sluice/lists]
          deny: [{pkg: sluice/, desc: workflow is at the bottom}]
        queue:
          list-mode: lax
          files: ["${base-path}/queue/**"]
          allow: [sluice/queue, sluice/awsrole, sluice/lists]
          deny: [{pkg: sluice/, desc: queue is at the bottom}]
        standin:
          list-mode: lax
          files: ["${base-path}/standin/**"]
          allow: [sluice/standin, sluice/lists]
          deny: [{pkg: sluice/, desc: the stand-in follows GitHub and knows nothing of Sluice}]
        pure:
          list-mode: lax
          files: ["${base-path}/{workflow,runner/translate,gh/view}/**", "!$test"]
          deny:
            - {pkg: context, desc: pure code waits for nothing}
            - {pkg: os, desc: pure code does no I/O}
            - {pkg: net/http, desc: pure code does no I/O}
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
          files: ["$all", "!$test", "!${base-path}/app/**", "!${base-path}/bench/**", "!${base-path}/rig/**", "!${base-path}/standin/**", "!**/*test/*.go"]
          deny: [{pkg: sluice/standin, desc: only the demo and tests use the stand-in}]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
