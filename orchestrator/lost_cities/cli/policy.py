"""`lost-cities policy`."""

from pathlib import Path

import click
from google.protobuf.empty_pb2 import Empty

from lost_cities.cli.messages import plain, save_pieces
from lost_cities.cli.output import json_option, print_json, print_table, say
from lost_cities.cli.remote import server_options
from lost_cities.sdk.connection import connect, credentials
from lost_cities.v1 import training_pb2 as pb
from lost_cities.v1.training_pb2_grpc import PoliciesStub
from lost_cities.wire.pieces import pieces

_UPLOAD_SECONDS = 600


@click.group("policy")
def command() -> None:
    """Manage a server's trained built-in agents. All but `list` need the operator's token."""


@command.command()
@click.argument("name")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@server_options
@json_option
def add(name: str, file: Path, server: str, token: str | None, as_json: bool) -> None:
    """Make a policy file the next version of NAME, playable at once."""
    from lost_cities_engine.policy.file import PolicyFile

    data = PolicyFile.load(file).to_bytes()
    requests = [pb.AddPolicyRequest(name=name, data=piece) for piece in pieces(data)]
    with connect(server, token) as channel:
        upload = PoliciesStub(channel).AddPolicy
        _show(upload(iter(requests), _UPLOAD_SECONDS, credentials(token)), as_json)


@command.command("list")
@server_options
@json_option
def list_built_ins(server: str, token: str | None, as_json: bool) -> None:
    """Show every built-in agent, and every version of those that are trained."""
    with connect(server, token) as channel:
        listing = PoliciesStub(channel).ListBuiltIns(Empty())
    if as_json:
        return print_json(plain(listing))
    rows: list[tuple[object, ...]] = []
    for one in listing.built_ins:
        if not one.versions:
            rows.append((one.name, None, "any", None, None, None))
        rows += (
            (
                f"{one.name}@{version.version}",
                "current" if version.version == one.current else "retired" * version.retired,
                "; ".join(plain(version.rules)),
                version.origin,
                f"{version.added_at.ToDatetime():%Y-%m-%d %H:%M}",
                f"{version.games_trained:,}",
            )
            for version in one.versions
        )
    return print_table(("Name", "Status", "Rules", "Origin", "Added (UTC)", "Games trained"), rows)


@command.command()
@click.argument("name", metavar="NAME[@VERSION]")
@server_options
@json_option
def rollback(name: str, server: str, token: str | None, as_json: bool) -> None:
    """Make the previous version current, or the one named, even if it is retired."""
    with connect(server, token) as channel:
        _show(PoliciesStub(channel).RollBackPolicy(pb.PolicyRef(name=name)), as_json)


@command.command()
@click.argument("name", metavar="NAME[@VERSION]")
@server_options
@json_option
def retire(name: str, server: str, token: str | None, as_json: bool) -> None:
    """Keep a version, or all of them, out of anything new. What is under way goes on."""
    with connect(server, token) as channel:
        _show(PoliciesStub(channel).RetirePolicy(pb.PolicyRef(name=name)), as_json)


@command.command()
@click.argument("name", metavar="NAME[@VERSION]")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@server_options
def download(name: str, file: Path, server: str, token: str | None) -> None:
    """Save a version as a new policy file."""
    with connect(server, token) as channel:
        save_pieces(PoliciesStub(channel).DownloadPolicy(pb.PolicyRef(name=name)), file)


def _show(built_in: pb.BuiltIn, as_json: bool) -> None:
    if as_json:
        print_json(plain(built_in))
    elif built_in.current:
        say(f"{built_in.name} plays as {built_in.name}@{built_in.current}.")
    else:
        say(f"{built_in.name} has no current version.")
