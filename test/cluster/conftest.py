# SPDX-License-Identifier: BSD-3-Clause
"""Clusters for tests to share. A test that changes the network makes its own with cluster_of()."""
import pytest
from starling import mpi_program
from testbed import cluster_of


@pytest.fixture(scope="session")
def cluster():
    """Three nodes with sshd."""
    with cluster_of(3) as nodes:
        yield nodes


@pytest.fixture(scope="module")
def slurm():
    """Eight nodes of four CPUs under Slurm."""
    with cluster_of(8, "--slurm") as nodes:
        yield nodes


@pytest.fixture(scope="session")
def across():
    return mpi_program("integration/programs/across.c")
