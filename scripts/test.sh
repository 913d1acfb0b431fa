#!/bin/sh
# Runs `go test` with the given arguments and prints one line a package, plus
# the output of what failed. A skipped test fails the run: it proves nothing.
set -eu

scripts=$(cd "$(dirname "$0")" && pwd)
PATH=$scripts/../.tools/bin:$PATH

# A pipe hides the exit status of its first command, so that goes down the pipe too.
{ go test -json -timeout 30m "$@" || echo '{"Action":"exit"}'; } | node "$scripts/report.mjs"
