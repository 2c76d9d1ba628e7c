"""A private Redis for a server that was given none."""

import asyncio
import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import IO

import structlog
from redis.exceptions import RedisError

from lost_cities.store.connection import connect
from lost_cities_engine import InputError

log = structlog.get_logger()

# The shell's stdin is a pipe from us. However we die, that closes, and the shell stops Redis.
_KEEPER = """
exec 3<&0
"$@" & redis=$!
{ read -r _ <&3; kill $redis; } & watcher=$!
wait $redis
kill $watcher 2>/dev/null
"""
_SETTINGS = {
    "port": "0",
    "unixsocketperm": "700",
    "appendonly": "yes",
    "appendfsync": "always",
    "maxmemory-policy": "noeviction",
    "save": "",
    "shutdown-on-sigterm": "force",
    "loglevel": "warning",
    "logfile": "redis.log",
}
_LOCK_WAIT_SECONDS = 3


def own_redis_url(data_dir: Path) -> str:
    """Where the Redis of that folder listens whenever it runs."""
    return f"unix://{_private_folder(data_dir)}/redis.sock"


def redis_program(kind: str) -> str:
    if program := shutil.which(f"redis-{kind}") or shutil.which(f"valkey-{kind}"):
        return program
    install = "brew install redis" if sys.platform == "darwin" else "apt install redis-server"
    raise InputError(f"no redis-{kind} or valkey-{kind} on PATH; run `{install}`")


@asynccontextmanager
async def own_redis(data_dir: Path) -> AsyncIterator[str]:
    """Run Redis on an existing folder, start it again if it dies, and yield its URL."""
    program = redis_program("server")
    with (data_dir / "redis.lock").open("w") as lock:
        await _lock_folder(lock, data_dir)
        child = _Child(program, data_dir, lock)
        try:
            await child.start()
            restarter = asyncio.create_task(child.keep_running())
            try:
                yield own_redis_url(data_dir)
            finally:
                restarter.cancel()
        finally:
            await child.stop()
            with suppress(OSError):
                _private_folder(data_dir).rmdir()


class _Child:
    def __init__(self, program: str, data_dir: Path, lock: IO[str]) -> None:
        self._program, self._data_dir, self._lock = program, data_dir, lock
        self._keeper: subprocess.Popen[bytes] | None = None

    async def start(self) -> None:
        url = own_redis_url(self._data_dir)
        self._keeper = self._spawn(url.removeprefix("unix://"))
        async with connect(url) as redis:
            while self._keeper.poll() is None:
                with suppress(RedisError):
                    await redis.exists("loaded")  # unlike PING, refused until the data is read
                    return
                await asyncio.sleep(0.01)
        raise InputError(f"Redis did not start; see {self._data_dir / 'redis.log'}")

    async def keep_running(self) -> None:
        while True:
            await asyncio.sleep(0.25)
            if self._keeper and self._keeper.poll() is not None:
                log.error("redis exited; starting it again")
                await self.stop()
                with suppress(InputError, OSError):  # the next round tries again
                    await self.start()

    async def stop(self) -> None:
        if self._keeper and self._keeper.stdin:
            self._keeper.stdin.close()
            await asyncio.to_thread(self._keeper.wait)

    def _spawn(self, socket: str) -> subprocess.Popen[bytes]:
        settings = _SETTINGS | {"unixsocket": socket}
        options = [part for name, value in settings.items() for part in (f"--{name}", value)]
        return subprocess.Popen(
            ["/bin/sh", "-c", _KEEPER, "redis-keeper", self._program, *options],
            cwd=self._data_dir,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=[self._lock.fileno()],  # the folder stays locked until Redis itself is gone
            start_new_session=True,  # Ctrl-C must reach us first, to finish our writes
            umask=0o077,
        )


async def _lock_folder(lock: IO[str], data_dir: Path) -> None:
    give_up = time.monotonic() + _LOCK_WAIT_SECONDS  # a killed server's Redis may be closing
    while time.monotonic() < give_up:
        with suppress(BlockingIOError):
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        await asyncio.sleep(0.02)
    raise InputError(f"another server is using {data_dir}; stop it, or pass another --data-dir")


def _private_folder(data_dir: Path) -> Path:
    # Not in the data folder, because a socket's path must be under 108 bytes.
    digest = hashlib.sha256(bytes(data_dir.resolve())).hexdigest()[:16]
    folder = Path(f"/tmp/lost-cities-{os.getuid()}-{digest}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise InputError(f"{folder} is open to other users; remove it")
    return folder
