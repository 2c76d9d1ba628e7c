"""A copy of the package in a scratch folder, compiled with AddressSanitizer and UBSan."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
_SANITIZERS = "-fsanitize=address,undefined,float-cast-overflow"
_FLAGS = ["-O1", "-g1", "-fno-wrapv", "-fno-sanitize-recover=all", _SANITIZERS]
_ENCODER = "orchestrator/lost_cities/wire/encode.pyx"

# By the target that must catch it: a file, what it says, and a slip that overflows.
PLANTS = {
    "encodings": (_ENCODER, "4 * len(game_id + message)", "3 * len(game_id + message)"),
    "states": ("engine/lost_cities_engine/game/public.pxi", "card > CARD_BITS or ", ""),
}


class SanitizedCopy:
    def __init__(self, folder):
        self.folder = folder
        unwanted = shutil.ignore_patterns("*.so", "*.egg-info", "__pycache__", "deep_cfr")
        for name in ("engine", "orchestrator", "tests/fuzz", "tests/support"):
            shutil.copytree(ROOT / name, folder / name, ignore=unwanted)
        for name in ("setup.py", "pyproject.toml", "README.md"):
            shutil.copy(ROOT / name, folder)
        self.edit("setup.py", '["-O3", "-g0"]', repr(_FLAGS))
        # Spare capacity would hide a write past the room that was asked for.
        self.edit(_ENCODER, "2 * (self.size + more)", "self.size + more")

    def edit(self, name, old, new):
        file = self.folder / name
        text = file.read_text()
        assert old in text, f"{name} no longer says {old!r}"
        file.write_text(text.replace(old, new))

    def build(self):
        command = [sys.executable, "setup.py", "--quiet", "build_ext", "--inplace", "--parallel=2"]
        environment = os.environ | {"CC": "gcc", "LDFLAGS": _SANITIZERS}
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()

    def python(self, *arguments):
        environment = os.environ | {
            "PYTHONPATH": f"{self.folder}/engine:{self.folder}/orchestrator",
            "PYTHONMALLOC": "malloc",  # Python's own pools have no guard bytes
            "LD_PRELOAD": " ".join(map(_library, ("libasan.so", "libstdc++.so.6"))),
            "ASAN_OPTIONS": "detect_leaks=0:malloc_context_size=2",  # Python frees little at exit
        }
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True
        )


def _library(name):
    return subprocess.check_output(["gcc", f"-print-file-name={name}"], text=True).strip()
