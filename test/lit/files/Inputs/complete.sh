# Usage: complete.sh SCRIPT WORD...   Prints the completions of the last word.
source "$1"
COMP_WORDS=("${@:2}")
COMP_CWORD=$(($# - 2))
_nform
echo "${COMPREPLY[*]}"
