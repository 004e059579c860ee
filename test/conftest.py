# SPDX-License-Identifier: BSD-3-Clause
"""Turns C files into tests.

Each file under unit/ is a cmocka program. Each under fuzz/ is a fuzz target, and is given its
corpus. Each under mpi/ is an MPI program that passes by ending with status 0 and no output, and
says in comments how to run it:

    // run: ranks=1,3,8 limit=30 btl=sm|tcp

That is one test for each combination. Names other than ranks and limit are MCA parameters.
One combination of each program runs again over TCP, and for some programs over libfabric and on
three nodes. With --over WAY, all combinations run that way instead.
"""
import contextlib
import functools
import itertools
import os
import re
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("starling")
import corpus  # noqa: E402
from starling import SOURCE, STAGE, internal_program, mpi_program, mpirun, run  # noqa: E402
from testbed import cluster_of  # noqa: E402

pytest_plugins = ["sanitizers"]

TRANSPORTS = {
    "sm": {},
    "tcp": {"btl": "tcp"},
    "ofi": {"btl": "ofi", "btl_ofi_provider": os.environ.get("STARLING_TEST_PROVIDER", "tcp")},
}
# The programs that run every way. They are the seeded models, and those that strain a transport.
EVERY_WAY = {
    "pt2pt/matching", "pt2pt/sizes", "pt2pt/traffic", "pt2pt/modes", "pt2pt/idle",
    "pt2pt/threads", "datatype/random_types", "datatype/different_layouts", "coll/model",
    "coll/same_bits", "comm/inter", "comm/create", "environment/sessions",
    "rma/model", "rma/busy_target", "rma/contention",
}
ON_NODES_TOO = {"io/views", "io/files", "dpm/spawn", "dpm/ports"}
ON_NODES_INSTEAD = {"pt2pt/huge", "coll/over_3_gib", "rma/over_3_gib"}  # too slow for both
SAMPLE_RANKS = 6  # the combination that runs again is the first with about this many
at_end = contextlib.ExitStack()


def run_unit(path):
    run(internal_program(path))


def need_libfabric():
    if not any(STAGE.glob("**/mca_btl_ofi.so")):
        pytest.skip("built without libfabric")


def replay(path):
    if path.stem.startswith("ofi"):
        need_libfabric()
    with tempfile.TemporaryDirectory() as folder:
        run(internal_program(path), *corpus.unpack(path.stem, Path(folder)))


@functools.cache
def three_nodes():
    return at_end.enter_context(cluster_of(3))


def uneven_hosts(ranks):
    """Seven ranks are 4, 2 and 1."""
    second, third = max(ranks // 3, ranks > 1), int(ranks > 3)
    counts = ranks - second - third, second, third
    return ",".join(f"node{i}:{count:d}" for i, count in enumerate(counts, 1) if count)


def run_mpi(path, ranks, limit=60, over="sm", **parameters):
    if over == "ofi":
        need_libfabric()
    parameters.update(TRANSPORTS.get(over, {}))
    words = [word for pair in parameters.items() for word in ("--mca", *pair)]
    launch = mpirun
    if over == "nodes":
        launch = three_nodes().mpirun
        words += ["--host", uneven_hosts(int(ranks)), "--oversubscribe"]  # for spawned ranks
    result = launch("-n", ranks, *words, mpi_program(path), limit=int(limit))
    assert result.stdout + result.stderr == ""


def combinations(row):
    choices = dict(word.split("=", 1) for word in row.split())
    values = [text.split("," if name == "ranks" else "|") for name, text in choices.items()]
    return [dict(zip(choices, chosen)) for chosen in itertools.product(*values)]


class ProgramRun(pytest.Item):
    def __init__(self, *, action, **options):
        super().__init__(**options)
        self.runtest = action

    def repr_failure(self, excinfo):
        return str(excinfo.value)

    def reportinfo(self):
        return self.path, 0, self.nodeid


class UnitProgram(pytest.File):
    def collect(self):
        yield ProgramRun.from_parent(self, name="cmocka", action=lambda: run_unit(self.path))


class FuzzTarget(pytest.File):
    def collect(self):
        yield ProgramRun.from_parent(self, name="corpus", action=lambda: replay(self.path))


class MpiProgram(pytest.File):
    def runs(self, listed):
        if way := self.config.getoption("over"):
            return [{**settings, "over": way} for settings in listed]
        sample = max(listed, key=lambda settings: -abs(int(settings["ranks"]) - SAMPLE_RANKS))
        if sample["ranks"] == "1":
            return listed
        program = f"{self.path.parent.name}/{self.path.stem}"
        ways = (["tcp", "ofi", "nodes"] if program in EVERY_WAY
                else ["tcp", "nodes"] if program in ON_NODES_TOO
                else ["nodes"] if program in ON_NODES_INSTEAD else ["tcp"])
        return listed + [{**sample, "over": way} for way in ways]

    def collect(self):
        rows = re.findall(r"^// run: (.*)$", self.path.read_text(), re.MULTILINE)
        assert rows, f"{self.path} has no '// run:' line"
        for settings in self.runs([*itertools.chain(*map(combinations, rows))]):
            name = " ".join(f"{key}={value}" for key, value in settings.items())
            yield ProgramRun.from_parent(
                self, name=name, action=lambda chosen=settings: run_mpi(self.path, **chosen))


def pytest_addoption(parser):
    parser.addoption("--over", choices=[*TRANSPORTS, "nodes"],
                     help="run the programs in test/mpi over one transport, or on three nodes")


def pytest_collect_file(file_path, parent):
    if file_path.suffix != ".c":
        return None
    kinds = {"unit": UnitProgram, "mpi": MpiProgram, "fuzz": FuzzTarget}
    kind = kinds.get(file_path.relative_to(SOURCE / "test").parts[0])
    return kind and kind.from_parent(parent, path=file_path)


def pytest_unconfigure(config):
    at_end.close()
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter:
        def count(*outcomes):
            return sum(len(reporter.stats.get(outcome, [])) for outcome in outcomes)
        skipped = f", {count('skipped')} skipped" if count("skipped") else ""
        print(f"{count('passed')} passed, {count('failed', 'error')} failed{skipped}")
