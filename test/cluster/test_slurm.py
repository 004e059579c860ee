# SPDX-License-Identifier: BSD-3-Clause
"""Jobs under a real Slurm."""
import signal

import pytest
from starling import finish
from testbed import wait_until

SALLOC = ("salloc", "--quiet")
NO_SSH = ("--mca", "plm_rsh_agent", "false")


def test_mpirun_uses_the_allocation(slurm, across):
    result = slurm.run(*SALLOC, "-N", 8, "--ntasks-per-node", 2, "mpirun", *NO_SSH, across)
    assert (result.stdout, result.stderr) == ("size 16 sum 120 nodes 8\n", "")


@pytest.mark.parametrize("interface", ["pmix", "pmi2"])
def test_srun_starts_the_ranks(slurm, across, interface):
    result = slurm.run("srun", f"--mpi={interface}", "-N", 8, "-n", 13, across)
    assert (result.stdout, result.stderr) == ("size 13 sum 78 nodes 8\n", "")


def test_batch_job_away_from_the_login_node(slurm, across, tmp_path):
    slurm.run("sbatch", "-w", "node[3,5-6]", "-n", 7, "-o", "out", "--wrap",
              f"mpirun {across}; echo status $?", cwd=tmp_path)
    out = tmp_path / "out"
    wait_until(lambda: out.exists() and "status" in out.read_text(), limit=60)
    assert out.read_text() == "size 7 sum 21 nodes 3\nstatus 0\n"


def test_ranks_lie_where_srun_would_put_them(slurm):
    script = "srun hostname | sort; echo; mpirun hostname | sort"
    result = slurm.run(*SALLOC, "-w", "node[2,4,7]", "-n", 7, "sh", "-c", script)
    theirs, ours = result.stdout.split("\n\n")
    assert theirs.split() == ours.split() and len(ours.split()) == 7


def test_allocation_is_a_limit_and_host_narrows_it(slurm):
    allocation = (*SALLOC, "-w", "node[2-4]", "-n", 3, "mpirun")
    assert slurm.run(*allocation, "-H", "node4", "hostname").stdout == "node4\n"
    result = slurm.run(*allocation, "-n", 4, "true", status=1)
    assert "the Slurm allocation leaves 3 slots" in result.stderr


def test_srun_without_an_interface_is_an_error(slurm, across):
    result = slurm.run("srun", "--mpi=none", "-N", 2, across, status=None)
    assert result.returncode and result.stdout == "" and "--mpi=" in result.stderr


@pytest.mark.parametrize("launcher", [(*SALLOC, "-N", 3, "mpirun"), ("srun", "-N", 3, "--mpi=pmix"),
                                      ("srun", "-N", 3, "--mpi=pmi2")])
def test_abort_ends_every_rank(slurm, across, launcher):
    result = slurm.run(*launcher, across, "abort", status=None)
    assert result.returncode and result.stdout == "size 3 sum 3 nodes 3\n"
    wait_until(lambda: not slurm.processes("across", "orted"))


def test_killing_mpirun_ends_its_step(slurm, across):
    job = slurm.start(*SALLOC, "-N", 3, "sh", "-c", f"mpirun {across} sleep; exec sleep 600")
    assert job.stdout.readline() == "size 3 sum 3 nodes 3\n"
    slurm.kill(slurm.processes("mpirun")[0])
    wait_until(lambda: not slurm.processes("across", "orted", "srun"))
    slurm.kill(wait_until(lambda: slurm.processes("sleep"))[0], signal.SIGTERM)
    finish(job, None)
