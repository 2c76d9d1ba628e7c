"""One child process that answers a line with a line."""

import os
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress

from lost_cities_engine.arena.faults import BotError
from lost_cities_engine.game.result import Reason

MAX_LINE_BYTES = 1 << 20
MAX_SILENT_SECONDS = 600
_KEPT_STDERR_BYTES = 1_000
_POLL_MILLISECONDS = 100  # short, since a thread can only be interrupted between polls
_CHUNK = 1 << 16


class Child:
    """It runs in a process group of its own, so that `kill` reaches whatever it starts too."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str] | None) -> None:
        pipe = subprocess.PIPE
        try:
            self._process = subprocess.Popen(
                command,
                bufsize=0,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                env=environment,
                start_new_session=True,
            )
        except OSError as error:
            raise BotError(f"could not be started: {error.strerror}") from None
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self._stdin, self._stdout = self._process.stdin, self._process.stdout
        os.set_blocking(self._stdin.fileno(), False)
        self._poll = select.poll()
        self._poll.register(self._stdout, select.POLLIN)
        self._stderr_tail = b""
        self._stderr_reader = threading.Thread(target=self._relay_stderr, daemon=True)
        self._stderr_reader.start()
        self._asking = threading.Lock()

    def ask(self, question: bytes) -> bytes:
        with self._asking:
            if self._stdin.closed:
                raise BotError("has been closed")
            with suppress(BrokenPipeError):  # reading will tell how it ended
                # A position is far smaller than a pipe, unless the earlier ones are still in it.
                if self._stdin.write(question) != len(question):
                    raise BotError("does not read its stdin")
            return self._read_line()

    def last_words(self) -> str:
        """Kill it, and give the end of its stderr as the end of a message."""
        self.kill()
        self._stderr_reader.join(1)
        text = self._stderr_tail.decode(errors="replace").strip()
        return f"; its stderr ended:\n{text}" if text else ""

    def kill(self) -> None:
        self._end_group()
        with self._asking:
            self._stdin.close()
            self._stdout.close()

    def _end_group(self) -> int:
        # Only until the child is reaped is the group's id sure to be ours.
        if self._process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        return self._process.wait()

    def _read_line(self) -> bytes:
        line, silent_polls = b"", 0
        while b"\n" not in line:
            if self._poll.poll(_POLL_MILLISECONDS):
                chunk = self._stdout.read(_CHUNK)
                if not chunk:
                    raise BotError(self._ending())
                line = (line + chunk).lstrip()
                if len(line) > MAX_LINE_BYTES:
                    raise BotError("printed a line of over 1 MB", Reason.ILLEGAL_MOVES)
            elif self._process.returncode is not None:
                raise BotError("has been closed")
            elif (silent_polls := silent_polls + 1) * _POLL_MILLISECONDS > MAX_SILENT_SECONDS * 1e3:
                raise BotError.late(MAX_SILENT_SECONDS)
        return line

    def _ending(self) -> str:
        self._stderr_reader.join(1)  # lets it finish exiting, without reaping it
        code = self._end_group()
        if code >= 0:
            return f"exited with code {code} before answering"
        return f"closed its stdout or was killed ({signal.strsignal(-code)})"

    def _relay_stderr(self) -> None:
        assert self._process.stderr
        with self._process.stderr as stderr:
            while chunk := stderr.read(_CHUNK):
                self._stderr_tail = (self._stderr_tail + chunk)[-_KEPT_STDERR_BYTES:]
                with suppress(OSError, ValueError):
                    sys.stderr.write(chunk.decode(errors="replace"))
