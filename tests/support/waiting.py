"""Waiting until a condition holds, or until processes have ended."""

import asyncio
import time

import psutil

PATIENCE = 60  # seconds; only a failing test waits that long
TRAINING_SECONDS = 240  # a worker gives way to whatever else the machine is doing
_POLL_SECONDS = 0.02


def wait_until(condition, what="the condition holds", seconds=PATIENCE):
    """Poll a function until it gives something true, and return that."""
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up, f"gave up waiting until {what}"
        time.sleep(_POLL_SECONDS)
    return value


async def eventually(condition, seconds=PATIENCE):
    """The same for an async function."""
    give_up = time.monotonic() + seconds
    while not (value := await condition()):
        assert time.monotonic() < give_up, "the condition never held"
        await asyncio.sleep(_POLL_SECONDS)
    return value


def running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def have_ended(processes):
    return not any(running(process.pid) for process in processes)
