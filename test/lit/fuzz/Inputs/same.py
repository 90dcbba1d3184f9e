"""Fails unless two campaigns have the same counts and findings."""

import json
import pathlib
import sys

first, second = (
    json.loads(pathlib.Path(path, "campaign.json").read_text()) for path in sys.argv[1:]
)
for field in ("subjects", "findings", "steering"):
    assert first[field], field
    assert first[field] == second[field], field
