# SPDX-License-Identifier: BSD-3-Clause
"""Without memory or descriptors, a job either works or ends with a message that says why.

One allocation in every STARLING_TEST_STRIDE (default 23) is made to fail. With 1, each one is.
"""
import functools
import itertools
import os
import re

import pytest
from launching import on_nodes
from starling import BIN, compile_c, mpi_program, run

pytestmark = pytest.mark.unsanitized("replaces malloc, or caps the address space")
STRIDE = int(os.environ.get("STARLING_TEST_STRIDE", 23))
TOUR = "integration/programs/tour.c"
PLACES = {"one node": [], "two nodes": on_nodes("localhost,other")}
KIB = 1024
# The loader and pthread_create() have words of their own. A rank that has lost its peer may be the
# first to speak.
OF_A_PEER = "another rank|lost the TCP connection|cannot reach rank"
NO_MEMORY = f"memory|NO_MEM|error while loading|cannot allocate|cannot start a thread|{OF_A_PEER}"
NO_DESCRIPTOR = f"Too many open files|descriptor|Error 24|{OF_A_PEER}"


@functools.cache
def scarce_memory():
    return compile_c("integration/programs/scarce_memory.c", ["cc", "-shared", "-fPIC"], [])


def tour(folder, place, *, before_mpirun=(), before_rank=(), variables=()):
    """In a bare environment, so that the same allocations are made on every machine."""
    return run("env", "-i", "PATH=/usr/bin:/bin", f"TMPDIR={folder}", *variables, *before_mpirun,
               BIN / "mpirun", "-n", 2, *PLACES[place], *before_rank, mpi_program(TOUR),
               folder / "file", status=None)


def worked(result, cause, context):
    """If the job did not, it must have named the cause."""
    if result.returncode == 0:
        assert result.stdout == "done\n" * 2, context
        return True
    context = f"status {result.returncode}\n{result.stderr}\n{context}"
    assert 0 < result.returncode < 128 and "signal" not in result.stderr, context
    assert re.search(cause, result.stderr) and "check failed" not in result.stderr, context
    return False


@pytest.mark.timeout(3600 // STRIDE + 120)
@pytest.mark.parametrize("lasting", [[], ["SCARCE_LASTING=1"]], ids=["once", "lasting"])
@pytest.mark.parametrize("process, place", [("mpirun", "two nodes"), ("orted", "two nodes"),
                                            ("tour", "one node"), ("tour", "two nodes")])
def test_any_allocation_may_fail(tmp_path, process, place, lasting):
    refusals = 0
    for number in itertools.count(1, STRIDE):
        stack = tmp_path / f"stack{number}"
        result = tour(tmp_path, place, variables=[
            f"LD_PRELOAD={scarce_memory()}", f"SCARCE_IN={process}", f"SCARCE_AT={number}",
            f"SCARCE_STACK={stack}", *lasting])
        if not stack.exists():
            break
        refusals += not worked(result, NO_MEMORY, f"allocation {number}:\n{stack.read_text()}")
    assert refusals and result.returncode == 0, result.stderr


def raise_until_it_works(limits, attempt, cause):
    outcomes = (worked(attempt(limit), cause, f"with a limit of {limit}") for limit in limits)
    assert not next(outcomes) and any(outcomes)


@pytest.mark.parametrize("who", ["before_mpirun", "before_rank"])
def test_the_address_space_may_be_of_any_size(tmp_path, who):
    raise_until_it_works(range(6000 * KIB, 1000000 * KIB, 100 * KIB * STRIDE),
                         lambda size: tour(tmp_path, "one node",
                                           **{who: ["prlimit", f"--as={size}"]}),
                         NO_MEMORY)


@pytest.mark.parametrize("place", PLACES)
def test_a_rank_may_have_any_number_of_descriptors(tmp_path, place):
    raise_until_it_works(range(4, 100),
                         lambda count: tour(tmp_path, place,
                                            before_rank=["prlimit", f"--nofile={count}"]),
                         NO_DESCRIPTOR)
