// Turns the events of `go test -json` into a short report, and exits with 1
// if anything failed or a test was skipped.
import { createInterface } from "node:readline";

const running = new Map(); // package -> test ("" for the package itself) -> output
const problems = [];
let passed = 0;

const print = (lines = []) =>
  process.stdout.write(lines.filter((line) => !/^(=== [A-Z]+ |PASS\n)/.test(line)).join(""));

function endTest(tests, { Action, Package, Test }) {
  if (Action === "pass") {
    passed++;
  } else {
    print(tests.get(Test));
    problems.push(`${Action === "skip" ? "skipped" : "failed"}: ${Package} ${Test}`);
  }
  tests.delete(Test);
}

function endPackage(tests, { Action, Package }) {
  if (Action === "pass") {
    print(tests.get("")?.slice(-1));
  } else if (Action === "fail") {
    // Tests that never ended hold the trace of a panic or timeout.
    [...tests.values()].forEach(print);
    problems.push(`failed: ${Package}`);
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const event = JSON.parse(line);
  const { Action, Package, Test = "", Output } = event;
  const tests = running.get(Package) ?? new Map();
  running.set(Package, tests);

  if (Action === "exit") {
    problems.push("failed: go test");
  } else if (Action === "build-output") {
    print([Output]);
  } else if (Action === "output") {
    if (!tests.has(Test)) tests.set(Test, []);
    tests.get(Test).push(Output);
  } else if (["pass", "fail", "skip"].includes(Action)) {
    (Test ? endTest : endPackage)(tests, event);
  }
}

console.log([`\n${passed} tests passed`, ...problems].join("\n"));
process.exitCode = problems.length ? 1 : 0;
