"""`lost-cities serve`."""

import shlex
from pathlib import Path

import click
import uvloop
from threadpoolctl import threadpool_limits

from lost_cities.logs import configure_logs
from lost_cities.server import Serving, serve
from lost_cities.settings import Settings


@click.command("serve")
@click.option("--listen", metavar="HOST:PORT", help="For gRPC.  [default: 127.0.0.1:50051]")
@click.option("--web", metavar="HOST:PORT", help="For the web page.  [default: 127.0.0.1:8080]")
@click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="For its own Redis and the operator's token.  [default: ~/.local/share/lost-cities]",
)
@click.option("--redis-url", metavar="URL", help="Use this Redis rather than starting one.")
def command(**flags: object) -> None:
    """Run the referee until it is interrupted.

    Port 0 picks a free one. Each option is also a variable, such as LOST_CITIES_DATA_DIR;
    docs/operations.md lists the other settings.
    """
    settings = Settings.load(**flags)
    configure_logs(settings.log_level)
    import numpy  # noqa: F401 - its BLAS must be loaded before it can be limited

    threadpool_limits(1)  # built-ins get one thread, so that they cannot crowd out the referee
    uvloop.run(serve(settings, _announce))


def _announce(serving: Serving) -> None:
    lines = [f"Serving gRPC on {serving.address} and the web page on {serving.page}"]
    if serving.token_file:
        path = shlex.quote(str(serving.token_file))
        lines.append(f"To act as the operator: export LOST_CITIES_TOKEN=$(cat {path})")
    click.echo("\n".join(lines))
