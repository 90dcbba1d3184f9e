"""Prints what an expression gives for the JSON object on standard input, which is `r`."""

import json
import sys

print(eval(sys.argv[1], {"r": json.load(sys.stdin)}))
