# SPDX-License-Identifier: BSD-3-Clause
"""Starting ranks on one node."""
import os
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from launching import greetings, lines_of, on_nodes, running
from starling import internal_program, mpi_program, mpirun, run

PLACES = {"here": ["-n", 5], "on four nodes": on_nodes("a:2,b,c,d")}
anywhere = pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)


@pytest.fixture(scope="module")
def app():
    return mpi_program("integration/programs/endings.c")


@pytest.fixture(scope="module")
def runtime():
    return internal_program("integration/programs/runtime.c")


@pytest.mark.parametrize("flags", [[], ["--allow-run-as-root", "--oversubscribe"]])
def test_more_ranks_than_cores_run_in_silence(app, flags):
    size = 4 * min(os.cpu_count(), 8)
    result = mpirun(*flags, "-n", size, app)
    assert (lines_of(result), result.stderr) == (greetings(size), "")


def test_stated_slots_are_a_limit_that_names_its_fix():
    result = mpirun("--host", "localhost:2", "-n", 3, "echo", "ran", status=1)
    assert result.stdout == "" and "--host" in result.stderr and "--oversubscribe" in result.stderr


def test_job_runs_with_no_network_and_an_odd_host_name(app):
    if run("unshare", "--net", "--uts", "true", status=None).returncode:
        pytest.skip("needs root, for a network namespace")
    script = 'echo "no/such host" >/proc/sys/kernel/hostname && exec mpirun -n 3 "$0"'
    result = run("unshare", "--net", "--uts", "sh", "-c", script, app)
    assert (lines_of(result), result.stderr) == (greetings(3), "")


def test_local_rank_loads_no_heavy_library_and_starts_no_thread(app):
    result = mpirun("-n", 2, app, "system", "cat /proc/$PPID/maps /proc/$PPID/status")
    assert not re.search("libpmix|libssl|libcrypto|libfabric", result.stdout)
    assert "Threads:\t1\n" in result.stdout


@anywhere
def test_arguments_arrive_byte_for_byte(place):
    words = ["", "a b", "'\"", "x\ny", "--", "--mca", "$HOME *", "\\", "é"]
    result = mpirun(*place, "sh", "-c", 'printf "%s\\0" "$@" | od -An -v -tx1 -w999', "sh", *words)
    wanted = b"".join(word.encode() + b"\0" for word in words)
    assert [bytes.fromhex(line) for line in lines_of(result)] == [wanted] * 5


def test_ranks_get_the_environment_and_their_places():
    names = ("COMM_WORLD_RANK COMM_WORLD_SIZE COMM_WORLD_LOCAL_RANK COMM_WORLD_LOCAL_SIZE "
             "COMM_WORLD_NODE_RANK NUM_APP_CTX FIRST_RANKS APP_CTX_NUM_PROCS COMMAND").split()
    show = ["sh", "-c", "echo " + ",".join(f"$OMPI_{name}" for name in names) + ',"$ODD"']
    result = mpirun("-n", 1, *show, ":", "-n", 2, *show,
                    env={"ODD": "a  'b' $c", "OMPI_COMM_WORLD_RANK": "9"})
    assert lines_of(result) == [f"{r},3,{r},3,{r},2,0 1,1 2,sh,a  'b' $c" for r in range(3)]


def test_remote_ranks_do_not_get_names_of_this_login(tmp_path):
    agent = tmp_path / "agent"
    agent.write_text('#!/bin/sh\nshift\nexec env -i SSH_TTY=theirs sh -c "$*"\n')
    agent.chmod(0o755)
    result = mpirun("--mca", "plm_rsh_agent", agent, "--host", "localhost,far",
                    "sh", "-c", 'echo "$OMPI_COMM_WORLD_RANK $SSH_TTY $DISPLAY $KEPT"',
                    env={"SSH_TTY": "ours", "DISPLAY": ":0", "KEPT": "yes"})
    assert lines_of(result) == ["0 ours :0 yes", "1 theirs  yes"]


def test_ranks_inherit_no_blocked_signal_and_no_stray_descriptor():
    blocked = mpirun("-n", 2, "grep", "SigBlk", "/proc/self/status")
    assert lines_of(blocked) == ["SigBlk:\t" + "0" * 16] * 2
    listing = mpirun("--mca", "pmi", "^pmi1", "-n", 1, "sh", "-c", "ls /proc/$$/fd; true")
    assert listing.stdout.split() == ["0", "1", "2"]


