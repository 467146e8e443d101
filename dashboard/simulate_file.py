"""The `simulate` command."""

from pathlib import Path
from typing import Any

import pandas as pd

from ..data import SCENARIOS, Tape, factor_values, settings_toml
from ..filtering import InputError
from .files import check_outputs, is_stream, writing
from .tables import write_table


def simulate_file(name: str, changes: dict[str, Any], out: Path, settings: Path | None) -> None:
    if name not in SCENARIOS:
        raise InputError(f"there is no scenario {name!r}; choose from {', '.join(SCENARIOS)}")
    scenario = SCENARIOS[name]
    if unused := sorted(scenario.unused & set(changes)):
        raise InputError(f"{name} has its own calendar, so {unused[0]} cannot be changed")
    simulation = scenario.simulation.replace(**changes)
    check_outputs({"--out": out, "--save-settings": settings}, {})

    tape = scenario.tape(simulation)
    with writing(out) as file:
        write_table(_table(tape), file, out)
    if settings:
        with writing(settings) as file:
            file.write(settings_toml(scenario.settings_for(simulation)).encode())
    if not is_stream(out):
        print(*tape.notes, *(f"Wrote {path}" for path in (out, settings) if path), sep="\n")


def _table(tape: Tape) -> pd.DataFrame:
    """All that `run` needs to give the trades the same factors again."""
    assert tape.prints is not None and tape.prints.rows.quotes is not None
    rows, quotes = tape.prints.rows, tape.prints.rows.quotes
    kinds = {name for period in tape.periods if period.kind != "News" for name in period.factors}
    return tape.trades.to_frame()[["time", "price", "side", "news"]].assign(
        size=pd.Series(rows.size).astype(int),
        bid=quotes.bid,
        ask=quotes.ask,
        **{name: factor_values(tape, name).astype(int) for name in sorted(kinds)},
    )
