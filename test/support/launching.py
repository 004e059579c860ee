# SPDX-License-Identifier: BSD-3-Clause
"""For tests of the launcher: invented nodes, and watching processes come and go."""
import contextlib
import os
import signal
from pathlib import Path

import starling

AGENT = starling.SOURCE / "contrib/bench/local-agent"


def on_nodes(hosts, radix=2):
    """Options that start the daemons of these hosts on this machine, in a deep tree."""
    return ["--mca", "plm_rsh_agent", AGENT, "--mca", "plm_base_radix", radix, "--host", hosts]


def state_of(pid):
    """The kernel's letter for a process, or None if it has ended."""
    with contextlib.suppress(OSError):
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
        return None if state in "ZX" else state
    return None


def lines_of(result):
    return sorted(result.stdout.splitlines())


def greetings(size):
    """What programs/endings.c prints."""
    return sorted(f"rank {rank} of {size}" for rank in range(size))


@contextlib.contextmanager
def running(count, *arguments, **options):
    """Gives mpirun's process and the first count lines of its output, and kills it in the end."""
    process = starling.start("mpirun", *arguments, **options)
    try:
        # Byte by byte, so that nothing is left in a buffer that communicate() does not see.
        text = b""
        while text.count(b"\n") < count:
            text += (byte := os.read(process.stdout.fileno(), 1))
            assert byte, process.stderr.read()
        yield process, text.decode().splitlines()
    finally:
        if process.poll() is None:
            process.send_signal(signal.SIGKILL)
            process.communicate()
