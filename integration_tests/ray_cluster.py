"""A Ray cluster of two one-core nodes on loopback."""

import os
import secrets
import socket
import tempfile
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import psutil

# Ray reads these when it is imported. Despite its name, the first keeps it on loopback on any system.
os.environ.update(
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
    RAY_USAGE_STATS_ENABLED="0",
    RAY_AUTH_MODE="token",
    RAY_AUTH_TOKEN=secrets.token_hex(),
)


@dataclass(frozen=True)
class TwoNodes:
    address: str
    client_address: str
    raylets: list[psutil.Process]  # a node's workers are the children of its raylet

    def busy_workers(self, node):
        """The node's processes that are embedding now. Ray names a worker after its task."""
        busy = []
        for process in self.raylets[node].children():
            with suppress(psutil.Error):
                if "ray::MapBatches" in " ".join(process.cmdline()):
                    busy.append(process)
        return busy


@contextmanager
def two_node_cluster():
    from ray.cluster_utils import Cluster

    client_port = free_port()
    cluster = Cluster(shutdown_at_exit=True)
    # Not pytest's folder, whose path is too long for Ray's sockets.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        # Without this file a head asks the clouds' metadata services where it runs, even with reporting off.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}", encoding="utf-8")
        try:
            # With an empty cache and no hub, a node has only the model that it is sent.
            folders = dict.fromkeys(["HOME", "RAY_TMPDIR", "GMAIL_WAREHOUSE_CACHE"], home)
            with mock.patch.dict(os.environ, folders, HF_HUB_OFFLINE="1"):
                nodes = [
                    cluster.add_node(include_dashboard=False, ray_client_server_port=client_port),
                    cluster.add_node(),
                ]
            raylets = [psutil.Process(node.all_processes["raylet"][0].process.pid) for node in nodes]
            yield TwoNodes(cluster.address, f"ray://127.0.0.1:{client_port}", raylets)
        finally:
            cluster.shutdown()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
