# SPDX-License-Identifier: BSD-3-Clause
"""The generator, as a contributor meets it."""
import shutil
import sys

import pytest
from starling import SOURCE, run


@pytest.fixture
def generate(tmp_path):
    shutil.copy(SOURCE / "ompi/mpi/kinds.api", tmp_path)

    def with_table(text, status=0):
        (tmp_path / "new.api").write_text(text)
        return run(sys.executable, "-B", SOURCE / "ompi/mpi/generate.py", ".", "kinds.api",
                   "new.api", cwd=tmp_path, status=status)
    return with_table


def test_one_row_gives_every_form_and_width(generate, tmp_path):
    generate("form both {Name} -> {function}({arguments}, 0)\n"
             "form both I{name} request:new_request -> {function}({arguments}, request)\n"
             "condition at_root @comm->rank == $root\n"
             "Spread sizes:counts(@comm->size)?at_root root:int comm:comm both -> spread\n")
    header = (tmp_path / "ompi/include/mpi_functions.h").read_text()
    assert "int MPI_Spread(const int sizes[], int root, MPI_Comm comm);" in header
    assert ("int PMPI_Ispread_c(const MPI_Count sizes[], int root, MPI_Comm comm, "
            "MPI_Request *request);") in header
    source = (tmp_path / "new_api.c").read_text()
    assert "spread(OMPI_COUNTS(sizes), root, comm_, &request_)" in source
    assert source.index("ompi_comm_from(comm)") < source.index("if (comm_->rank == root)")


def test_only_files_that_change_are_written(generate, tmp_path):
    def inodes():
        return [(tmp_path / name).stat().st_ino
                for name in ("new_api.c", "kinds_api.c", "ompi/include/mpi_functions.h")]
    generate("Ask flag:out_logical -> ask\n")
    before = inodes()
    generate("Ask flag:out_logical -> ask_again\n")
    assert [old == new for old, new in zip(before, inodes())] == [False, True, True]


@pytest.mark.parametrize("entry, complaint", [
    ("Ask flag:truth -> ask", "no kind 'truth'"),
    ("Ask flag:int quickly -> ask", "no flag or form 'quickly'"),
    ("Ask flag:int?sunny -> ask", "no condition 'sunny'"),
    ("Ask flag:int", "is not a row"),
    ("Ask dest:peer -> ask", "needs 'comm'"),
    ("kind tag", "already defined at kinds.api:"),
    ("kind odd\n    colour red\nAsk x:odd -> ask", "no field 'colour'"),
])
def test_a_mistake_is_reported_with_its_line(generate, entry, complaint):
    error = generate(f"# A comment\n{entry}\n", status=1).stderr
    assert error.startswith("new.api:2: ") and complaint in error
