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

    def test_a_lost_node_takes_only_its_own_jobs_along(self, site):
        site.dvm()
        site.run("orte-submit", "--detach", "--host", "node2", "-n", 1, "sleep", 100)
        result = site.run("orte-submit", "--host", "node3", "-n", 1, "sh", "-c",
                          "kill -KILL $PPID; sleep 100", status=1)
        assert "node3" in result.stderr
        assert site.jobs() == {1: "running"}
        hosts = site.run("orte-submit", "--map-by", "node", "-n", 4, "hostname").stdout
        assert set(hosts.split()) == {"node1", "node2"}
