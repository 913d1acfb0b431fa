#!/bin/sh
# Usage: calc.sh OPERATION A B
operation="$(dirname "$0")/ops/$1.sh"
if [ $# -ne 3 ] || [ ! -f "$operation" ]; then
  echo "usage: calc.sh OPERATION A B" >&2
  exit 2
fi
for number in "$2" "$3"; do
  case "${number#-}" in
    '' | *[!0-9]*) echo "not a whole number: $number" >&2; exit 1 ;;
  esac
done
sh "$operation" "$2" "$3"