@pytest.mark.parametrize("program, status", [
    ("no-such-program", 127), ("./absent", 127), ("./plain", 126), ("plain", 126), ("/", 126)])
def test_program_that_cannot_run_gets_one_message(tmp_path, program, status):
    (tmp_path / "plain").write_text("text")
    result = mpirun("-n", 4, program, cwd=tmp_path, status=status)
    [line] = result.stderr.splitlines()
    assert program in line and os.uname().nodename in line


def test_script_saved_with_crlf_is_explained(tmp_path):
    (tmp_path / "job").write_bytes(b"#!/bin/sh\r\necho ran\r\n")
    (tmp_path / "job").chmod(0o755)
    assert "CRLF" in mpirun("-n", 2, "./job", cwd=tmp_path, status=127).stderr


def test_ranks_do_not_run_at_home_when_the_directory_has_been_removed(tmp_path):
    script = 'mkdir gone; cd gone; rmdir ../gone; mpirun --wdir / -n 1 pwd; mpirun -n 1 pwd'
    result = run("sh", "-c", script, cwd=tmp_path, status=1)
    assert result.stdout == "/\n" and "no longer exists" in result.stderr


def test_script_without_a_first_line_is_found_in_the_working_directory(tmp_path):
    (tmp_path / "my-job").write_text("echo ran\n")
    (tmp_path / "my-job").chmod(0o755)
    assert mpirun("-n", 1, "my-job", cwd=tmp_path).stdout == "ran\n"


def test_closed_standard_descriptors_do_no_harm(app, tmp_path):
    run("sh", "-c", 'mpirun -n 2 sh -c "$0 >>$1" <&- >&- 2>&-', app, tmp_path / "out")
    assert sorted((tmp_path / "out").read_text().splitlines()) == greetings(2)


def test_long_temporary_directory_works_and_is_left_clean(runtime, tmp_path):
    long = tmp_path / ("d" * 150) / ("e" * 150)
    long.mkdir(parents=True)
    mpirun("-n", 3, runtime, "directories", "", env={"TMPDIR": str(long)})
    run(runtime, "directories", "", env={"TMPDIR": str(long)})
    assert list(long.iterdir()) == []


def test_output_files_that_hold_something_outlive_the_session(runtime, tmp_path):
    mpirun("-n", 2, runtime, "directories", "words", env={"TMPDIR": str(tmp_path)})
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["output-log"] * 2


@pytest.mark.parametrize("directory", ["/no/such/directory", "/proc"])
def test_unusable_temporary_directory_is_named_only_when_needed(app, runtime, directory):
    result = mpirun("-n", 2, app, env={"TMPDIR": directory})
    assert (lines_of(result), result.stderr) == (greetings(2), "")
    assert directory in run(runtime, "directories", "", env={"TMPDIR": directory}, status=1).stderr


def test_session_directory_that_is_a_link_is_not_followed(runtime, tmp_path):
    (tmp_path / "target").mkdir(0o700)
    (tmp_path / f"starling.{os.uname().nodename}.{os.geteuid()}").symlink_to(tmp_path / "target")
    run(runtime, "directories", "", env={"TMPDIR": str(tmp_path)}, status=1)
    assert list((tmp_path / "target").iterdir()) == []


def test_many_short_jobs_and_singletons_at_once(app, tmp_path):
    commands = [["mpirun", "-n", 2, app], [app]] * 248 + [["mpirun", "-n", 64, "true"]] * 4
    with ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda words: run(*words, env={"TMPDIR": str(tmp_path)}), commands)
        assert {result.stderr for result in results} == {""}
    assert list(tmp_path.iterdir()) == []


def test_descriptor_limit_is_raised_for_the_daemon_alone():
    result = run("sh", "-c", "ulimit -Sn 40; exec mpirun -n 70 sh -c 'ulimit -Sn'")
    assert result.stdout.split() == ["40"] * 70


def test_hard_descriptor_limit_is_met_with_the_number_needed():
    refusal = run("sh", "-c", "ulimit -n 64; exec mpirun -n 50 echo ran", status=1)
    needed = re.search(r"need (\d+) file descriptors.* 64 ", refusal.stderr)[1]
    assert refusal.stdout == ""
    run("sh", "-c", f"ulimit -n {needed}; exec mpirun -n 50 true")


