# SPDX-License-Identifier: BSD-3-Clause
"""What all tests share: the staged installation, compiling against it, and running with a limit."""
import functools
import os
import re
import shlex
import signal
import subprocess
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("STARLING_BUILD", SOURCE / "build")).resolve()
STAGE = (BUILD / "stage").resolve()
BIN = STAGE / "bin"
CFLAGS = ["-std=gnu11", "-D_GNU_SOURCE", "-O1", "-g", "-Wall", "-Wextra", "-Werror",
          "-Wno-unused-parameter", "-Wno-missing-field-initializers", "-pthread", f"-I{SOURCE}"]


def configured(name):
    return re.search(rf'#define {name} "(.*)"', (BUILD / "opal/config.h").read_text())[1]


CC = shlex.split(configured("OPAL_CC"))  # with the flags that a program needs to link our libraries
SANITIZERS = configured("OPAL_SANITIZERS")
SLOWDOWN = 4 if SANITIZERS else 1


def environment(extra=None):
    """The caller's environment with our commands first, and without MPI or scheduler settings."""
    foreign = ("OMPI_", "PMI", "SLURM", "PBS_", "MPIEXEC_")
    env = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    return {**env, "PATH": f"{BIN}:{env['PATH']}", **(extra or {})}


def start(*command, env=None, **options):
    """Start a command in its own session, with text pipes for its output unless told otherwise."""
    defaults = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                    text=True, start_new_session=True)
    return subprocess.Popen([str(word) for word in command], env=environment(env),
                            **{**defaults, **options})


def finish(process, status=0, limit=60, input=None):
    """Wait for a started command and check its status, unless that is None."""
    limit *= SLOWDOWN
    try:
        out, err = process.communicate(input, timeout=limit)
    except subprocess.TimeoutExpired as late:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        raise AssertionError(f"{shlex.join(process.args)} took over {limit} s\n"
                             f"{late.stdout}\n{late.stderr}") from None
    assert status in (None, process.returncode), (
        f"{shlex.join(process.args)} ended with {process.returncode}\n{out}\n{err}")
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def run(*command, status=0, limit=60, input=None, **options):
    if input is not None:
        options["stdin"] = subprocess.PIPE
    return finish(start(*command, **options), status, limit, input)


def mpirun(*arguments, **options):
    return run("mpirun", *arguments, **options)


def compile_c(source, compiler, libraries):
    """Compile a file under test/, unless it is newer than all that it includes."""
    source = SOURCE / "test" / source
    output = BUILD / "test-programs" / source.relative_to(SOURCE / "test").with_suffix("")
    rule = output.with_suffix(".d")
    if not output.exists() or run("make", "-qrf", rule, "--eval=%:: ; @:", output,
                                  env={"MAKEFLAGS": ""}, status=None).returncode:
        output.parent.mkdir(parents=True, exist_ok=True)
        draft = output.with_suffix(f".{os.getpid()}")
        run(*compiler, *CFLAGS, "-MMD", "-MP", "-MF", rule, "-MT", output, source, "-o", draft,
            *libraries, limit=120)
        draft.replace(output)
    return output


@functools.cache
def mpi_program(source):
    """An MPI program, built as users build theirs. The path is relative to test/."""
    return compile_c(source, ["mpicc"], ["-lm"])


@functools.cache
def internal_program(source, *flags):
    """A program that calls the three layers directly, and may use cmocka."""
    packages = run("pkg-config", "--cflags", "--libs", "cmocka", "hwloc", "libevent_core").stdout
    return compile_c(source, [*CC, *flags, f"-I{BUILD}", f"-I{STAGE}/include"],
                     [f"-L{STAGE}/lib", f"-Wl,-rpath,{STAGE}/lib", "-Wl,--as-needed",
                      "-lmpi_abi", "-lstarling-ompi", "-lstarling-launch", "-lstarling-orte",
                      "-lstarling-topo", "-lstarling-opal", "-lm", *shlex.split(packages)])
