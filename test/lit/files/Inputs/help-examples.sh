# Runs the examples in the help of each command.
set -euo pipefail
for command in $(nform --help | sed -n 's/^  \([a-z]*\) .*/\1/p'); do
  nform "$command" --help | grep '^  nform ' >examples.sh
  bash -ex examples.sh >/dev/null
done
