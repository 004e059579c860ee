# SPDX-License-Identifier: BSD-3-Clause
"""Watching running commands, for the tests of streams and tools."""
import os
import re
import select
import signal
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from starling import start


def eventually(condition, limit=60):
    """Poll until condition gives something true, and return that."""
    deadline = time.monotonic() + limit
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return result


def read_until(file, wanted, limit=60):
    """All that a pipe or terminal yields until the bytes wanted have come."""
    fd = file if isinstance(file, int) else file.fileno()
    seen = b""
    while wanted not in seen:
        assert select.select([fd], [], [], limit)[0], f"no {wanted} in {seen[-500:]}"
        more = os.read(fd, 1 << 16)
        assert more, f"ended without {wanted}: {seen[-500:]}"
        seen += more
    return seen


@contextmanager
def running(*command, **options):
    """A started command, which does not outlive the block."""
    with start(*command, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)


def proc_field(pid, file, name):
    return int(re.search(rf"^{name}:\s*(\d+)", Path(f"/proc/{pid}/{file}").read_text(), re.M)[1])


def resident_kb(pid):
    return proc_field(pid, "status", "VmRSS")


def settled(measure):
    """The value at which a growing measure stops."""
    history = []

    def still():
        history.append(measure())
        return len(history) > 20 and history[-1] and len(set(history[-20:])) == 1
    eventually(still)
    return history[-1]


def alive(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


@contextmanager
def dvm(folder, *options):
    """A running orte-dvm whose session directories are in folder, where only its tools look."""
    with running("orte-dvm", *options, env={"TMPDIR": str(folder)}) as process:
        read_until(process.stdout, b"DVM ready\n")
        yield process
        if process.poll() is None:
            process.terminate()
            process.wait(60)
