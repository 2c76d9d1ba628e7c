"""`lost-cities token`."""

import click
from google.protobuf.empty_pb2 import Empty

from lost_cities.cli.messages import plain
from lost_cities.cli.output import json_option, print_json, print_table, say, warn
from lost_cities.cli.remote import server_options
from lost_cities.sdk.connection import connect
from lost_cities.v1 import identities_pb2 as pb
from lost_cities.v1.identities_pb2_grpc import IdentitiesStub


@click.group("token")
def command() -> None:
    """Issue, rotate and revoke identities' tokens. All need the operator's token."""


@command.command()
@click.argument("name")
@server_options
@json_option
def issue(name: str, server: str, token: str | None, as_json: bool) -> None:
    """Make an identity, and print its token."""
    with connect(server, token) as channel:
        _show(IdentitiesStub(channel).IssueToken(pb.IdentityRef(name=name)), as_json)


@command.command()
@click.argument("name")
@server_options
@json_option
def rotate(name: str, server: str, token: str | None, as_json: bool) -> None:
    """Replace an identity's token, and print the new one."""
    with connect(server, token) as channel:
        _show(IdentitiesStub(channel).RotateToken(pb.IdentityRef(name=name)), as_json)


@command.command()
@click.argument("name")
@server_options
@json_option
def revoke(name: str, server: str, token: str | None, as_json: bool) -> None:
    """Stop a token from working, and disconnect its bot. The identity's games are kept."""
    with connect(server, token) as channel:
        IdentitiesStub(channel).RevokeToken(pb.IdentityRef(name=name))
    if as_json:
        print_json({"name": name, "revoked": True})
    else:
        say(f"Revoked the token of {name}.")


@command.command("list")
@server_options
@json_option
def list_identities(server: str, token: str | None, as_json: bool) -> None:
    """Show every identity, and who is online."""
    with connect(server, token) as channel:
        identities = IdentitiesStub(channel).ListIdentities(Empty()).identities
    if as_json:
        print_json({"identities": plain(identities)})
    elif not identities:
        say("No identities yet. Make one with `lost-cities token issue NAME`.")
    else:
        rows = [(i.name, _standing(i), i.version or None, i.max_games or None) for i in identities]
        print_table(("Name", "Status", "Version", "Games at once"), rows)


def _standing(identity: pb.Identity) -> str:
    return "revoked" if identity.revoked else "online" if identity.online else "offline"


def _show(issued: pb.IssuedToken, as_json: bool) -> None:
    if as_json:
        print_json(plain(issued))
    else:
        warn(f"The token of {issued.name}, shown only this once:")
        say(issued.token)
