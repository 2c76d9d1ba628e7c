"""`python -m tests.faults`: a long run of the harness."""

import asyncio
import random
import shutil
import sys
import tempfile
import time
from pathlib import Path

import click

from tests.faults import harness
from tests.faults.faults import volleys
from tests.faults.planted import PLANTS


@click.command(context_settings={"show_default": True})
@click.option("--faults", default=500)
@click.option("--seed", default=0, help="Fixes the faults, but not the deals or the timing.")
@click.option("--plant", type=click.Choice(list(PLANTS)), help="A bug that it should then find.")
def main(faults, seed, plant):
    """Play tournaments on two replicas under faults, and check the history."""

    def tell(line):
        click.echo(f"{time.strftime('%T')} {line}", err=True)

    folder = Path(tempfile.mkdtemp(prefix="lost-cities-faults-"))
    tell(f"logs are in {folder}, and stay there if anything is wrong")
    report = asyncio.run(harness.run(folder, volleys(random.Random(seed), faults), plant, tell))
    for name, count in report.faults.most_common():
        click.echo(f"{count:6} {name}")
    click.echo(
        f"{report.faults.total()} faults in {report.seconds:.0f} s; the clocks ran for "
        f"{report.seconds_on_the_clocks:.0f} s, "
        f"and as {report.struck_running_clocks} of the faults struck.\n"
        f"{report.tournaments} tournaments, {report.games:,} games, "
        f"{report.accepted_moves:,} acknowledged turns, {report.jobs} training jobs."
    )
    click.echo("\n".join(report.violations) or "No violations.")
    if report.violations:
        sys.exit(1)
    shutil.rmtree(folder)


main()
