# SPDX-License-Identifier: BSD-3-Clause
"""Other MPIs' programs under our launcher, and our programs under other launchers."""
import os

import pytest
from peers import PEERS, PORTABLE, answer_of, peer_program, peer_tool, pmix_client
from starling import finish, internal_program, mpi_program, mpirun, run, start

INTERFACES = ["pmix", "pmi"]
# Transports with which the peers can join two jobs on a machine that has only loopback.
BETWEEN_JOBS = dict(OMPI_MCA_pml="ob1", OMPI_MCA_btl="self,tcp", OMPI_MCA_btl_tcp_if_include="lo",
                    MPIR_CVAR_CH4_NETMOD="ofi", FI_PROVIDER="tcp")
PMI1_ASK = 'ask() { echo "cmd=$*" >&$PMI_FD; read -r reply <&$PMI_FD; }; ask init pmi_version=1; '


@pytest.fixture
def ours():
    return mpi_program(PORTABLE)


def launch(launcher, *arguments, **options):
    """With a peer's mpirun, or with ours through one of its servers."""
    if launcher in INTERFACES:
        return mpirun("--mca", "ess", launcher, *arguments, **options)
    return run(peer_tool(launcher, "mpirun"), *arguments, **options)


def without_network(*command, **options):
    if run("unshare", "-rn", "true", status=None).returncode:
        pytest.skip("cannot make a network namespace")
    return run("unshare", "-rn", *command, **options)


@pytest.mark.parametrize("size", [1, 2, 4])
@pytest.mark.parametrize("peer", PEERS)
def test_their_programs_run(peer, size):
    assert mpirun("-n", size, peer_program(peer)).stdout == answer_of(size)


@pytest.mark.parametrize("peer", PEERS)
def test_their_abort_comes_through_a_wrapper(peer):
    result = mpirun("-n", 2, "sh", "-c", f"{peer_program(peer)} abort; exit 1", status=7)
    assert "rank 0" in result.stderr and "code 7" in result.stderr


@pytest.mark.parametrize("peer", PEERS)
def test_their_error_texts_come_through(peer):
    result = mpirun("-n", 2, peer_program(peer), "error", status=None)
    assert result.returncode and "invalid rank" in result.stderr.lower()


@pytest.mark.parametrize("peer", ["ompi4", "ompi5", "mpich5"])
def test_their_programs_publish_and_spawn(peer):
    result = mpirun("-n", 2, peer_program(peer), "spawn", env=BETWEEN_JOBS)
    assert result.stdout == answer_of(4)


@pytest.mark.parametrize("peer", ["ompi5", "mpich5"])
def test_their_sessions_work(peer):
    if peer == "ompi5" and not run("pkg-config", "--modversion", "pmix").stdout.startswith("5."):
        pytest.skip("a client of OpenPMIx 5 can build groups only with a server of version 5")
    assert mpirun("-n", 2, peer_program(peer), "session").stdout == answer_of(2)


def test_plain_pmix_client_is_served():
    assert mpirun("-n", 4, pmix_client()).stdout == answer_of(4)


def test_plain_pmi1_client_is_served():
    script = PMI1_ASK + """ask put key=k$PMI_RANK value=v=$PMI_RANK; ask barrier_in
        ask get key=k$((1 - PMI_RANK)); echo $PMI_RANK $reply; ask finalize"""
    assert sorted(mpirun("-n", 2, "bash", "-c", script).stdout.splitlines()) == [
        "0 cmd=get_result rc=0 value=v=1", "1 cmd=get_result rc=0 value=v=0"]


def test_unknown_pmi1_command_is_named():
    assert '"dance"' in mpirun("-n", 1, "bash", "-c", PMI1_ASK + "ask dance", status=1).stderr


def test_openpmix_is_loaded_only_for_a_client(ours):
    script = f"{ours} && grep -c libpmix /proc/$PPID/maps; true"
    result = mpirun("-n", 1, "-x", "LD_DEBUG=files", "sh", "-c", script)
    assert result.stdout == answer_of(1) + "0\n" and "libpmix" not in result.stderr


def test_only_pmix_clients_need_loopback(ours):
    for interface in "env", "pmi":
        result = without_network("mpirun", "-n", 2, "--mca", "ess", interface, ours)
        assert (result.stdout, result.stderr) == (answer_of(2), "")
    result = without_network("mpirun", "-n", 2, "--mca", "ess", "pmix", ours, status=None)
    assert result.returncode and result.stdout == "" and "PMIx server" in result.stderr


@pytest.mark.parametrize("launcher", INTERFACES + PEERS)
class TestOurPrograms:
    def test_run(self, launcher, ours):
        assert launch(launcher, "-n", 4, ours).stdout == answer_of(4)

    def test_abort(self, launcher, ours):
        result = launch(launcher, "-n", 2, ours, "abort", status=7)
        assert "MPI_Abort with code 7" in result.stderr

    def test_child_is_a_job_of_its_own(self, launcher, ours):
        assert launch(launcher, "-n", 2, ours, "child").stdout == answer_of(2) + answer_of(1)

    def test_tcp_opens_when_shared_memory_fails(self, launcher, tmp_path):
        without_privilege = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []
        launch(launcher, "-n", 3, "env", "-u", "OMPI_MCA_btl", *without_privilege,
               mpi_program("integration/programs/network.c"), "hide_late", tmp_path)

    def test_session(self, launcher, ours):
        assert launch(launcher, "-n", 2, ours, "session").stdout == answer_of(2)


@pytest.mark.parametrize("interface", INTERFACES)
def test_session_opens_after_finalize(interface, ours, whole_stacks):
    assert launch(interface, "-n", 3, ours, "again").stdout == answer_of(3) * 2


@pytest.mark.parametrize("interface", INTERFACES)
def test_exit_without_finalize_fails_the_job(interface, ours):
    assert "MPI_Finalize" in launch(interface, "-n", 2, ours, "vanish", status=1).stderr


@pytest.mark.parametrize("launcher", [*INTERFACES, "ompi4", "ompi5", "mpich5"])
def test_launchers_spawn_and_keep_names(launcher):
    program = internal_program("integration/programs/launcher_services.c")
    assert launch(launcher, "-n", 1, program).stdout == "2 children\n"


@pytest.mark.parametrize("variables, words", [
    (dict(PMI_FD="99", PMI_RANK="0", PMI_SIZE="2"), "several copies"),
    (dict(PMI_PORT="localhost:0", PMI_ID="0"), "PMI_PORT"),
    (dict(PMIX_NAMESPACE=f"gone-{os.getpid()}", PMIX_RANK="0"), "PMIx server"),
])
def test_launcher_out_of_reach_is_an_error(ours, variables, words):
    result = run(ours, env=variables, status=None)
    assert result.returncode and result.stdout == "" and words in result.stderr


def test_pmix_rank_waits_for_the_debugger_release(ours, tmp_path):
    env = dict(TMPDIR=str(tmp_path))
    job = start("mpirun", "-n", 1, "--mca", "ess", "pmix", "--wait-for-debugger=all", ours,
                env=env)
    assert "waits for a debugger" in job.stderr.readline()
    run("orte-ctl", "release", env=env)
    assert finish(job).stdout == answer_of(1)
