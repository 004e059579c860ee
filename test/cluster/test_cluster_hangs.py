# SPDX-License-Identifier: BSD-3-Clause
"""Hangs and debuggers, on three nodes."""
import pytest

pytest.register_assert_rewrite("hangs", "tools")
from hangs import HangTests  # noqa: E402
from tools import Site  # noqa: E402


class TestOnThreeNodes(HangTests):
    @pytest.fixture
    def site(self, tmp_path, cluster):
        with Site(tmp_path, cluster) as nodes:
            yield nodes
