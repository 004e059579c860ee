# SPDX-License-Identifier: BSD-3-Clause
"""Choosing algorithms, and communicators that span nodes."""
import re

import pytest
from starling import SOURCE, mpi_program, mpirun

VERBOSE = ("--mca", "coll_base_verbose", "10")


def cases():
    return mpi_program("integration/programs/collective_cases.c")


def choices(result):
    return set(re.findall(r"coll: (\w+) of \d+ ranks on .*: (\w+):(\w+)", result.stderr))


def rows_of(component):
    """Each (component, table, algorithm) in the component's source."""
    text = "".join(path.read_text() for path in (SOURCE / "ompi/mca/coll" / component).glob("*.c"))
    tables = dict(re.findall(r"(\w+_rules)\[\] = (.*?)\{0\}", text, re.DOTALL))
    return {(kind.lower(), component, name)
            for kind, table in re.findall(r"\[OMPI_COLL_(\w+)\] = (\w+_rules)", text)
            for name in re.findall(r'\{"(\w+)"', tables[table])}


def test_the_runs_of_the_model_visit_every_rule():
    runs = [(7, "tuned", "star,binomial,bruck,tree"), (3, "tuned", "direct"),
            (3, "tuned", "dissemination,pipeline,ring,halving,invited"),
            (3, "tuned", "doubling,swap"),
            (3, "", "meet"), (3, "", "relay"), (3, "", "share"), (2, "", "pair")]
    seen = set()
    for ranks, components, algorithms in runs:
        seen |= choices(mpirun("-n", ranks, *VERBOSE, "--mca", "coll", components,
                               "--mca", "coll_base_algorithm", algorithms,
                               "--mca", "coll_base_busy_after", "0",
                               mpi_program("mpi/coll/model.c")))
    seen |= choices(mpirun("-n", 2, *VERBOSE, mpi_program("mpi/coll/neighbours.c")))
    seen |= choices(mpirun("-n", 2, *VERBOSE, mpi_program("mpi/coll/errors.c")))
    assert seen == rows_of("tuned") | rows_of("sm")


@pytest.mark.parametrize("barriers, opened", [(0, {"tuned"}), (20, {"tuned", "sm"})])
def test_only_the_plugins_that_a_job_needs_are_opened(barriers, opened):
    result = mpirun("-n", 3, *VERBOSE, cases(), barriers, "allreduce")
    assert set(re.findall(r"coll: opened (\w+)", result.stderr)) == opened
    assert result.stdout == "through 3\n" * 3


def test_an_unknown_algorithm_is_named():
    result = mpirun("-n", 2, "--mca", "coll_base_algorithm", "ring,bcast:spiral", cases(), 0,
                    "bcast", status=None)
    assert result.returncode and 'coll_base_algorithm has "bcast:spiral"' in result.stderr


@pytest.fixture
def interleaved(tmp_path):
    """mpirun for seven ranks that take turns over three uneven nodes, which are all this host."""
    agent = tmp_path / "agent"
    agent.write_text('#!/bin/sh\nshift\nexec "$@"\n')
    agent.chmod(0o755)
    return lambda *words: mpirun("-n", 7, "--mca", "plm_rsh_agent", agent, "-H", "a:4,b:1,c:2",
                                 "--map-by", "node", *words, limit=180)


def test_the_model_holds_through_leaders(interleaved):
    assert rows_of("hier") <= choices(interleaved(*VERBOSE, mpi_program("mpi/coll/model.c")))


def test_barriers_and_many_calls_hold_through_leaders(interleaved):
    interleaved(mpi_program("mpi/coll/lifetimes.c"))
