# SPDX-License-Identifier: BSD-3-Clause
"""A cluster of namespaces that stays up for many commands. See test/cluster/testbed."""
import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
import starling

SCRIPT = starling.SOURCE / "test/cluster/testbed"
CANNOT_RUN_HERE = 77


def wait_until(condition, limit=30):
    deadline = time.monotonic() + limit
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still not so after {limit} s"
        time.sleep(0.02)
    return result


class Cluster:
    """Has starling's start, run and mpirun. They work on node1, or on the node that is named."""

    def __init__(self, holder_pid, size):
        self.root = Path(f"/proc/{holder_pid}/root")
        self.enter = ["nsenter", "-t", holder_pid, "--mount", "--uts", "--ipc", "--net", "--pid"]
        self.nodes = [f"node{number}" for number in range(1, size + 1)]

    def _inside(self, command, node, cwd):
        there = [SCRIPT, "--on", node] if node else ["TMPDIR=/run/testbed/tmp"]
        return [*self.enter, "env", "-C", cwd or os.getcwd(), *there, *command]

    def start(self, *command, node=None, cwd=None, **options):
        return starling.start(*self._inside(command, node, cwd), **options)

    def run(self, *command, node=None, cwd=None, **options):
        return starling.run(*self._inside(command, node, cwd), **options)

    def mpirun(self, *arguments, **options):
        return self.run("mpirun", *arguments, **options)

    def cut(self, node):
        self.run(SCRIPT, "--cut", node)

    def heal(self, node):
        self.run(SCRIPT, "--heal", node)

    def processes(self, *names):
        """The pids, as node1 sees them, of the living processes of these names on any node."""
        found = []
        for path in (self.root / "proc").glob("[0-9]*/stat"):
            with contextlib.suppress(OSError):
                name, _, rest = path.read_text().partition("(")[2].rpartition(") ")
                if name in names and rest[0] != "Z":
                    found.append(int(path.parent.name))
        return sorted(found)

    def kill(self, pid, number=signal.SIGKILL):
        self.run("sh", "-c", f"kill -{int(number)} {pid}")


@contextlib.contextmanager
def cluster_of(size, *options):
    """Skips the test where there can be no cluster. All its processes end with it."""
    # The holder learns its pid outside the cluster from our /proc, and waits for stdin to close.
    proc = os.open("/proc", os.O_RDONLY)
    hold = f"read pid rest </dev/fd/{proc}/self/stat && echo $pid && read line"
    bed = starling.start(SCRIPT, "-n", size, *options, "sh", "-c", hold, stdin=subprocess.PIPE,
                         pass_fds=[proc])
    os.close(proc)
    try:
        if pid := bed.stdout.readline().strip():
            yield Cluster(pid, size)
        else:
            pytest.skip(starling.finish(bed, CANNOT_RUN_HERE).stderr.strip())
    finally:
        if bed.returncode is None:
            starling.finish(bed, None)
