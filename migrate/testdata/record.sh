#!/bin/sh
# Runs an old commit's end-to-end tests that COMMIT.tests names, and keeps the append-only file of
# every Redis that they start, in FOLDER/journals. README.md says how dumps are picked from those.
# Usage: record.sh COMMIT FOLDER
set -eu
commit=$1 tests=$(paste -sd '|' "$(dirname "$0")/$1.tests") root=$(git rev-parse --show-toplevel)
mkdir -p "$2/source" "$2/bin" "$2/journals"
folder=$(cd "$2" && pwd)
git -C "$root" archive "$commit" | tar -x -C "$folder/source"
ln -sfn "$root/.tools" "$folder/source/.tools"

# Redis keeps its files in "appendonlydir", which this wrapper makes a link to a folder that stays.
cat >"$folder/bin/redis-server" <<WRAPPER
#!/bin/sh
if [ ! -e appendonlydir ]; then
  name=\$(pwd | grep -o 'Test[A-Za-z]*' || echo Shared)
  ln -s "\$(mktemp -d "$folder/journals/\${name#Test}.XXXX")" appendonlydir
fi
exec $(command -v redis-server) "\$@"
WRAPPER
chmod +x "$folder/bin/redis-server"

cd "$folder/source"
PATH="$folder/bin:$PATH" go test ./app/e2e -count 1 -parallel 3 -timeout 30m -v -run "^Test($tests)"
