"""A real Ray cluster of several nodes, which talks to nothing but this machine's loopback."""

import os
import sys
import tempfile
from contextlib import contextmanager
from unittest import mock

assert "ray" not in sys.modules, "Ray reads these settings as it is imported"
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
# Despite its name, this keeps Ray to the loopback address on every system.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"


@contextmanager
def local_cluster(nodes):
    """`nodes` has the arguments of each, such as `num_cpus`. The first is the head."""
    from ray.cluster_utils import Cluster

    with (
        tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as home,
        mock.patch.dict(os.environ, HOME=home, XDG_CACHE_HOME=home, RAY_TMPDIR=home),
        # Even with the dashboard and the statistics off, this server asks the clouds' metadata
        # addresses where it runs, and tells Ray's makers that the statistics are off.
        mock.patch("ray._private.node.Node.start_api_server"),
    ):
        common = {"node_ip_address": "127.0.0.1", "include_dashboard": False}
        cluster = Cluster()
        try:
            for node in nodes:
                # A node that finds a TPU asks Google's metadata address about it.
                cluster.add_node(resources={"TPU": 0}, **common, **node)
            yield cluster
        finally:
            cluster.shutdown()
