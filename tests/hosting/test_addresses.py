import socket
import tomllib
from types import SimpleNamespace

import psutil
import pytest
import streamlit as st

from tests.harness import ROOT
from viz_core.ui import network
from viz_core.ui.host_link import private_link

NOT_THE_CLASSROOM = {
    "lo": "127.0.0.1/255.0.0.0",
    "docker0": "172.17.0.1/255.255.0.0",
    "br-5f2c": "172.18.0.1/255.255.0.0",
    "tun0": "10.8.0.2/255.255.255.0",
    "utun3": "10.9.0.2/255.255.255.0",
    "vEthernet (WSL)": "172.20.0.1/255.255.240.0",
    "VMware Network Adapter VMnet8": "192.168.80.1/255.255.255.0",
    "campus": "10.10.0.2/255.255.255.255",
    "no lease": "169.254.3.4/255.255.0.0",
    "unplugged": "192.0.2.8/255.255.255.0",
}
HERE = "http://localhost:8501/gae?step=3"


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """A laptop that serves a class over Wi-Fi, with every other kind of adapter listed first."""
    cards = NOT_THE_CLASSROOM | {"wlan0": "192.0.2.7/255.255.255.0"}
    options = {"server.address": "0.0.0.0", "server.port": 8501, "server.baseUrlPath": ""}

    def addresses(name):
        address, netmask = cards[name].split("/")
        return [SimpleNamespace(family=socket.AF_INET, address=address, netmask=netmask)]

    states = {name: SimpleNamespace(isup=name != "unplugged") for name in cards}
    monkeypatch.setattr(st, "get_option", options.get)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: states)
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: {name: addresses(name) for name in cards})
    monkeypatch.setattr(network, "CONTAINER_MARKS", [tmp_path / "mark"])
    return SimpleNamespace(cards=cards, options=options, container_mark=tmp_path / "mark")


@pytest.mark.parametrize(
    "url", ["https://example.edu/lens/gae", "http://10.8.0.2:8501/", "http://[2001:db8::1]:80/gae"]
)
def test_the_address_that_the_browser_used_is_kept(machine, url):
    assert network.shared_address(url) == (url, False)


@pytest.mark.parametrize("host", ["localhost", "a.localhost", "127.0.1.1", "[::1]", "0.0.0.0"])
def test_loopback_gives_way_to_the_classrooms_network(machine, capsys, host):
    shared = network.shared_address(f"http://{host}:8501/gae?step=3")
    assert shared == ("http://192.0.2.7:8501/gae?step=3", False)
    network.announce()
    joining, _, *private = (line.strip() for line in capsys.readouterr().out.splitlines())
    assert joining == "The class can join at http://192.0.2.7:8501/"
    assert private == [private_link(f"http://{each}:8501") for each in ("192.0.2.7", "127.0.0.1")]


def test_an_app_that_is_closed_to_the_network_offers_no_address(machine, capsys):
    machine.options["server.address"] = "127.0.0.1"
    assert network.shared_address(HERE) == (HERE, True)
    network.announce()
    _, private = capsys.readouterr().out.splitlines()
    assert private.strip() == private_link("http://127.0.0.1:8501")


@pytest.mark.parametrize("where", ["in a container", "off the network"])
def test_no_address_is_offered_that_the_class_cannot_reach(machine, capsys, where):
    if where == "in a container":
        machine.container_mark.touch()
    else:
        del machine.cards["wlan0"]
    assert network.shared_address(HERE) == (HERE, True)
    network.announce()
    assert "cannot be seen from here" in capsys.readouterr().out


@pytest.mark.parametrize("url", ["http://localhost:9000/gae", "https://localhost/gae", ""])
def test_a_tunnels_address_is_not_rewritten(machine, url):
    assert network.shared_address(url) == (url, True)


def test_the_start_up_message_needs_no_outside_lookup():
    config = tomllib.loads((ROOT / ".streamlit/config.toml").read_text(encoding="utf-8"))
    assert config["browser"] == {"gatherUsageStats": False, "serverAddress": "127.0.0.1"}
