"""A real server in a child process, for tests, drills and demos."""

import os
import re
import secrets
import signal
import subprocess
import sys
from pathlib import Path
from typing import Self

from lost_cities.sdk.connection import connect
from lost_cities.v1.identities_pb2 import IdentityRef
from lost_cities.v1.identities_pb2_grpc import IdentitiesStub
from lost_cities_engine import InputError


class LocalServer:
    """On free loopback ports, with its data in `folder`. Settings go by their field names."""

    def __init__(self, folder: Path, **settings: object) -> None:
        self.folder, self.log = folder, folder / "server.log"
        self.address = self.web_address = "127.0.0.1:0"
        self.operator_token = str(settings.pop("operator_token", secrets.token_urlsafe()))
        self._settings = settings
        self._process: subprocess.Popen[str] | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def pid(self) -> int:
        assert self._process is not None, "the server is not running"
        return self._process.pid

    def start(self) -> None:
        """Returns once it is serving. After `stop` or `kill`, it comes back on the same ports."""
        self.folder.mkdir(parents=True, exist_ok=True)
        settings = {
            "listen": self.address.removeprefix("https://"),
            "web": self.web_address,
            "data_dir": self.folder,
            "operator_token": self.operator_token,
        } | self._settings
        env = {k: v for k, v in os.environ.items() if not k.startswith("LOST_CITIES_")}
        env |= {f"LOST_CITIES_{name.upper()}": str(value) for name, value in settings.items()}
        with self.log.open("a") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "lost_cities", "serve"],
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        assert self._process.stdout is not None
        ready = re.match(
            r"Serving gRPC on (\S+)(?: and .*//(\S+))?", self._process.stdout.readline()
        )
        if ready is None:
            self.kill()
            raise InputError(f"the server did not start: {self.log.read_text()[-500:].strip()}")
        self.address, self.web_address = ready[1], ready[2] or self.web_address

    def stop(self) -> int | None:
        """Shut down gracefully, and return the exit code."""
        return self._end(signal.SIGTERM)

    def kill(self) -> None:
        self._end(signal.SIGKILL)

    def issue(self, name: str) -> str:
        """The token of a new identity."""
        with connect(self.address, self.operator_token) as channel:
            return IdentitiesStub(channel).IssueToken(IdentityRef(name=name)).token

    def _end(self, how: signal.Signals) -> int | None:
        process, self._process = self._process, None
        if process is None:
            return None
        with process:
            process.send_signal(how)
            process.send_signal(signal.SIGCONT)  # in case a drill left it frozen
            try:
                return process.wait(30)
            finally:
                process.kill()
