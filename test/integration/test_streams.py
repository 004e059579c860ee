# SPDX-License-Identifier: BSD-3-Clause
"""Standard streams on one node, through mpirun and through orte-submit."""
import fcntl
import json
import os
import pty
import random
import re
import shlex
import signal
import struct
import subprocess
import termios
from xml.etree import ElementTree

import pytest
from starling import SANITIZERS, finish, mpi_program, run
from streams import dvm, eventually, proc_field, read_until, resident_kb, running, settled

RANK = "$OMPI_COMM_WORLD_RANK"
LINES = ["--mca", "iof_base_silence", "60s"]  # so that a starved rank does not count as silent


@pytest.fixture(scope="module", params=["mpirun", "orte-submit"])
def launch(request, tmp_path_factory):
    """The words that start a job."""
    if request.param == "mpirun":
        yield ["mpirun"]
        return
    folder = tmp_path_factory.mktemp("dvm")
    (folder / "hosts").write_text("localhost slots=8\n")
    with dvm(folder, "--hostfile", folder / "hosts", "--report-uri", folder / "uri"):
        yield ["orte-submit", "--hnp", f"file:{folder}/uri"]


def shell(launch, script, **options):
    return run("bash", "-c", script.replace("LAUNCH", shlex.join(launch)), **options)


def noise(size):
    return random.Random(size).randbytes(size)


@pytest.mark.parametrize("style", [[], ["--tag-output"]])
def test_lines_written_in_pieces_stay_whole_and_in_order(style):
    lengths = [0, 1, 80, 4095, 4096, 70000, 1 << 20, 5, 300000, 1 << 20] + [50] * 200
    result = run("mpirun", *LINES, *style, "-n", 4, mpi_program("integration/programs/pieces.c"),
                 *lengths, stderr=subprocess.STDOUT)
    lines = result.stdout.split("\n")[:-1]
    assert len(lines) == 4 * len(lengths)
    for rank, letter in enumerate("abcd"):
        for stream, own in (("stderr", lengths[0::2]), ("stdout", lengths[1::2])):
            tag = f"[1,{rank}]<{stream}>:"
            if style:
                assert [line for line in lines if line.startswith(tag)] == [
                    tag + letter * length for length in own]
        if not style:
            assert sorted(len(line) for line in lines if set(line) == {letter}) == sorted(
                filter(None, lengths))


def test_a_line_cut_by_a_full_stdio_buffer_waits_for_its_end(launch):
    script = f"""if [ {RANK} = 0 ]; then
                     printf '%04091d\\nhalf' 0 | dd bs=4096 iflag=fullblock status=none
                     sleep 0.4; echo ' and half'
                 else sleep 0.25; echo other; fi"""
    lines = run(*launch, "-n", 2, "sh", "-c", script).stdout.splitlines()
    assert sorted(lines) == ["0" * 4091, "half and half", "other"]


def test_a_prompt_on_stderr_is_never_taken_for_a_cut_line():
    script = f"""[ {RANK} = 0 ] || exit 0
                 printf '%04089d\\nname? ' 0 | dd bs=4096 iflag=fullblock status=none >&2; read x"""
    with running("mpirun", "-n", 2, "sh", "-c", script, stdin=subprocess.PIPE) as job:
        read_until(job.stderr, b"name? ", limit=40)
        finish(job, input="Ada\n")


@pytest.mark.parametrize("style", [[], ["--raw"]])
def test_binary_output_is_unchanged(launch, tmp_path, style):
    data = noise(3_000_000) + bytes(2_500_000)
    (tmp_path / "data").write_bytes(data)
    assert run(*launch, *style, "-n", 1, "cat", tmp_path / "data", text=False).stdout == data


