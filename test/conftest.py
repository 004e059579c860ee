# SPDX-License-Identifier: BSD-3-Clause
"""Turns C files into tests.

Each file under unit/ is a cmocka program. Each file under mpi/ is an MPI program that passes by
ending with status 0 and no output, and says in comments how to run it:

    // run: ranks=1,3,8 limit=30 btl=sm|tcp

That is one test for each combination. Names other than ranks and limit are MCA parameters.
"""
import itertools
import re

import pytest

pytest.register_assert_rewrite("starling")
from starling import SOURCE, internal_program, mpi_program, mpirun, run  # noqa: E402


def run_unit(path):
    run(internal_program(path))


def run_mpi(path, ranks, limit=60, **parameters):
    settings = [word for pair in parameters.items() for word in ("--mca", *pair)]
    result = mpirun("-n", ranks, *settings, mpi_program(path), limit=int(limit))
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


class MpiProgram(pytest.File):
    def collect(self):
        rows = re.findall(r"^// run: (.*)$", self.path.read_text(), re.MULTILINE)
        assert rows, f"{self.path} has no '// run:' line"
        for settings in itertools.chain(*map(combinations, rows)):
            name = " ".join(f"{key}={value}" for key, value in settings.items())
            yield ProgramRun.from_parent(
                self, name=name, action=lambda chosen=settings: run_mpi(self.path, **chosen))


def pytest_collect_file(file_path, parent):
    if file_path.suffix != ".c":
        return None
    kinds = {"unit": UnitProgram, "mpi": MpiProgram}
    kind = kinds.get(file_path.relative_to(SOURCE / "test").parts[0])
    return kind and kind.from_parent(parent, path=file_path)


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter:
        def count(*outcomes):
            return sum(len(reporter.stats.get(outcome, [])) for outcome in outcomes)
        skipped = f", {count('skipped')} skipped" if count("skipped") else ""
        print(f"{count('passed')} passed, {count('failed', 'error')} failed{skipped}")
