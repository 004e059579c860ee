# SPDX-License-Identifier: BSD-3-Clause
"""The tools, on three nodes."""
import pytest

pytest.register_assert_rewrite("tools")
from tools import Site, ToolTests  # noqa: E402


class TestOnThreeNodes(ToolTests):
    @pytest.fixture
    def site(self, tmp_path, cluster):
        with Site(tmp_path, cluster) as nodes:
            yield nodes
