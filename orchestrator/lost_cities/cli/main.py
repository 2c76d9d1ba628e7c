"""The root command. Subcommands load when called, so that `--help` and local play start fast."""

from importlib import import_module
from typing import Any

import click

from lost_cities_engine import InputError

# Each lives in the module of its name, as `command`.
COMMANDS = {
    "serve": "Run the referee, with its own Redis unless given one.",
    "match": "Play games between two bots, here or on a server.",
    "compare": "Play until one bot is shown to be better.",
    "bot": "Write, check and connect a bot.",
    "token": "Issue, rotate and revoke identities' tokens.",
    "tournament": "Run tournaments from a file.",
    "ladder": "Run and read the standing ladder.",
    "records": "Download the records of a server's games.",
    "replay": "Step through a recorded game.",
    "verify": "Check a record's deal and score, offline.",
    "analyze": "Separate luck from decisions in a recorded game.",
    "train": "Train a policy with Deep CFR.",
    "exploit": "Train a best responder against a policy.",
    "policy": "Manage a server's trained built-in agents.",
    "job": "Submit, watch and cancel training jobs.",
    "worker": "Run training jobs from a server's queue.",
    "health": "Ask whether a server is serving.",
    "backup": "Save a snapshot of a server's data.",
    "restore": "Put a backup into a new data folder.",
}


class _Root(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"lost_cities.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of our output goes away
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from None
        except UnicodeEncodeError as error:
            raise click.ClickException(f"{error.object!a:.80} is not valid text") from None


@click.group(
    cls=_Root, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.version_option(package_name="lost-cities-arena")
def main() -> None:
    """Play, rate and train bots for the card game Lost Cities."""
