"""A backup is one Redis snapshot (RDB), so it shows every game at the same instant."""

import asyncio
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from redis.connection import parse_url

from lost_cities.store import keys
from lost_cities.store.connection import check_fitness, connect
from lost_cities.store.own_redis import own_redis, redis_program
from lost_cities_engine import InputError

_DATA = "appendonlydir"


def back_up(url: str, file: Path) -> None:
    """Write the file whole or not at all, readable by its owner only."""
    connect(url)  # refuses a bad URL by name
    parts = parse_url(url)  # type: ignore[no-untyped-call]
    flags = {"path": "-s", "host": "-h", "port": "-p", "username": "--user"}
    command = [redis_program("cli"), *(["--tls"] if url.startswith("rediss:") else [])]
    command += [word for name in flags if name in parts for word in (flags[name], str(parts[name]))]
    password = {"REDISCLI_AUTH": parts["password"]} if "password" in parts else {}
    with tempfile.TemporaryDirectory(dir=file.absolute().parent) as scratch:
        partial = Path(scratch, "snapshot")
        done = subprocess.run(
            [*command, "--rdb", partial], env=os.environ | password, capture_output=True, text=True
        )
        if done.returncode:
            cause = done.stderr.strip().rpartition("\n")[2]
            raise InputError(f"no snapshot from Redis; is it running? ({cause})")
        partial.chmod(0o600)
        partial.replace(file)


def restore(file: Path, data_dir: Path) -> None:
    """Make a folder that holds no games into one that holds the backup's."""
    redis_program("server")  # so that its absence is not blamed on the file
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    if (data_dir / _DATA).exists():
        raise InputError(f"{data_dir} already holds data; restore into a new folder")
    with tempfile.TemporaryDirectory(dir=data_dir) as scratch:
        # Redis takes a lone appendonly.aof that begins with a snapshot as its starting point.
        shutil.copyfile(file, Path(scratch, "appendonly.aof"))
        asyncio.run(_check(file, Path(scratch)))
        Path(scratch, _DATA).rename(data_dir / _DATA)


async def _check(file: Path, folder: Path) -> None:
    started = False
    try:
        async with own_redis(folder) as url, connect(url) as redis:
            started = bool(await redis.exists(keys.FORMAT))
            await check_fitness(redis)
    except InputError:
        if started:
            raise
    if not started:
        raise InputError(f"{file} is not a whole backup of an arena that this Redis can read")