def test_a_prompt_appears_and_its_rest_is_tagged_again(launch, tmp_path):
    os.mkfifo(tmp_path / "turn")
    script = f"""if [ {RANK} = 0 ]; then printf 'name? '; read name; echo "$name"
                 else read go <turn; echo other; fi"""
    with running(*launch, "-l", "-n", 2, "sh", "-c", script, stdin=subprocess.PIPE,
                 cwd=tmp_path) as job:
        assert read_until(job.stdout, b"name? ") == b"[0] name? "
        (tmp_path / "turn").write_text("go\n")
        assert read_until(job.stdout, b"other\n") == b"\n[1] other\n"
        assert finish(job, input="Ada\n").stdout == "[0] Ada\n"


def test_a_progress_bar_that_is_never_silent_appears():
    script = r"while :; do printf '\r50%%'; sleep 0.02; done"
    with running("mpirun", "-n", 1, "sh", "-c", script) as job:
        assert read_until(job.stdout, b"\r50%", limit=30).startswith(b"\r50%")


@pytest.mark.parametrize("ending, status", [("abort", 7), ("exit", 3), ("crash", 137)])
def test_last_words_come_before_the_report(launch, ending, status):
    result = run(*launch, "-n", 2, mpi_program("integration/programs/last_words.c"), ending,
                 status=status, stderr=subprocess.STDOUT)
    words, _, report = result.stdout.partition("last words")
    assert words == "".join(f"line {i}\n" for i in range(50000))
    assert "rank 0" in report.lower()


@pytest.mark.parametrize("size", [0, 65000, 9_000_000])
@pytest.mark.parametrize("target, readers", [("0", [0]), ("2", [2]), ("all", [0, 1, 2]),
                                             ("none", [])])
def test_input_reaches_the_chosen_ranks_and_ends(launch, tmp_path, size, target, readers):
    data = noise(size)
    run(*launch, "--stdin", target, "-n", 3, "sh", "-c", f"sleep 0.0{RANK}; cat >{RANK}",
        input=data, text=False, cwd=tmp_path)
    for rank in range(3):
        assert (tmp_path / str(rank)).read_bytes() == (data if rank in readers else b"")


def test_a_gigabyte_of_forwarded_input_arrives_whole(launch, tmp_path):
    (tmp_path / "block").write_bytes(noise(1_000_003))
    source = "yes block | head -n 1074 | xargs cat"
    forwarded = shell(launch, f"{source} | LAUNCH --stdin all -n 2 sh -c "
                              f"'[ {RANK} = 0 ] || {{ sleep 0.1; cksum; }}'", cwd=tmp_path)
    assert forwarded.stdout == shell(launch, f"{source} | cksum", cwd=tmp_path).stdout


@pytest.mark.parametrize("loop", ["seq 3 | while read n; do {}; done",
                                  "seq 3 >list; while read n; do {}; done <list"])
def test_input_that_no_rank_reads_is_left_for_the_script(launch, tmp_path, loop):
    assert shell(launch, loop.format("LAUNCH -n 1 echo $n"), cwd=tmp_path).stdout == "1\n2\n3\n"


def test_closed_descriptors_are_empty_ones(launch):
    assert shell(launch, "LAUNCH -n 1 sh -c 'wc -c; echo lost >&2' <&- 2>&-").stdout == "0\n"


def test_input_that_cannot_be_read_is_named(launch):
    result = shell(launch, "LAUNCH --stdin all -n 2 cat </")
    assert "standard input: Is a directory" in result.stderr


def test_a_rank_that_leaves_does_not_stop_the_input_of_others(launch):
    script = f"[ {RANK} = 0 ] || wc -c"
    assert run(*launch, "--stdin", "all", "-n", 2, "sh", "-c", script,
               input="x" * 5_000_000).stdout == "5000000\n"


def test_a_stalled_reader_blocks_the_ranks_and_ctrl_c_still_works(launch, tmp_path):
    with running(*launch, "-n", 1, "sh", "-c", "echo $$ >&2; exec yes") as job:
        rank = int(read_until(job.stderr, b"\n"))
        assert settled(lambda: proc_field(rank, "io", "wchar")) < 8 << 20
        assert SANITIZERS or resident_kb(job.pid) < 40_000
        job.send_signal(signal.SIGINT)
        assert job.wait(60) == 130


