"""Usage: kill.py FOLDER COMMAND...  Kills the campaign with SIGKILL once it has saved some runs."""

import json
import pathlib
import subprocess
import sys
import time

state = pathlib.Path(sys.argv[1], "campaign.json")


def programs():
    subjects = json.loads(state.read_text())["subjects"] if state.exists() else {}
    return sum(tally["programs"] for tally in subjects.values())


command = [*sys.argv[2:], "-o", sys.argv[1]]
with subprocess.Popen([*command, "--runs", "100000000"]) as campaign:
    while programs() < 300:
        assert campaign.poll() is None
        time.sleep(0.05)
    rival = subprocess.run(command, capture_output=True, text=True, check=False)
    campaign.kill()
assert rival.returncode == 2 and "another campaign is running" in rival.stderr, rival
print(programs() + 400)
