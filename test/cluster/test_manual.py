# SPDX-License-Identifier: BSD-3-Clause
"""Runs the manual's examples: each page as one shell script, on three nodes with ssh and Slurm.

    ```sh           Commands that must succeed.
    ```console      The same after "$ ". What follows each must be its output, in any order.
    ```c NAME       Saved as the file NAME. Any language will do.

Other blocks are only text. The pages' programs, such as ./app, are copies of the example pi.c.
"""
import re
import shlex
import shutil

import pytest
from starling import SOURCE, STAGE, mpi_program, run
from testbed import cluster_of

PAGES = [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))]
PI = SOURCE / "contrib/examples/pi.c"

# Blocks that build, install, test or time Starling itself. .ci/run, contrib/check-release and
# test_bench.py run those.
ABOUT_THE_CHECKOUT = re.compile(
    r"^[^#\n]*(contrib/(?!examples)|\btest/|\.ci/|/configure|\bsudo |\bmake (-C|deb))",
    re.MULTILINE)

PROGRAMS = ["app", "master", "worker", "prepare", "simulate", "solve"]
FILES = {
    "hosts": "node1 slots=4\nnode2 slots=4\nnode3 slots=4\n",
    "input": "", "input.dat": "", "names.txt": "first\nsecond\n",
    "app.c": PI.read_text(), "prog.c": PI.read_text(),
    "solver.f90": "use mpi_f08\ncall MPI_Init()\ncall MPI_Finalize()\nend\n",
}
LARGE_MACHINE = '''mpirun() {
    command mpirun --do-not-launch --mca topo_synthetic "pack:2 core:16 pu:1" "$@"; }'''
# For a block with this text in it: what to run before it, and after it.
SCENES = {
    "module use": ('module() { eval "$(modulecmd bash "$@")"; }', "test -n \"$MPI_HOME\""),
    "$ orte-ps": ("exec 8< <(mpirun -n 2 ./stepping 2>/dev/null); read -u 8", "wait $!"),
    "PE=8": (LARGE_MACHINE, "unset -f mpirun"),
    "--rankfile": (LARGE_MACHINE, "unset -f mpirun"),
}
# These tell of the moment or the machine, so only their first word is compared.
VARYING = ("orte-ps", "orte-iof")
OPTIONAL_COMMANDS = {"mpifort": STAGE / "bin/mpifort", "module": "modulecmd", "cmake": "cmake",
                     "valgrind": "valgrind",
                     "btl_ofi_provider": STAGE / "lib/starling/mca_btl_ofi.so"}


def blocks_of(page):
    found = re.findall(r"^```(\w*) ?(\S*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [(language, name, text) for language, name, text in found
            if name or language in ("sh", "console") and not ABOUT_THE_CHECKOUT.search(text)]


def script_of(page):
    """The script, and each command that it makes write out.N, with its output in the page."""
    lines, shown = [], []
    for language, name, text in blocks_of(page):
        before, after = next((SCENES[key] for key in SCENES if key in text), ("", ""))
        lines.append(before)
        if name:
            lines.append(f"printf %s {shlex.quote(text)} >{name}")
        elif language == "sh":
            # "set -e" overlooks a failure on the left of "&&".
            lines.append(text.replace(" && ", "; "))
        else:
            for command, output in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
                lines.append(f"{{ {command}\n}} &>out.{len(shown)} || false")
                shown.append((command, output))
        lines.append(after)
    return "\n".join(lines).replace("PREFIX", shlex.quote(str(STAGE))), shown


def essence(command, output):
    if command.startswith(VARYING):
        return output.split()[:1]
    return sorted(re.sub(r"pid \d+", "pid", line).strip() for line in output.splitlines())


@pytest.fixture(scope="module")
def site():
    with cluster_of(3, "--slurm") as nodes:
        yield nodes


@pytest.fixture(scope="module")
def pi(tmp_path_factory):
    program = tmp_path_factory.mktemp("manual") / "pi"
    run("mpicc", PI, "-o", program)
    return program


@pytest.fixture
def folder(pi, tmp_path):
    for name in PROGRAMS:
        shutil.copy(pi, tmp_path / name)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    shutil.copy(mpi_program("integration/programs/stepping.c"), tmp_path)
    shutil.copytree(SOURCE / "contrib/examples", tmp_path / "contrib/examples")
    return tmp_path


@pytest.mark.timeout(300)
@pytest.mark.unsanitized("the pages compile and run valgrind as users would")
@pytest.mark.parametrize("page", filter(blocks_of, PAGES), ids=lambda page: page.name)
def test_the_examples_run(site, folder, page):
    script, shown = script_of(page)
    for word, command in OPTIONAL_COMMANDS.items():
        if re.search(rf"\b{word} ", script) and not shutil.which(command):
            pytest.skip(f"needs {command}")
    trap = 'exec 9>&2; trap \'echo "failed: $BASH_COMMAND" >&9; tail out.* >&9\' ERR\n'
    (folder / "page.sh").write_text(trap + script)
    site.run("bash", "-e", "page.sh", cwd=folder, limit=180)
    for number, (command, output) in enumerate(shown):
        printed = (folder / f"out.{number}").read_text()
        assert essence(command, printed) == essence(command, output), command
