description: A bug fix in one pull request. Sluice sees a new test fail before the fix, and pass after it.

inputs:
  bug:
    description: The bug in a few words. Put the steps that show it in the rest of the issue.
  test:
    description: The command that runs the tests, such as `npm test`. Give it a default to spare issues this line.

tasks:
  - id: 1
    title: "Fix: ${{ inputs.bug }}"
    criteria:
      - The new test failed because of the bug, and for no other reason
      - The fix removes the cause, and leaves the new test as it was
    stages:
      # If the tests fail already, their failing later would prove nothing.
      - name: before
        run: &test sh -ec "$INPUT_TEST"
      - name: reproduce
        prompt: |
          Add the smallest test that fails because of this bug: ${{ inputs.bug }}

          Put it with the project's other tests, where `${{ inputs.test }}` runs it. It must assert the
          right behaviour. Don't fix the bug yet. If you can't reproduce it, ask for what you lack.
      - name: fails
        run: |
          if sh -ec "$INPUT_TEST"; then
            echo "The tests pass, so none of them shows the bug."
            exit 1
          fi
        returnTo: reproduce
      - name: fix
        prompt: |
          Fix the cause of this bug: ${{ inputs.bug }}

          The new test must pass unchanged. Look for the same mistake elsewhere, and change nothing
          that the fix does not need. Name the cause in your summary.
      - name: passes
        run: *test
        returnTo: fix