def test_rank_may_fork(app):
    assert lines_of(mpirun("-n", 2, app, "fork")) == greetings(2)


def test_child_of_a_rank_is_a_singleton(app):
    assert lines_of(mpirun("-n", 2, app, "system", app)) == sorted(greetings(2) + greetings(1))


def test_rank_may_run_mpirun(app):
    result = mpirun("-n", 2, app, "system", f"mpirun -n 3 {app}")
    assert lines_of(result) == sorted(greetings(2) + greetings(3))


@pytest.mark.parametrize("wrapper", [
    ["sh", "-c", '"$0"; true'],
    ["setsid", "--wait", "--fork"],
    [sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1], close_fds=True)"],
    *(pytest.param(words, marks=pytest.mark.unsanitized("the checkers get in each other's way"))
      for words in (["gdb", "-q", "-nx", "-batch", "-ex", "run"],
                    ["valgrind", "-q", "--error-exitcode=99"])),
], ids=lambda words: Path(words[0]).name)
def test_wrapped_ranks_form_one_job(app, wrapper):
    if not shutil.which(wrapper[0]):
        pytest.skip(f"needs {wrapper[0]}")
    lines = lines_of(mpirun("-n", 2, *wrapper, app))
    assert [line for line in lines if line.startswith("rank ")] == greetings(2)


@anywhere
def test_programs_in_turn_do_not_see_each_others_values(runtime, place):
    mpirun(*place, "sh", "-ec", 'for n in 100 200 300; do "$0" exchange $n; done', runtime)


@anywhere
def test_runtime_can_be_opened_again_and_again(runtime, place):
    mpirun(*place, runtime, "repeat")


PARENTS = {"mpirun": ["mpirun", "-n", 1], "singleton": ["env", "PATH="],
           "far": ["mpirun", *on_nodes("a,b,c"), "-n", 1]}


@pytest.mark.parametrize("launcher", PARENTS.values(), ids=PARENTS)
def test_spawned_job_meets_its_parent(runtime, launcher, tmp_path):
    result = run(*launcher, runtime, "parent", env={"TMPDIR": str(tmp_path)})
    assert list(tmp_path.iterdir()) == []
    assert lines_of(result) == ["child 0 found the port", "child 1 found the port"]
    assert result.stderr == ""


def test_spawned_job_that_aborts_ends_its_parent(runtime):
    assert "of spawned job" in mpirun("-n", 1, runtime, "parent", "abort", status=9).stderr


@pytest.mark.parametrize("name", ["SLURM_STEP_NUM_TASKS", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE"])
def test_copies_from_an_unknown_launcher_refuse_to_be_singletons(app, name):
    result = run(app, env={name: "4"}, status=None)
    assert result.returncode and not result.stdout and f"{name}=4" in result.stderr
    assert lines_of(run(app, env={name: "1"})) == greetings(1)
    assert lines_of(run(app, env={name: "4", "OMPI_MCA_ess": "singleton"})) == greetings(1)


def test_rank_that_cannot_reach_its_daemon_says_so(app):
    moved = 'STARLING_DAEMON="${STARLING_DAEMON}gone" exec "$0"'
    result = mpirun("-n", 2, "sh", "-c", moved, app, status=None)
    assert result.returncode and not result.stdout and "cannot reach the daemon" in result.stderr


def test_pid_and_uri_lead_to_the_running_job(tmp_path):
    with running(2, "--report-pid", "-", "--report-uri", tmp_path / "uri", "-n", 1,
                 "sh", "-c", 'echo "$STARLING_DAEMON"; sleep 60') as (process, lines):
        assert lines == [str(process.pid), (tmp_path / "uri").read_text().strip()]


def test_timing_of_runtime_messages_is_reported_on_request(app):
    result = mpirun("--mca", "rml_base_timing", 1, "-n", 2, app)
    assert len(re.findall(r"sent [1-9]\d* messages", result.stderr)) == 3


def test_a_rank_loads_neither_hwloc_nor_the_launcher():
    program = mpi_program("integration/programs/across.c")
    loaded = mpirun("-n", 2, "env", "LD_DEBUG=files", program).stderr
    assert "mca_btl_sm.so" in loaded
    assert "libhwloc" not in loaded and "libstarling-launch" not in loaded
