"""Keeps a replica of a Ray on loopback from listening anywhere else."""

from functools import partial
from ipaddress import ip_address
from typing import Any

import ray
from ray.serve._private import replica

_bind = replica.add_port_to_grpc_server


def stay_on_loopback() -> None:
    """For a constructor. Serve then opens a port for other replicas, else on every address."""
    if (own := ip_address(ray.util.get_node_ip_address())).is_loopback:
        host = f"[{own}]" if own.version == 6 else str(own)
        replica.add_port_to_grpc_server = partial(_bound, host)


def _bound(host: str, server: Any, address: str) -> int:
    return _bind(server, address.replace("[::]", host))
