"""`python -m benchmarks [AREA...]` prints the figures of those areas, or of all."""

import pkgutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path


def report(area: str) -> None:
    print(f"\n{area}")
    for figure in import_module(f"benchmarks.{area}").run():
        value = f"{figure.value:,.0f}" if abs(figure.value) >= 100 else f"{figure.value:.3g}"
        print(f"  {figure.name:<66}{value:>12} {figure.unit:<14}{figure.target}", flush=True)


def main() -> None:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    every = [m.name for m in modules if not m.ispkg and m.name not in ("__main__", "figure")]
    areas = sys.argv[1:] or every
    if unknown := set(areas) - set(every):
        sys.exit(f"no benchmark named {min(unknown)}; choose from {', '.join(every)}")
    if len(areas) == 1:
        report(areas[0])
        return
    # A process each, so that no area inherits another's threads, heap or imports.
    runs = [subprocess.run([sys.executable, "-m", "benchmarks", area]) for area in areas]
    sys.exit(any(run.returncode for run in runs))


main()
