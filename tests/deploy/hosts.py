"""Stand-ins for containers: processes that each have a loopback address, and a name server."""

import itertools
import os
import random
import re
import shutil
import signal
import socket
import socketserver
import struct
import subprocess
import sys
import threading
from collections import defaultdict
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import psutil

from tests.support.waiting import PATIENCE, TRAINING_SECONDS

ROOT = Path(__file__).parents[2]
GRPC, WEB, REDIS, PROXY_HEALTH = 50051, 8080, 6379, 8404
_DOCKER_DNS = "127.0.0.11:53"
_PATH = f"{Path(sys.executable).parent}:{os.environ['PATH']}:/usr/sbin"
# Other systems have only the one loopback address.
UNFIT = not (sys.platform == "linux" and shutil.which("haproxy", path=_PATH))
NEEDS = "this needs Linux and haproxy, which `make test` installs"


def streams_by_server(proxy, backend="grpc"):
    """The open calls on each server that is up. Empty while the proxy is unsure about any."""
    url = f"http://{proxy.address(PROXY_HEALTH)}/stats;csv"
    try:
        rows = [line.split(",") for line in httpx.get(url, trust_env=False).text.splitlines()]
    except httpx.ConnectError:
        return []
    ours = [row for row in rows if row[0] == backend and row[1].startswith("referee")]
    if any(row[17].startswith("UP ") for row in ours):  # as in "UP 1/3"; it still gets calls
        return []
    return sorted(int(row[4]) for row in ours if row[17] == "UP")


class Host:
    """One program, which can be started again after any end."""

    def __init__(self, network, name):
        self.name, self.ip = name, network.new_ip()
        self.folder = network.folder / name
        self.folder.mkdir(parents=True)
        self.log = network.folder / f"{name}.log"
        self.command, self.environment, self.process = [], {}, None
        self._network = network

    def address(self, port):
        return f"{self.ip}:{self._network.ports[port]}"

    def localize(self, text):
        """A container's own addresses, names and ports, as they are here."""
        changes = {str(port): str(here) for port, here in self._network.ports.items()}
        changes |= {"0.0.0.0": self.ip, "127.0.0.1": self.ip, _DOCKER_DNS: self._network.dns}
        for name, ips in self._network.names.items():
            changes |= {f"{mark}{name}:": f"{mark}{ips[0]}:" for mark in "@/"}  # in a URL
        words = "|".join(map(re.escape, changes))
        return re.sub(rf"(?:(?=[@/])|\b)(?:{words})\b", lambda found: changes[found[0]], text)

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, **self._inside())

    def run(self, *command):
        """As `docker compose exec` would."""
        return subprocess.run(
            command, capture_output=True, text=True, timeout=TRAINING_SECONDS, **self._inside()
        )

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    def signal(self, number):
        """To all that it has started too, as in a container."""
        if self.running:
            first = psutil.Process(self.process.pid)
            for process in (first, *first.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    process.send_signal(number)

    def kill(self):
        self.signal(signal.SIGKILL)
        if self.process:
            self.process.wait()

    def stop(self):
        self.process.terminate()
        return self.process.wait(PATIENCE)

    def _inside(self):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("LOST_CITIES_")}
        own = {"PATH": _PATH, "HOME": str(self.folder), "TMPDIR": str(self.folder), "no_proxy": "*"}
        environment = inherited | own | self.environment
        return {"env": environment, "cwd": self.folder, "stdin": subprocess.DEVNULL}


class Network(ExitStack):
    """Every host is killed when the block ends."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.names = folder, defaultdict(list)
        chance = random.SystemRandom()  # so that runs side by side do not meet
        self.subnet = f"127.{chance.randrange(1, 255)}.{chance.randrange(256)}"
        self._numbers = itertools.count(1)
        with ExitStack() as probes:
            self.ports = {
                port: probes.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
                for port in (GRPC, WEB, REDIS, PROXY_HEALTH)
            }
        dns = self.enter_context(socketserver.UDPServer(("127.0.0.1", 0), self._answer))
        threading.Thread(target=dns.serve_forever, args=(0.1,), daemon=True).start()
        self.callback(dns.shutdown)
        self.dns = f"127.0.0.1:{dns.server_address[1]}"

    def new_ip(self):
        return f"{self.subnet}.{next(self._numbers)}"

    def host(self, name, *aliases):
        host = Host(self, name)
        for alias in (name, *aliases):
            self.names[alias].append(host.ip)
        self.callback(host.kill)
        return host

    def _answer(self, request, client, _):
        """The A records of a one-word name (RFC 1035)."""
        query, link = request
        end = query.index(0, 12) + 5
        name, wants_ipv4 = query[13 : end - 5].decode(), query[end - 3] == 1
        ips = self.names.get(name, []) if wants_ipv4 else []
        head = query[:2] + struct.pack(">5H", 0x8180, 1, len(ips), 0, 0)
        records = [struct.pack(">3HIH", 0xC00C, 1, 1, 600, 4) + socket.inet_aton(ip) for ip in ips]
        link.sendto(b"".join([head, query[12:end], *records]), client)
