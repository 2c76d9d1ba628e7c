"""The bot under test as a process, which finds its server and token in the environment."""

import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from lost_cities_engine import InputError

_SECONDS_TO_STOP = 3
_KEPT_STDERR = 600


class Entrant:
    def __init__(self, command: Sequence[str], address: str, token: str, log: Path) -> None:
        self._log = log
        environment = os.environ | {"LOST_CITIES_SERVER": address, "LOST_CITIES_TOKEN": token}
        try:
            with log.open("wb") as stderr:
                self._process = subprocess.Popen(
                    command,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=stderr,
                    start_new_session=True,  # so that `close` reaches whatever it starts
                )
        except OSError as error:
            raise InputError(f"cannot run {command[0]!r}: {error.strerror}") from None

    @property
    def exit_code(self) -> int | None:
        return self._process.poll()

    def last_words(self) -> str:
        """The end of its stderr, as the end of a message."""
        text = self._log.read_bytes()[-_KEPT_STDERR:].decode(errors="replace").strip()
        return f"; its stderr ended:\n{text}" if text else ""

    def close(self) -> None:
        for how in (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, how)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_SECONDS_TO_STOP)
