"""What a run keeps on disk: its checkpoint, its metrics and its learning curve."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, Self

import msgspec
import safetensors.torch
import torch
from filelock import FileLock, Timeout
from safetensors import SafetensorError
from torch import Tensor

from lost_cities_engine.deep_cfr.config import Config
from lost_cities_engine.deep_cfr.report import Report, draw_curve
from lost_cities_engine.game.errors import InputError
from lost_cities_engine.policy.file import write_atomically


class Standing(msgspec.Struct, kw_only=True):
    """How far a run has come."""

    config: Config
    start: str | None  # the digest of the policy that it started from
    progress: float = 0.0
    seconds: float = 0.0
    iterations: int = 0
    games: int = 0
    games_at_last_trial: int = 0
    best: bytes | None = None  # a policy file
    metrics_size: int = 0
    format_version: Literal[1] = 1


def pack(standing: Standing, tensors: dict[str, Tensor]) -> bytes:
    encoded = bytearray(msgspec.msgpack.encode(standing))
    return safetensors.torch.save(
        {**tensors, "standing": torch.frombuffer(encoded, dtype=torch.uint8)}
    )


def unpack(checkpoint: bytes) -> tuple[Standing, dict[str, Tensor]]:
    try:
        tensors = safetensors.torch.load(checkpoint)
        encoded = tensors.pop("standing").numpy().tobytes()
        return msgspec.msgpack.decode(encoded, type=Standing), tensors
    except (SafetensorError, KeyError, msgspec.DecodeError) as error:
        raise InputError(f"the checkpoint is corrupt or from another release: {error}") from None


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._checkpoint, self._metrics = path / "checkpoint.safetensors", path / "metrics.jsonl"

    @classmethod
    @contextmanager
    def claim(cls, path: Path) -> Iterator[Self]:
        path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(path / "lock").acquire(blocking=False)
        except Timeout:
            raise InputError(f"another run is using {path}") from None
        with lock:
            for draft in path.glob(".checkpoint.*"):  # left by a kill during a write
                draft.unlink()
            yield cls(path)

    def resume(self, config: Config, start: str | None) -> bytes:
        """The checkpoint, or nothing for a new run. Metrics from after it are dropped."""
        checkpoint, kept = b"", 0
        if self._checkpoint.exists():
            checkpoint = self._checkpoint.read_bytes()
            try:
                standing, _ = unpack(checkpoint)
            except InputError as error:
                raise InputError(f"{self._checkpoint}: {error}") from None
            fields = Config.__struct_fields__
            changed = [f for f in fields if getattr(config, f) != getattr(standing.config, f)]
            if changed := changed + ["starting policy"] * (start != standing.start):
                raise InputError(
                    f"{self.path} holds an unfinished run with another {', '.join(changed)}; "
                    "repeat that run's settings to resume it, or delete the folder"
                )
            kept = standing.metrics_size
        with self._metrics.open("ab") as metrics:
            metrics.truncate(min(kept, metrics.tell()))
        return checkpoint

    def log(self, report: Report) -> None:
        with self._metrics.open("ab") as metrics:
            metrics.write(msgspec.json.encode(report) + b"\n")

    def save(self, standing: Standing, tensors: dict[str, Tensor]) -> None:
        standing.metrics_size = self._metrics.stat().st_size
        write_atomically(self._checkpoint, pack(standing, tensors))

    def finish(self) -> None:
        """Leave the metrics and the curve. The next run here starts afresh."""
        reports = msgspec.json.Decoder(Report).decode_lines(self._metrics.read_bytes())
        draw_curve(reports, self.path / "curve.png")
        self._checkpoint.unlink(missing_ok=True)
