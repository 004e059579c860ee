# SPDX-License-Identifier: BSD-3-Clause
"""Builds and runs the benchmark's programs with one MPI."""
import hashlib
import os
import re
import signal
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cached_property
from pathlib import Path
from typing import IO

from cases import Case, Command

HERE = Path(__file__).resolve().parent

# How each MPI is told to use TCP on loopback. Each ignores the others' names.
TCP_SETTINGS = {
    "OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo", "PEER_BTL": "self,tcp",
    "MPIR_CVAR_NOLOCAL": "1", "UCX_TLS": "tcp,self", "FI_PROVIDER": "tcp", "I_MPI_FABRICS": "ofi",
    "I_MPI_COLL_INTRANODE": "pt2pt", "PRTE_MCA_prte_if_include": "lo",
}
# The same between nodes, with shared memory within each. No node sees that the cores are shared.
NODE_SETTINGS = {**TCP_SETTINGS, "OMPI_MCA_btl": "self,vader,tcp", "PEER_BTL": "self,vader,tcp",
                 "MPIR_CVAR_NOLOCAL": "0", "I_MPI_FABRICS": "shm:ofi",
                 "OMPI_MCA_mpi_yield_when_idle": "1", "I_MPI_THREAD_YIELD": "2",
                 "I_MPI_SPIN_COUNT": "1", "I_MPI_COLL_INTRANODE": "shm"}
TCP_PACKETS_AT_LEAST = 500

# The commands that start a DVM and submit to it, with the options that the MPI runs best with.
DVMS = [
    ("orte-dvm", "orte-submit"),
    ("prte --allow-run-as-root",
     "prun --allow-run-as-root -x OMPI_MCA_pml=ob1 -x OMPI_MCA_btl=self,sm"),
]

Outcome = float | str  # a measurement, or why there is none


class Failure(Exception):
    pass


def loopback_packets() -> int:
    found = re.search(r"^ *lo: *\d+ +(\d+)", Path("/proc/net/dev").read_text(), re.MULTILINE)
    return int(found[1]) if found else 0


@contextmanager
def settings_for(case: Case) -> Iterator[dict[str, str] | None]:
    """Invented nodes get a folder each, or their shared-memory files would collide."""
    if not case.nodes:
        yield TCP_SETTINGS if case.tcp else None
        return
    with tempfile.TemporaryDirectory(dir="/dev/shm") as top:
        for node in range(case.nodes):
            os.mkdir(f"{top}/node{node}")
        yield {**NODE_SETTINGS, "NODE_FOLDERS": top}


