"""`lost-cities health`."""

import click
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from lost_cities.cli.remote import server_options
from lost_cities.sdk.connection import connect


@click.command("health")
@server_options
def command(server: str, token: str | None) -> None:
    """Exit with 0 if the server is up and can write to Redis."""
    with connect(server, token) as channel:
        check = HealthStub(channel).Check  # type: ignore[attr-defined]
        status = check(HealthCheckRequest(), timeout=5).status
    if status != HealthCheckResponse.SERVING:
        raise click.ClickException(f"the server at {server} is stopping, or cannot write to Redis")
    click.echo("serving")
