description: A feature. You review its contract, then its code and its tests are written apart, and then its docs.

inputs:
  feature:
    description: The feature in a few words. The rest of the issue can say more.
  test:
    description: The command that runs the tests, such as `npm test`. Give it a default to spare issues this line.

# The rest is written while you read the contract, and written again if you change it.
workAhead: true

tasks:
  - id: 1
    title: "Contract: ${{ inputs.feature }}"
    autoAccepted: none
    prompt: |
      Write the contract for this feature: ${{ inputs.feature }}

      Read the code that it touches first, and follow its conventions. Add the public names, types and
      signatures, with placeholder bodies. Say in their documentation what each does, with its edge
      cases and errors. Implement nothing yet.

      Two others will write the code and the tests from this alone, without seeing each other's work,
      so leave nothing to guess. If the issue leaves an important choice open, ask.
    verify: &test sh -ec "$INPUT_TEST"
    review: Whatever the code's author and the tests' author could read in different ways.

  - id: 2
    title: "Code: ${{ inputs.feature }}"
    dependencies: [1]
    prompt: |
      Implement the contract for this feature: ${{ inputs.feature }}

      Keep its names and behaviour as they are written, and leave no placeholder. Add no tests or
      guides: others are writing those.
    verify: *test
    review: Where the code departs from the contract, or breaks what worked. Its tests are another task's.

  - id: 3
    title: "Tests: ${{ inputs.feature }}"
    dependencies: [1]
    prompt: |
      Write the tests for the contract of this feature: ${{ inputs.feature }}

      Cover each behaviour, edge case and error that it states, through the public interface. Somebody
      else is writing the code, so your tests will fail here. Don't implement the feature, and don't
      skip or weaken a test to make it pass.
    verify: none

  - id: 4
    title: "Docs: ${{ inputs.feature }}"
    dependencies: [2, 3]
    prompt: |
      The code and the tests of this feature meet here for the first time: ${{ inputs.feature }}

      Run `${{ inputs.test }}`. Where they disagree, change the one that departs from the contract, and
      say so in your summary. Then document the feature where this project's users would look, with an
      example that you have run. Add a line to the changelog if there is one.
    criteria:
      - Every behaviour in the contract has a passing test
      - The example in the docs works as it is written
    verify: *test
    review: A test that was weakened to fit the code.
