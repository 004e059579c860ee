# SPDX-License-Identifier: BSD-3-Clause
"""valgrind and AddressSanitizer find nothing in a correct program, with no suppressions."""
import pytest
from starling import CFLAGS, SOURCE, mpi_program, mpirun, run

TIDY = "integration/programs/tidy.c"
pytestmark = pytest.mark.unsanitized("brings its own checkers")
transports = pytest.mark.parametrize("btl", ["self,sm", "self,tcp"])


def check(btl, *command):
    result = mpirun("-n", 2, "--mca", "btl", btl, "--mca", "mpi_deadlock_delay", "50ms", *command,
                    limit=110)
    assert result.stdout + result.stderr == ""


@transports
def test_valgrind(btl):
    check(btl, "valgrind", "-q", "--leak-check=full", "--error-exitcode=9", mpi_program(TIDY))


@pytest.fixture(scope="module")
def sanitized(tmp_path_factory):
    program = tmp_path_factory.mktemp("asan") / "tidy"
    run("mpicc", *CFLAGS, "-fsanitize=address", SOURCE / "test" / TIDY, "-o", program)
    return program


@transports
def test_address_sanitizer(btl, sanitized):
    check(btl, sanitized)
