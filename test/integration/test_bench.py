# SPDX-License-Identifier: BSD-3-Clause
"""The benchmark's driver, with Starling as its own peer."""
import json

import pytest
from starling import BIN, SOURCE, run


def compare(tmp_path, *arguments, status=0):
    run(SOURCE / "contrib/bench/compare", "-r", 1, "-t", 0.002, "--limit", 60, "--work", tmp_path,
        "--json", tmp_path / "report", *arguments, status=status, limit=110)
    return json.loads((tmp_path / "report").read_text())


def altered_mpi(folder, flags):
    folder.mkdir()
    (folder / "mpirun").symlink_to(BIN / "mpirun")
    (folder / "mpicc").write_text(f'#!/bin/sh\nexec mpicc {flags} "$@"\n')
    (folder / "mpicc").chmod(0o755)
    return f"altered={folder}"


def test_each_case_gets_a_ratio_and_each_group_a_mean(tmp_path):
    report = compare(tmp_path, f"a={BIN}", f"b={BIN}", "-k",
                     r"startup$|memory$|two/(pingpong|stream|halo|bcast|i?allreduce)-(8|64|128)$")
    compared = [case for case in report["cases"] if case["ratio"]]
    assert len(compared) == len(report["cases"]) > 5
    assert all(case["ratio"] == case["medians"]["b"] / case["medians"]["a"] for case in compared)
    assert set(report["groups"]) == {"launch", "footprint", "two"}


def test_report_has_a_line_for_each_case_or_group(tmp_path):
    compare(tmp_path, f"a={BIN}", f"b={BIN}", "-k", r"sweep/pingpong-(8|1k)$")
    cases = run(SOURCE / "contrib/bench/report", tmp_path / "report", "-k", "1k").stdout
    groups = run(SOURCE / "contrib/bench/report", tmp_path / "report").stdout
    assert [line.split()[1] for line in cases.splitlines()[2:-1]] == ["`sweep/pingpong-1k`"]
    assert groups.splitlines()[2].startswith("| `sweep` | 2 |")


@pytest.mark.skipif(not (BIN / "mpifort").exists(), reason="built without a Fortran compiler")
def test_fortran_cases_run_where_there_is_an_mpifort(tmp_path):
    report = compare(tmp_path, f"a={BIN}", altered_mpi(tmp_path / "mpi", ""), "-k",
                     "fortran/.*-(8|64|128)$")
    assert len(report["cases"]) > 5
    for case in report["cases"]:
        assert case["samples"]["a"][0] > 0 and "no mpifort" in case["samples"]["altered"][0]


def test_a_missing_function_or_wrong_data_fails_only_its_case(tmp_path):
    mpi = altered_mpi(tmp_path / "mpi", "-DMPI_Iallreduce=MPI_Absent -DMPI_Alltoall=MPI_Allgather")
    report = compare(tmp_path, mpi, "-k", "two/(iallreduce-64|bcast-8|alltoall-64|comm_dup)",
                     status=1)
    absent, bcast, wrong, dup = (case["samples"]["altered"][0] for case in report["cases"])
    assert "lacks" in absent and wrong == "WRONG DATA" and bcast > 0 and dup > 0
