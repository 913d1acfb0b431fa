# The agent must download the new version, so list your package registry under allowHosts in .github/sluice.yml.
description: A dependency upgrade in one pull request, with the tests passing before and after.

inputs:
  dependency:
    description: Its name, as the package manager knows it.
  version:
    description: The version to move to.
    default: its latest stable version
  test:
    description: The command that runs the tests, such as `npm test`. Give it a default to spare issues this line.

tasks:
  - id: 1
    title: Upgrade ${{ inputs.dependency }} to ${{ inputs.version }}
    criteria:
      - The manifest and the lock file name ${{ inputs.dependency }} at ${{ inputs.version }}
      - No test was removed, skipped or weakened
    stages:
      # So that no old failure is blamed on the upgrade.
      - name: before
        run: &test sh -ec "$INPUT_TEST"
      - name: upgrade
        prompt: |
          Upgrade ${{ inputs.dependency }} to ${{ inputs.version }}.

          Use the project's package manager, and never edit a lock file by hand. Move other dependencies
          only where this one needs it. Read its changelog for every version in between, and adapt the
          code to what broke or was deprecated. Check your work with `${{ inputs.test }}`.

          In your summary give the old and the new version, each breaking change that touches this
          project, and whatever a reviewer should try by hand.
      - name: after
        run: *test
        returnTo: upgrade
