"""Usage: interrupt.py COMMAND...  Sends SIGINT once it has a child. None may outlive it."""

import pathlib
import signal
import subprocess
import sys
import time


def children(process):
    lists = pathlib.Path(f"/proc/{process}").glob("task/*/children")
    try:
        return [child for path in lists for child in path.read_text().split()]
    except OSError:
        return []


def is_running(process):
    try:
        return pathlib.Path(f"/proc/{process}/stat").read_text().rsplit(") ")[-1][0] != "Z"
    except OSError:
        return False


signal.signal(signal.SIGINT, signal.default_int_handler)
with subprocess.Popen(sys.argv[1:]) as command:
    while not (workers := children(command.pid)):
        assert command.poll() is None
        time.sleep(0.005)
    command.send_signal(signal.SIGINT)
deadline = time.monotonic() + 300  # It only keeps a failure from hanging.
while any(map(is_running, workers)):
    assert time.monotonic() < deadline
    time.sleep(0.02)
print("ended with", command.returncode)
