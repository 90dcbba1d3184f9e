#!/bin/bash
# Prints a schedule whose steps are the arguments. `nform.` is short for
# `transform.nform.`, `@N` for the handle type, and `$x` for the value `%x`.
echo 'module attributes {transform.with_named_sequence} {'
echo 'transform.named_sequence @__transform_main(%root: !transform.any_op) {'
printf '%s\n' "$@" | sed 's/\bnform\./transform.nform./g; s/@N/!transform.any_op/g; s/\$/%/g'
echo 'transform.yield }}'