def test_a_stalled_stdout_does_not_hold_up_stderr(launch):
    script = "yes & sleep 0.2; seq 500000 >&2; kill $!"
    with running(*launch, "-n", 1, "sh", "-c", script) as job:
        read_until(job.stderr, b"\n500000\n")
        finish(job)


def test_ranks_that_do_not_read_block_the_writer_of_input(launch):
    with running("yes") as feeder, running(*launch, "--stdin", "all", "-n", 2, "sh", "-c",
                                           "echo up; exec sleep 100", stdin=feeder.stdout) as job:
        read_until(job.stdout, b"up\nup\n")
        assert settled(lambda: proc_field(feeder.pid, "io", "wchar")) < 8 << 20
        job.send_signal(signal.SIGINT)
        assert job.wait(60) == 130


def test_a_slow_reader_gets_all_output_after_the_ranks_have_gone(launch):
    result = shell(launch, "LAUNCH -n 2 seq 100000 | (sleep 0.6; wc -l)")
    assert result.stdout == "200000\n"


def test_a_reader_that_leaves_ends_the_job_quietly(launch):
    result = shell(launch, "LAUNCH -n 2 yes | head -1; echo ${PIPESTATUS[0]}")
    assert (result.stdout, result.stderr) == ("y\n141\n", "")


@pytest.mark.parametrize("program", ["echo short", "yes"])
def test_a_full_disk_is_an_error(launch, program):
    result = shell(launch, f"LAUNCH -n 2 {program} >/dev/full", status=None)
    assert result.returncode != 0
    assert result.stderr.count("cannot write standard output: No space left on device") == 1


def test_inherited_descriptors_stay_blocking(launch):
    source, feed = os.pipe()
    drain, sink = os.pipe()
    script = "import os; os.set_blocking(0, False); print('up')"
    run(*launch, "-n", 1, "python3", "-Sc", script, stdin=source, stdout=sink, stderr=sink)
    assert os.read(drain, 100) == b"up\n"
    assert os.get_blocking(source) and os.get_blocking(sink)
    for fd in (source, feed, drain, sink):
        os.close(fd)


def test_an_inherited_non_blocking_stdout_loses_nothing(launch):
    drain, sink = os.pipe()
    os.set_blocking(sink, False)
    with running(*launch, "-n", 1, "seq", 300000, stdout=sink) as job, open(drain) as output:
        os.close(sink)
        assert len(output.readlines()) == 300000
        finish(job)


@pytest.fixture
def terminal():
    """The two ends of a terminal with 37 rows and 101 columns."""
    master, slave = pty.openpty()
    fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("4H", 37, 101, 0, 0))
    yield master, slave
    os.close(master)
    os.close(slave)


SIZES = "for fd in 1 2; do test -t $fd && stty size <&$fd || echo none; done; echo end"


def test_ranks_see_a_terminal_only_where_there_is_one(launch, terminal):
    master, slave = terminal
    assert run(*launch, "-n", 1, "sh", "-c", SIZES).stdout == "none\nnone\nend\n"
    run(*launch, "-n", 1, "sh", "-c", SIZES, stdout=slave)
    assert read_until(master, b"end\r\n") == b"37 101\r\nnone\r\nend\r\n"
    run(*launch, "-n", 1, "sh", "-c", SIZES, stdout=slave, stderr=slave)
    assert read_until(master, b"end\r\n") == b"37 101\r\n37 101\r\nend\r\n"


def test_a_background_job_is_not_stopped_and_reads_once_in_front(launch, terminal):
    master, slave = terminal
    script = f"""set -m; {shlex.join(launch)} -n 1 sh -c 'echo up; read x; echo "rank got $x"' &
                 sleep 0.5; read x; echo "shell got $x"; jobs; fg >/dev/null"""
    with running("setsid", "-c", "bash", "-c", script, stdin=slave, stdout=slave, stderr=slave,
                 start_new_session=False) as session:
        read_until(master, b"up\r\n")
        os.write(master, b"one\n")
        assert b"shell got one" in read_until(master, b"Running")
        os.write(master, b"two\n")
        read_until(master, b"rank got two")
        assert session.wait(60) == 0


