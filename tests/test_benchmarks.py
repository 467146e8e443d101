"""The benchmarks are not run here, but they must not rot unseen."""

from importlib import import_module
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent.parent / "benchmarks"
# The drift's and SMC²'s peers are installed only where they are timed.
SCRIPTS = sorted(
    path.stem
    for path in FOLDER.glob("*.py")
    if "def main(" in path.read_text(encoding="utf-8") and path.stem not in ("drift", "smc2_peer")
)


@pytest.mark.parametrize("name", SCRIPTS)
def test_each_script_can_be_imported(name):
    assert callable(import_module(f"benchmarks.{name}").main)
