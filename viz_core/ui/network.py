"""Room for a class, and the address at which it can join, found without touching the network."""

import re
import socket
import sys
from ipaddress import IPv4Network, ip_address
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import psutil
import streamlit as st
from streamlit import net_util

from viz_core.ui.host_link import private_link

EVERYWHERE = ("0.0.0.0", "::")
OPEN_FILES = 10_240
"""The most that macOS grants a process."""
FILES_A_VISITOR = 11
"""Up to six connections for a page's files, two websockets, and three for Streamlit's event loop."""
CONTAINER_MARKS = (Path("/.dockerenv"), Path("/run/.containerenv"))
# What Linux, macOS and Windows call the adapters of containers, virtual machines and VPNs.
VIRTUAL = re.compile(
    r"^(br-|bridge\d|veth|virbr|lx[cd]br|incus|podman|cni|flannel|u?tun|tap|wg|ppp|ipsec|zt|feth)"
    r"|docker|vmnet|vbox|virtual|vpn|wireguard|tailscale|zerotier|hamachi",
    re.IGNORECASE,
)


class Address(NamedTuple):
    url: str
    local: bool
    """Whether it opens only on this machine."""


def stay_offline() -> None:
    """Streamlit asks an outside service for the server's address whenever a foreign origin knocks,
    and stalls every visitor while it waits. It has no setting against that."""
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]


def allow_a_class() -> None:
    """Each visitor holds several connections, and a process may begin with room for only 256."""
    if sys.platform == "win32":  # it has no such limit
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, OPEN_FILES)
    if soft != resource.RLIM_INFINITY and soft < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    if allowed < OPEN_FILES:
        print(
            f"  This system allows {allowed:,} open files, which is enough for about "
            f"{allowed // FILES_A_VISITOR} visitors who arrive together.",
            flush=True,
        )


def shared_address(url: str) -> Address:
    """The URL that the browser used, with this machine's classroom address in place of loopback."""
    parts = urlsplit(url)
    if not _is_loopback(parts.hostname or "localhost"):
        return Address(url, local=False)
    hosts, port = join_hosts(), st.get_option("server.port")
    # Another port means a tunnel or a proxy, so the browser may be on another network than we are.
    if not hosts or (parts.port or {"http": 80, "https": 443}.get(parts.scheme)) != port:
        return Address(url, local=True)
    return Address(parts._replace(netloc=f"{hosts[0]}:{port}").geturl(), local=False)


def join_hosts() -> list[str]:
    """This machine's addresses on real networks, if the app listens on them.

    A container knows only its own addresses, which nobody outside its host can reach.
    """
    if st.get_option("server.address") not in EVERYWHERE or _in_container():
        return []
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    return [
        each.address
        for name, addresses in psutil.net_if_addrs().items()
        if name in up and not VIRTUAL.search(name)
        for each in addresses
        if each.family == socket.AF_INET and _has_neighbours(each.address, each.netmask)
    ]


def announce() -> None:
    port, path = st.get_option("server.port"), str(st.get_option("server.baseUrlPath")).strip("/")
    hosts = join_hosts()
    for host in hosts:
        print(f"  The class can join at http://{host}:{port}/{path}", flush=True)
    if not hosts and st.get_option("server.address") in EVERYWHERE:
        print(
            "  The address for the class cannot be seen from here. Open the app by the name or "
            "address that the class will use, and Share will pass that on.",
            flush=True,
        )
    print("  Open this private link as the host, and your work goes ahead of the queue:")
    for host in [*hosts[:1], _own_host()]:
        print(f"    {private_link(f'http://{host}:{port}/{path}')}", flush=True)


def _own_host() -> str:
    """The name by which this machine's own browser reaches the app."""
    address = str(st.get_option("server.address") or "127.0.0.1")
    if address in EVERYWHERE:
        return "127.0.0.1"
    return f"[{address}]" if ":" in address else address


def _in_container() -> bool:
    return any(mark.exists() for mark in CONTAINER_MARKS)


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback or host in EVERYWHERE
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"


def _has_neighbours(address: str, netmask: str | None) -> bool:
    """A VPN's address is often alone in its network, whatever its adapter is called."""
    network = IPv4Network(f"{address}/{netmask or 32}", strict=False)
    return network.num_addresses > 2 and not (network.is_loopback or network.is_link_local)
