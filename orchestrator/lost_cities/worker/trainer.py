"""`lost-cities train` as a child process that cannot outlive us."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import msgspec

from lost_cities.store.jobs import Terms
from lost_cities_engine.deep_cfr.report import Report

# The shell's stdin is a pipe from us. However we end, that closes, and then the trainer is killed,
# its folder ($0) deleted, and the rest of its group killed too.
_TETHER = """
exec 3<&0
{ read -r _ <&3; kill -KILL $$; rm -rf -- "$0"; kill -KILL 0; } &
exec "$@" </dev/null 3<&-
"""
_PIECE_BYTES = 2**20
_decode_report = msgspec.json.Decoder(Report).decode


class Trainer:
    """Write any `start` and `checkpoint`, then `launch`. It takes `folder` for its own."""

    def __init__(self, terms: Terms, folder: Path) -> None:
        self._terms, self._folder = terms, folder
        self.start, self.policy = folder / "start.safetensors", folder / "policy.safetensors"
        self.checkpoint = folder / "checkpoint.safetensors"
        self._reports, self._errors = folder / "stdout", folder / "stderr"
        self._reports_read = self._checkpoint_taken = 0
        self._process: subprocess.Popen[bytes] | None = None

    def launch(self) -> None:
        self._checkpoint_taken = self._checkpoint_stamp()
        with self._reports.open("wb") as stdout, self._errors.open("wb") as stderr:
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", _TETHER, self._folder, *self._command()],
                stdin=subprocess.PIPE,
                stdout=stdout,
                stderr=stderr,
                process_group=0,  # not a session, which Linux would give its own share of the CPU
            )

    @property
    def exit_code(self) -> int | None:
        assert self._process is not None
        return self._process.poll()

    def interrupt(self) -> None:
        """Ask it to save a checkpoint and exit."""
        assert self._process is not None
        self._process.terminate()

    def close(self) -> None:
        if self._process and self._process.stdin:
            self._process.stdin.close()
            self._process.kill()
            self._process.wait()

    def new_reports(self) -> list[Report]:
        with self._reports.open("rb") as file:
            file.seek(self._reports_read)
            lines = [line for line in file if line.endswith(b"\n")]
        self._reports_read += sum(map(len, lines))
        return [_decode_report(line) for line in lines if line.startswith(b"{")]

    def has_new_checkpoint(self) -> bool:
        return self._checkpoint_stamp() not in (0, self._checkpoint_taken)

    def checkpoint_pieces(self) -> Iterator[bytes]:
        """It counts as new until it has been read to the end."""
        stamp = self._checkpoint_stamp()
        try:
            with self.checkpoint.open("rb") as file:  # a later one replaces it, and is not mixed in
                yield from iter(lambda: file.read(_PIECE_BYTES), b"")
        except FileNotFoundError:  # the run has just finished
            return
        self._checkpoint_taken = stamp

    def errors(self) -> str:
        return self._errors.read_text(errors="replace").strip()

    def _checkpoint_stamp(self) -> int:
        try:
            return self.checkpoint.stat().st_mtime_ns
        except FileNotFoundError:
            return 0

    def _command(self) -> list[str]:
        terms = self._terms
        options = {
            "minutes": terms.minutes,
            "iterations": terms.iterations,
            "workers": terms.workers,
            "seed": terms.seed,
            "from": self.start if terms.start else None,
            "out": self.policy,
            "run-dir": self._folder,
        }
        words = [f"--{name}={value}" for name, value in options.items() if value is not None]
        words += [f"--rules={rules.name}" for rules in terms.rules]
        return [sys.executable, "-P", "-m", "lost_cities", "train", "--json", *words]
