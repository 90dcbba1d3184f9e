#!/usr/bin/env bash
# Usage: exits.sh CODE COMMAND...   Succeeds if COMMAND exits with CODE.
expected=$1
shift
"$@"
actual=$?
if [[ $actual != "$expected" ]]; then
  echo "expected exit code $expected, got $actual: $*" >&2
  exit 1
fi