def stop(process: subprocess.Popen[bytes]) -> None:
    """Give a launcher the chance to end its ranks, then end its process group."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, number)
            process.wait(1)


def read_back(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")


class Job:
    """A running command, which is stopped when its time is up."""

    def __init__(self, process: subprocess.Popen[bytes], errors: IO[bytes]) -> None:
        self.process, self.errors, self.late = process, errors, False

    def expire(self) -> None:
        self.late = True
        stop(self.process)

    def drain(self) -> Iterator[bytes]:
        assert self.process.stdout
        while chunk := os.read(self.process.stdout.fileno(), 1 << 16):
            yield chunk
        self.process.wait()

    def fault(self) -> str:
        if self.late:
            return "timed out"
        if not self.process.returncode:
            return ""
        errors = read_back(self.errors)
        found = re.search(r"failure: (.*)", errors) or re.search(r"(\w.*)", errors)
        return found[1] if found else f"status {self.process.returncode}"


class Mpi:
    def __init__(self, name: str, folder: Path, work: Path, seconds: float, limit: float) -> None:
        self.name, self.folder, self.seconds, self.limit = name, folder, seconds, limit
        self.work = work / hashlib.sha256(bytes(folder)).hexdigest()[:12]
        self.work.mkdir(parents=True, exist_ok=True)
        self.built: dict[str, str] = {}  # for each program, why it is absent

    def compile(self, output: Path, *arguments: str | Path, wrapper: str = "mpicc") -> str:
        if not (self.folder / wrapper).exists():
            return f"there is no {wrapper}"
        result = subprocess.run([self.folder / wrapper, "-O2", "-w", "-pthread", "-o", output,
                                 *arguments],
                                capture_output=True, text=True, env={**os.environ, "LC_ALL": "C"})
        return (result.stderr or f"{wrapper} failed") if result.returncode else ""

    def build(self, name: str) -> str:
        """Where the MPI lacks a function, only the cases that call it fail."""
        output, partial = self.work / name, self.work / f"{name}.partial"
        family = HERE / "families" / f"{name}.c"
        sources = [family, HERE / "harness.c"] if family.exists() else [HERE / f"programs/{name}.c"]
        if is_fortran := family.with_suffix(".f90").exists():
            sources = [family.with_suffix(".f90")]
        newest = max(path.stat().st_mtime for path in [*sources, HERE / "harness.h"])
        if output.exists() and output.stat().st_mtime > newest and not partial.exists():
            return ""
        partial.unlink(missing_ok=True)
        errors = self.compile(output, *sources, wrapper="mpifort" if is_fortran else "mpicc")
        if missing := set(re.findall(r"undefined reference to .(MPI_\w+)", errors)):
            partial.touch()
            errors = self.compile(output, *sources, "-Wno-error=implicit-function-declaration",
                                  *(f"-Wl,--defsym={each}=bench_missing" for each in missing))
        return errors and f"does not build: {errors.strip().splitlines()[0]}"

    def prepare(self, name: str) -> None:
        if name not in self.built:
            self.built[name] = name and self.build(name)

    @cached_property
    def is_hydra(self) -> bool:
        version = subprocess.run([self.folder / "mpirun", "--version"], capture_output=True,
                                 text=True, timeout=self.limit).stdout
        return bool(re.search("HYDRA|Intel", version))

    def node_options(self, count: int, slots: int = 1) -> list[str]:
        hosts, agent = ",".join(f"node{n}:{slots}" for n in range(count)), str(HERE / "local-agent")
        if self.is_hydra:
            return ["-launcher", "rsh", "-launcher-exec", agent, "-localhost", "127.0.0.1",
                    "-hosts", hosts]
        return ["--mca", "plm_rsh_agent", agent, "--bind-to", "none", "--host", hosts]

    @contextmanager
    def start(self, words: list[str], limit: float, stdin: IO[bytes] | int = subprocess.DEVNULL,
              settings: dict[str, str] | None = None) -> Iterator[Job]:
        with tempfile.TemporaryFile() as errors, subprocess.Popen(
                words, stdin=stdin, stdout=subprocess.PIPE, stderr=errors, cwd=self.work,
                env=settings and {**os.environ, **settings}, start_new_session=True) as process:
            job = Job(process, errors)
            timer = threading.Timer(limit, job.expire)
            timer.start()
            try:
                yield job
            finally:
                timer.cancel()
                if process.poll() is None:
                    stop(process)

    @contextmanager
    def dvm(self) -> Iterator[list[str]]:
        """Keep a DVM up, and give the words that submit a job to it."""
        found = [(f"{folder}/", server.split(), client.split()) for server, client in DVMS
                 for folder in (self.folder, self.folder / "env/bin")
                 if (folder / server.split()[0]).exists()]
        if not found:
            raise Failure("has no DVM")
        folder, server, client = found[0]
        uri = self.work / "dvm.uri"
        with self.start([folder + server[0], *server[1:], "--report-uri", str(uri)],
                        self.limit + self.seconds) as job:
            if not any(b"DVM ready" in chunk for chunk in job.drain()):
                raise Failure(job.fault() or "its DVM did not start")
            yield [folder + client[0], *client[1:], "--dvm-uri", f"file:{uri}"]

    def time_once(self, command: Command, words: list[str], stdin: IO[bytes] | int) -> float:
        start = time.perf_counter()
        with self.start(words, self.limit, stdin, TCP_SETTINGS if command.nodes else None) as job:
            printed = sum(map(len, job.drain()))
            elapsed = time.perf_counter() - start
            if fault := job.fault() or ("WRONG DATA" if printed < command.stdout else ""):
                raise Failure(fault)
        return elapsed

    def time_fed(self, command: Command, words: list[str]) -> float:
        if not command.stdin:
            return self.time_once(command, words, subprocess.DEVNULL)
        with subprocess.Popen([self.work / "streams", "write", str(command.stdin)],
                              stdout=subprocess.PIPE) as feeder:
            assert feeder.stdout
            return self.time_once(command, words, feeder.stdout)

    def time_command(self, command: Command) -> Outcome:
        if self.built[command.program]:
            return self.built[command.program]
        tag = "-prepend-rank" if self.is_hydra else "--tag-output"
        words = [word.format(mpirun=self.folder / "mpirun", tag=tag, submit="", nodes="{nodes}",
                             program=self.work / command.program) for word in command.words.split()]
        if command.nodes:
            place = words.index("{nodes}")
            words[place:place + 1] = self.node_options(command.nodes)
        times: list[float] = []
        try:
            with self.dvm() if "{submit}" in command.words else nullcontext(words[:1]) as first:
                while not times or sum(times) < self.seconds:
                    times.append(self.time_fed(command, first + words[1:]))
        except Failure as failure:
            return str(failure)
        return statistics.median(times) * 1e3

    def launch(self, cases: list[Case], copies: int) -> tuple[list[float], str]:
        """The values of the leading cases that every copy finished, and any fault."""
        first = cases[0]
        seconds = self.seconds * (10 if first.jobs > 1 else 1)  # so that the copies overlap
        nodes = self.node_options(first.nodes, first.ranks // first.nodes) if first.nodes else []
        words = [str(self.folder / "mpirun"), *nodes, "-n", str(first.ranks),
                 str(self.work / first.family), str(seconds),
                 *(f"{case.name}:{case.size}:{case.offset}" for case in cases)]
        limit = self.limit + 4 * seconds * len(cases)
        with settings_for(first) as settings, self.start(words, limit, settings=settings) as job:
            others, fault = self.launch(cases, copies - 1) if copies > 1 else (None, "")
            output = b"".join(job.drain())
            values = [float(text) for text in re.findall(rb"^result \S+ (\S+)$", output, re.M)]
            if others is not None:
                values = [max(pair) for pair in zip(values, others)]
            return values, job.fault() or fault

    def run_cases(self, cases: list[Case]) -> list[Outcome]:
        """Run cases of one family and shape in one launch, and carry on past any that fails."""
        if self.built[cases[0].family]:
            return [self.built[cases[0].family]] * len(cases)
        packets = loopback_packets()
        values, fault = self.launch(cases, cases[0].jobs)
        networked = cases[0].tcp or cases[0].nodes
        if networked and values and loopback_packets() - packets < TCP_PACKETS_AT_LEAST:
            return ["did not use TCP"] * len(cases)
        if len(values) == len(cases):
            return [*values[:-1], fault or values[-1]]
        rest = cases[len(values) + 1:]
        return [*values, fault or "no result", *(self.run_cases(rest) if rest else [])]
