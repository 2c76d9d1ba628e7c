"""`lost-cities worker`."""

import asyncio
import os
from pathlib import Path

import click

from lost_cities.cli.train import check_train_extra
from lost_cities.logs import configure_logs
from lost_cities.settings import Settings
from lost_cities.worker.loop import NICENESS, is_alive_here, work
from lost_cities_engine import InputError


@click.command("worker")
@click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="The server's, to find its own Redis.  [default: ~/.local/share/lost-cities]",
)
@click.option("--redis-url", metavar="URL", help="The server's Redis, if it was given one.")
@click.option(
    "--lease",
    type=click.IntRange(1, 3600),
    default=30,
    metavar="SECONDS",
    help="After so long a silence, this worker counts as dead and another takes its job.",
)
@click.option("--check", is_flag=True, help="Only exit with 0 if a worker on this host is alive.")
def command(lease: int, check: bool, **flags: object) -> None:
    """Run training jobs, one at a time and at low priority, until interrupted.

    Ctrl-C or SIGTERM saves a checkpoint and hands the job back. LOST_CITIES_DATA_DIR and
    LOST_CITIES_REDIS_URL work as they do for `serve`.
    """
    settings = Settings.load(**flags)
    if check:
        if not asyncio.run(is_alive_here(settings)):
            raise InputError("no worker on this host is in touch with Redis")
        return
    check_train_extra()
    configure_logs(settings.log_level)
    os.nice(NICENESS)  # which the trainer and the gate's thread inherit
    asyncio.run(work(settings, lease))
