"""Runs `amends bench run ARGUMENT...` on two Ray nodes, and kills one of them midway.

Ray probes outside addresses, so start this with `isolated`, where there is only loopback.
"""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from benches import command

_SET_FLAGS, _UP = 0x8914, 0x49


def isolated(*arguments, episodes, vanishing=""):
    """The run's JSON and messages. The folder `vanishing` is removed once the run has begun."""
    unshare = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    line = [*unshare, sys.executable, __file__, str(episodes), str(vanishing), *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, timeout=3000)


def main(episodes, vanishing, *arguments):
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SET_FLAGS, struct.pack("16sH14x", b"lo", _UP))
    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as short:
        os.environ |= {"RAY_TMPDIR": short, "RAY_USAGE_STATS_ENABLED": "0"}
        from ray.cluster_utils import Cluster

        node = {"num_cpus": 1, "object_store_memory": 10**8}
        cluster = Cluster(initialize_head=True, head_node_args={**node, "include_dashboard": False})
        try:
            doomed = cluster.add_node(**node)
            environment = {**os.environ, "RAY_ADDRESS": cluster.address}
            line = command("run", *arguments, "--executor", "ray", "--json")
            with subprocess.Popen(line, stderr=subprocess.PIPE, text=True, env=environment) as run:
                for said in run.stderr:
                    print(said, end="", file=sys.stderr)
                    if said.startswith("Episodes for") and vanishing:
                        shutil.rmtree(Path(vanishing))
                    if said.startswith(f"[{int(episodes) // 3}/"):
                        cluster.remove_node(doomed, allow_graceful=False)
                        print("A node was killed.", file=sys.stderr)
        finally:
            cluster.shutdown()
    return run.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
