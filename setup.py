"""Compile every .pyx file. The rest of the packaging is in pyproject.toml."""

from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

extensions = [
    # Some Pythons pass -O2, which leaves our loops unvectorized.
    Extension(
        ".".join(source.relative_to(root).with_suffix("").parts),
        [str(source)],
        extra_compile_args=["-O3", "-g0"],
    )
    for root in (Path("engine"), Path("orchestrator"))
    for source in sorted(root.rglob("*.pyx"))
]
directives = {
    "language_level": 3,
    "auto_pickle": False,
    "autotestdict": False,
    "boundscheck": False,
    "wraparound": False,
    "cdivision": True,
    "initializedcheck": False,
}
setup(
    ext_modules=cythonize(
        extensions,
        include_path=["engine", "orchestrator"],
        build_dir="build",
        compiler_directives=directives,
    )
)
