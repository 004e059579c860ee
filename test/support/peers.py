# SPDX-License-Identifier: BSD-3-Clause
"""Other MPIs, where contrib/bench installs them, and programs that are clients of our servers."""
import functools
import os
import shlex
from pathlib import Path

import pytest
from starling import BUILD, SOURCE, compile_c, run

HOME = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "mpi-peers"
PEERS = ["ompi4", "ompi5", "mpich5", "impi"]
PORTABLE = "integration/programs/portable.c"


def peer_tool(peer, name):
    if not (HOME / peer / name).exists():
        pytest.skip(f"{peer} is not installed in {HOME}")
    return HOME / peer / name


@functools.cache
def peer_program(peer):
    """portable.c, built with another MPI. Intel MPI borrows MPICH's header."""
    output = BUILD / "test-programs" / f"portable-{peer}"
    output.parent.mkdir(exist_ok=True)
    run(peer_tool(peer, "mpicc"), "-DWITH_SPAWN", SOURCE / "test" / PORTABLE, "-o", output)
    return output


@functools.cache
def pmix_client():
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "pmix").stdout)
    return compile_c("integration/programs/pmix_client.c", ["cc"], flags)


def answer_of(size):
    return f"size {size} sum {size * (size + 1) // 2}\n"
