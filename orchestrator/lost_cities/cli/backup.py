"""`lost-cities backup`."""

from pathlib import Path

import click

from lost_cities.cli.output import say
from lost_cities.settings import Settings
from lost_cities.store.backups import back_up
from lost_cities.store.own_redis import own_redis_url


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--data-dir", type=Path, metavar="DIR", help="Of a running server.")
@click.option("--redis-url", metavar="URL", help="For a server that was given its Redis.")
def command(file: Path, **flags: object) -> None:
    """Save a snapshot of everything, while play goes on.

    The file holds the deals of live games: keep it as you would the operator's token.
    """
    settings = Settings.load(**flags)
    given = settings.redis_url
    back_up(given.get_secret_value() if given else own_redis_url(settings.data_dir), file)
    say(f"Wrote {file} ({file.stat().st_size:,} bytes).")
