"""`lost-cities train`, and the options that `exploit` shares with it."""

import os
import signal
import sys
from importlib.util import find_spec
from pathlib import Path
from threading import Event
from typing import Any

import click
import msgspec

from lost_cities.cli.options import parse_rules
from lost_cities.cli.output import progress, say, warn
from lost_cities_engine import InputError
from lost_cities_engine.deep_cfr.config import REFINING, Config
from lost_cities_engine.deep_cfr.report import Report
from lost_cities_engine.policy.file import PolicyFile, shipped

STOPPED = 130
DEFAULT_MINUTES = 2.0


def load_policy(_context: click.Context, _option: object, name: str | None) -> PolicyFile | None:
    if name is None:
        return None
    return shipped() if name == "deep-cfr" else PolicyFile.load(name)


def _parse_settings(
    _context: click.Context, _option: object, pairs: tuple[str, ...]
) -> dict[str, Any]:
    parts = (pair.partition("=") for pair in pairs)
    return {name: value.split(",") if "," in value else value for name, _, value in parts}


minutes_option = click.option(
    "--minutes", type=float, help=f"How long to train.  [default: {DEFAULT_MINUTES:g}]"
)
iterations_option = click.option(
    "--iterations", type=int, help="A fixed amount of work in place of --minutes, which repeats."
)
seed_option = click.option("--seed", type=int, default=0, help="Seeds the weights and the games.")
device_option = click.option("--device", type=click.Choice(["cpu", "cuda"]), default="cpu")
settings_option = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_parse_settings,
    help="Any other setting in docs/training.md, such as width=128 or temperature=0.01,0.002.",
)


def make_config(minutes: float | None, iterations: int | None, fields: dict[str, Any]) -> Config:
    """Also the place to learn that torch is missing, once all else about a command is right."""
    if minutes is None and iterations is None:
        minutes = DEFAULT_MINUTES
    config = Config.checked({"minutes": minutes, "iterations": iterations, **fields})
    check_train_extra()
    return config


def check_train_extra() -> None:
    if not (find_spec("torch") and find_spec("matplotlib")):
        raise InputError("training needs more packages: in a clone, pip install '.[train]'")


def check_writable(out: Path) -> None:
    """Now, and not after hours of training."""
    out.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(out.parent, os.W_OK):
        raise InputError(f"cannot write {out}: its folder is not writable")


@click.command()
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The policy file to write when the run is done.",
)
@minutes_option
@iterations_option
@click.option("--workers", type=click.IntRange(1, 256), default=1, help="Processes, one a core.")
@seed_option
@click.option(
    "--rules",
    multiple=True,
    metavar="PRESET",
    help="A preset, or changes to classic such as n_colors=3,hand_size=5. Repeat it to mix rule "
    "sets.  [default: those of --from, or else classic and six-colors]",
)
@click.option(
    "--from",
    "start",
    metavar="POLICY",
    callback=load_policy,
    help="Go on from a policy file, or from deep-cfr.",
)
@click.option(
    "--run-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="For the checkpoint, metrics.jsonl and curve.png.  [default: OUT.run]",
)
@device_option
@settings_option
@click.option("--json", "as_json", is_flag=True, help="Print the metrics as JSON Lines.")
def command(
    out: Path,
    minutes: float | None,
    iterations: int | None,
    workers: int,
    seed: int,
    rules: tuple[str, ...],
    start: PolicyFile | None,
    run_dir: Path | None,
    device: str,
    settings: dict[str, Any],
    as_json: bool,
) -> None:
    """Train a policy with Deep CFR.

    Ctrl-C or SIGTERM saves a checkpoint and exits with 130. However a run was ended, the same
    command resumes it.
    """
    stop = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    fields: dict[str, Any] = {"seed": seed}
    if start is not None:
        fields |= {"rules": start.metadata.rules, **REFINING}
        if settings.keys() & {"width", "blocks"}:
            raise InputError("a run --from a policy keeps that policy's width and blocks")
    if rules:
        fields["rules"] = [parse_rules(text) for text in rules]
    config = make_config(minutes, iterations, fields | settings)
    check_writable(out)
    folder = run_dir or out.with_name(f"{out.name}.run")

    from lost_cities_engine.deep_cfr.trainer import train

    with progress("Training", 100) as update:

        def show(report: Report) -> None:
            if as_json:
                click.echo(msgspec.json.encode(report))
            elif report.event == "trial":
                warn(_describe_trial(report))
            elif report.event == "finished":
                say(f"Trained on {report.games:,} games in {report.seconds:,.0f} s: {out}")
                say(f"Metrics and learning curve: {folder}")
            update(int(100 * report.progress), f"{report.games:,} games")

        finished = train(
            config,
            out,
            folder,
            start=start,
            workers=workers,
            device=device,
            on_report=show,
            stop=stop,
        )
    if not finished:
        warn(f"Stopped. The same command resumes from {folder}.")
        sys.exit(STOPPED)


def _describe_trial(report: Report) -> str:
    what = "the strategy network" if report.candidate == "strategy" else "the policy"
    line = (
        f"{report.progress:4.0%}  {what} scores {report.against_heuristic:+.1f} against heuristic"
    )
    if report.against_best is None:
        return line
    verdict = "kept" if report.kept else "not kept"
    return f"{line}, {report.against_best:+.1f} against the best so far: {verdict}"
