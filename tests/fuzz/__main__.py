"""`python -m tests.fuzz`. Needs gcc with its sanitizers, and leaves the checkout as it is."""

import re
import tempfile
from pathlib import Path

import click

from tests.fuzz.sanitized import PLANTS, SanitizedCopy
from tests.fuzz.targets import TARGETS

_FINDING = re.compile(r"AddressSanitizer: [a-z-]+-overflow|runtime error: index .*")


def fuzz(copy, target, seed, first, cases):
    """The finished process, and the last case that it began."""
    trail = copy.folder / "trail"
    trail.write_text(str(first))
    done = copy.python("-m", "tests.fuzz.targets", target, seed, first, first + cases, trail)
    return done, int(trail.read_text())


@click.command(context_settings={"show_default": True})
@click.argument("targets", nargs=-1, type=click.Choice(list(TARGETS)))
@click.option("--seed", default=0)
@click.option("--cases", default=2_000, help="For each target.")
@click.option("--first", default=0, help="The number of the first case.")
def main(targets, seed, cases, first):
    """Fuzz our parsers under sanitizers. With no target named, also catch planted overflows."""
    with tempfile.TemporaryDirectory() as folder:
        copy = SanitizedCopy(Path(folder))
        copy.build()
        for target in targets or TARGETS:
            done, last = fuzz(copy, target, seed, first, cases)
            if done.returncode:
                again = f"python -m tests.fuzz {target} --seed {seed} --first {last} --cases 1"
                raise click.ClickException(f"{done.stderr}\nTo repeat it: {again}")
            accepted, module = done.stdout.split(maxsplit=1)
            assert module.startswith(folder), f"this ran {module}, which has no sanitizers"
            click.echo(f"{target}: {cases:,} cases, {int(accepted):,} accepted, no fault")
        if not targets:
            catch_plants(copy, seed)


def catch_plants(copy, seed):
    for plant in PLANTS.values():
        copy.edit(*plant)
    copy.build()
    for target, (file, _, _) in PLANTS.items():
        done, last = fuzz(copy, target, seed, 0, 2_000)
        if not (done.returncode and (finding := _FINDING.search(done.stderr))):
            raise click.ClickException(f"missed the overflow planted in {file}\n{done.stderr}")
        click.echo(f"planted in {Path(file).name}, caught at case {last}: {finding[0]}")


main()
