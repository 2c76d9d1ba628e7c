"""The processes of a data-parallel run. Each plays its own games, and they add up gradients."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import resource_tracker
from tempfile import TemporaryDirectory
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from lost_cities_engine.game.errors import InputError
from lost_cities_engine.processes import end_with_parent


class Team:
    """Every rank must make the same calls in the same order. `Team()` works alone."""

    def __init__(self, rank: int = 0, size: int = 1, device: str = "cpu") -> None:
        self.rank, self.size, self.device = rank, size, torch.device(device)
        self.leads = rank == 0

    def add_up(self, tensor: Tensor) -> Tensor:
        if self.size > 1:
            try:
                dist.all_reduce(tensor)
            except RuntimeError as error:
                raise ConnectionError("a worker has gone; the same command resumes") from error
        return tensor

    def totals(self, *numbers: float) -> list[float]:
        return self.add_up(torch.tensor(numbers, dtype=torch.float64, device=self.device)).tolist()

    def share(self, data: bytes) -> bytes:
        """The leader's bytes, so that only the leader's machine needs the files."""
        size = int(self.totals(len(data) if self.leads else 0)[0])
        if self.size == 1 or size == 0:
            return data[:size]
        buffer = bytearray(data if self.leads else size)
        tensor = torch.frombuffer(buffer, dtype=torch.uint8).to(self.device)
        dist.broadcast(tensor, 0)
        return tensor.numpy(force=True).tobytes()


def will_lead() -> bool:
    return not dist.is_torchelastic_launched() or os.environ["RANK"] == "0"


@contextmanager
def assemble(workers: int, device: str, follow: Callable[[Team], object]) -> Iterator[Team]:
    """Join torchrun's ranks, or else start `workers - 1` processes that each call `follow`."""
    with ExitStack() as cleanup:
        if dist.is_torchelastic_launched():
            if workers > 1:
                raise InputError("torchrun sets the number of workers; leave out --workers")
            rank, size, local = (int(os.environ[n]) for n in ("RANK", "WORLD_SIZE", "LOCAL_RANK"))
            yield cleanup.enter_context(_joined(rank, size, _device(device, local), "env://"))
            return
        devices = [_device(device, rank) for rank in range(workers)]
        address = ""
        if workers > 1:
            # Not Path.as_uri: torch takes the path as it stands, and undoes no %20.
            address = f"file://{cleanup.enter_context(TemporaryDirectory())}/store"
            os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
        for rank in range(1, workers):
            process = multiprocessing.get_context("spawn").Process(
                target=_follow, args=(follow, rank, workers, devices[rank], address), daemon=True
            )
            # A follower inherits this mask for life, so signals to the group are the leader's.
            resource_tracker.ensure_running()  # now, since starting it would clear the mask
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
            process.start()
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            cleanup.callback(process.join)
            cleanup.callback(process.kill)
        yield cleanup.enter_context(_joined(0, workers, devices[0], address))


def _device(kind: str, local_rank: int) -> str:
    if kind == "cpu":
        return kind
    if local_rank >= (found := torch.cuda.device_count()):
        raise InputError(f"each worker needs a CUDA device, and torch finds {found}")
    return f"cuda:{local_rank}"


@contextmanager
def _joined(rank: int, size: int, device: str, address: str) -> Iterator[Team]:
    torch.set_num_threads(1)  # the matrices are small: a worker a core is far faster
    torch.set_flush_denormal(True)
    if device != "cpu":
        torch.cuda.set_device(device)
    if size > 1:
        backend = "gloo" if device == "cpu" else "nccl"
        dist.init_process_group(backend, address, rank=rank, world_size=size)
    try:
        yield Team(rank, size, device)
    finally:
        torch.set_flush_denormal(False)
        if size > 1:
            dist.destroy_process_group()


def _follow(follow: Callable[[Team], object], *place: Any) -> None:
    end_with_parent()
    # The leader meets these errors too, and reports them.
    with suppress(ConnectionError, InputError), _joined(*place) as team:
        follow(team)
