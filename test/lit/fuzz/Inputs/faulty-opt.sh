#!/bin/sh
# An opt tool that goes wrong on a program with an arith.xori, in the way that
# its first argument names.
fault=$1
shift
program=$(cat)
case "$fault:$program" in
  wrong:*) printf '%s\n' "$program" | sed 's/arith\.xori/arith.ori/' ;;
  crash:*arith.xori*) echo "Assertion \`<script>alert(1)</script>' failed." >&2; kill -ABRT $$ ;;
  sleep:*arith.xori*) sleep 1000 ;;
  garbage:*arith.xori*) echo '}{' ;;
  refuse:*func.func*) echo 'error: no' >&2; exit 1 ;;
  *) printf '%s\n' "$program" ;;
esac
