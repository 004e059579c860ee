# SPDX-License-Identifier: BSD-3-Clause
"""In a build with --enable-sanitizer, a report from any process fails the test that is running.

Ranks and daemons often end with a status that the test expects to be bad, or that nobody sees. So
all reports go to files, in one folder that every node of a test cluster shares.
"""
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from starling import SANITIZERS

SUPPRESSIONS = Path(__file__).with_name("foreign_leaks.txt")
# Tests end ranks with these signals. A real fault of that kind still fails its test by the status.
COMMON = "allocator_may_return_null=1:handle_segv=0:handle_abort=0:print_suppressions=0"
OPTIONS = {
    # gcc 12's guess at a plugin's thread-local storage is sometimes wrong, and crashes its check.
    "ASAN_OPTIONS": f"{COMMON}:quarantine_size_mb=16:intercept_tls_get_addr=0",
    "LSAN_OPTIONS": f"suppressions={SUPPRESSIONS}",
    "TSAN_OPTIONS": COMMON,
    # Beside gcc's ASan, only the summary goes to the file, and the rest to stderr.
    "UBSAN_OPTIONS": "print_summary=1:print_stacktrace=1",
}
# No findings: tests make huge allocations to see them fail, and a rank may be killed as it exits.
REMARK = re.compile(r".*(WARNING: \w+ failed to allocate|Unable to get registers from thread).*")
reports = pytest.StashKey()


def pytest_configure(config):
    config.addinivalue_line("markers", "unsanitized(reason): skipped in a build with sanitizers")
    if not SANITIZERS:
        return
    folder = config.stash[reports] = Path(tempfile.mkdtemp(prefix="starling-reports-"))
    folder.chmod(0o777)  # some tests change their user
    config.add_cleanup(lambda: shutil.rmtree(folder))
    os.environ["LDFLAGS"] = f"-fsanitize={SANITIZERS}"  # for the tests that use CMake and the like
    for name, options in OPTIONS.items():
        os.environ[name] = f"{options}:log_path={folder}/report:log_exe_name=1"


def pytest_runtest_setup(item):
    if SANITIZERS and (mark := item.get_closest_marker("unsanitized")):
        pytest.skip(mark.args[0])


def add_option(monkeypatch, option):
    if SANITIZERS:
        monkeypatch.setenv("ASAN_OPTIONS", f"{os.environ['ASAN_OPTIONS']}:{option}")


@pytest.fixture
def whole_stacks(monkeypatch):
    """For a suppression to see past libc, which has no frame pointers. It is slow."""
    add_option(monkeypatch, "fast_unwind_on_malloc=0")


@pytest.fixture
def no_leak_check(monkeypatch):
    """For a test that kills a process as it exits. The check's helper would outlive it."""
    add_option(monkeypatch, "detect_leaks=0")


def take_reports(folder):
    findings = []
    for path in sorted(folder.iterdir()):
        text = path.read_text(errors="replace")
        if REMARK.sub("", text).strip():
            findings.append(f"{path.name}:\n{text}")
            path.unlink()
    return findings


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    result = (yield).get_result()
    if SANITIZERS and (findings := take_reports(item.config.stash[reports])):
        result.outcome = "failed"
        result.longrepr = "\n".join([*findings[:3], result.longreprtext])
