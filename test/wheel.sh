#!/usr/bin/env bash
# Usage: test/wheel.sh   Installs the Python package from a git URL and from a wheel, and uses both.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH
# Python would set a locale for the compiler, and ccache then misses.
export PYTHONCOERCECLOCALE=0
export NFORM_CACHE=$scratch/builds

# The sources as they are now, committed or not.
git init --quiet checkout
(cd checkout && git --work-tree="$root" add --all && git -c user.name=test -c user.email=test commit --quiet -m test)
commit=$(git -C checkout rev-parse HEAD)

# pip keeps the wheel that it builds of a commit, which saves a second build.
python3 -m venv from-git
from-git/bin/pip install --quiet --cache-dir cache "git+file://$scratch/checkout@$commit"
python3 -m venv from-wheel
from-wheel/bin/pip install --quiet --cache-dir cache "$(find cache -name 'nform-*.whl')"
rm -rf checkout cache

cp "$root"/examples/interchange/*.mlir .
for place in from-git from-wheel; do
  if objdump -p $place/lib/*/site-packages/nform/{nform-engine,*.so} | grep -E "R(UN)?PATH" |
    grep -F -e "$root/" -e "$(dirname "$scratch")/"; then
    echo "the installed files name a build folder" >&2
    exit 1
  fi
  $place/bin/nform run payload.mlir --schedule schedule.mlir --size 64 --verify --format json |
    grep '^  "verdict": "proved"'
  $place/bin/python - <<'PYTHON'
import nform, numpy as np

double = nform.jit("""func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = arith.addf %x, %x : tensor<?xf32>
  return %y : tensor<?xf32>
}""", prove=True)
assert double(np.arange(3, dtype=np.float32)).tolist() == [0, 2, 4]
PYTHON
done
