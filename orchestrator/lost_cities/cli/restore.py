"""`lost-cities restore`."""

from pathlib import Path

import click

from lost_cities.cli.output import say
from lost_cities.settings import Settings
from lost_cities.store.backups import restore


@click.command("restore")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--data-dir", type=Path, metavar="DIR", help="A folder that holds no games yet.")
def command(file: Path, data_dir: Path | None) -> None:
    """Check a backup, and put it in a data folder for `serve`. Nothing is overwritten."""
    folder = Settings.load(data_dir=data_dir).data_dir
    restore(file, folder)
    say(f"Restored {file} into {folder}.")
