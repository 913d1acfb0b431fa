#!/bin/sh
for file in test/*.sh; do
  sh -e "$file" || { echo "FAIL $file"; exit 1; }
  echo "ok $file"
done