AWKWARD = r"""printf '<a href="x">&amp;]]> \\ \303\251\n'; printf '\033\000\377\n' >&2"""


def test_xml_stays_valid(launch):
    result = run(*launch, "--xml", "--timestamp-output", "-n", 2, "sh", "-c", AWKWARD)
    texts = {}
    for item in ElementTree.fromstring(result.stdout):
        key = item.tag, item.get("rank")
        texts[key] = texts.get(key, "") + item.text
    assert texts == {(stream, rank): text for rank in "01" for stream, text in
                     (("stdout", '<a href="x">&amp;]]> \\ é\n'), ("stderr", "\ufffd" * 3 + "\n"))}


def test_xml_is_complete_when_the_job_fails(launch):
    result = run(*launch, "--xml", "-n", 1, "sh", "-c", "printf oops; exit 4", status=4)
    assert [item.text for item in ElementTree.fromstring(result.stdout)] == ["oops"]


def test_json_stays_valid(launch):
    result = run(*launch, "--json", "-n", 1, "sh", "-c", AWKWARD)
    records = map(json.loads, result.stdout.splitlines())
    assert sorted((each["stream"], each["rank"], each["text"]) for each in records) == [
        ("stderr", 0, "\x1b\0\ufffd\n"), ("stdout", 0, '<a href="x">&amp;]]> \\ é\n')]


def test_timestamps_come_before_tags(launch):
    result = run(*launch, "--timestamp-output", "--tag-output", "-n", 1, "echo", "hello")
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:]{8}\.\d{3}[+-]\d\d:\d\d \[\d+,0\]<stdout>:hello\n",
                        result.stdout)


def test_merged_streams_keep_their_order(launch):
    result = run(*launch, "--merge-stderr-to-stdout", "-n", 1, "sh", "-c",
                 "echo a; echo b >&2; echo c")
    assert (result.stdout, result.stderr) == ("a\nb\nc\n", "")


@pytest.mark.parametrize("suffix, copied", [("", 100000), (":nocopy", 0)])
def test_each_rank_has_files_of_its_own(launch, tmp_path, suffix, copied):
    result = run(*launch, "--output-filename", f"new/out{suffix}", "-n", 2, "sh", "-c",
                 f"seq 50000; [ {RANK} = 0 ] || printf oops >&2", cwd=tmp_path)
    assert result.stdout.count("\n") == copied
    (job,) = (tmp_path / "new/out").iterdir()
    numbers = "".join(f"{i + 1}\n" for i in range(50000))
    assert {str(file.relative_to(job)): file.read_text() for file in job.glob("*/*")} == {
        "rank.0/stdout": numbers, "rank.0/stderr": "",
        "rank.1/stdout": numbers, "rank.1/stderr": "oops"}


def test_a_second_run_replaces_the_files(tmp_path):
    for word in ("first and longer", "second"):
        run("mpirun", "--output-filename", tmp_path, "-l", "-n", 1, "echo", word)
    assert (tmp_path / "1/rank.0/stdout").read_text() == "[0] second\n"


def test_an_output_directory_that_cannot_be_made_is_an_error(launch):
    result = run(*launch, "--output-filename", "/dev/null/out", "-n", 1, "true", status=None)
    assert result.returncode != 0
    assert re.search("/dev/null/out.*Not a directory", result.stderr)


@pytest.mark.parametrize("child", ["exec sleep 100", "while echo more; do sleep 0.01; done",
                                   "exec yes more"])
def test_a_detached_child_does_not_keep_the_job_alive(launch, tmp_path, child):
    script = f"setsid sh -c 'echo $$ >pid; {child}' & until [ -s pid ]; do :; done; echo done >&2"
    try:
        assert run(*launch, "-n", 1, "sh", "-c", script, cwd=tmp_path, limit=50,
                   stdout=subprocess.DEVNULL).stderr == "done\n"
    finally:
        if "sleep 100" in child:
            os.kill(int(eventually((tmp_path / "pid").read_text)), signal.SIGKILL)
