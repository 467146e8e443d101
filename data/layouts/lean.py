"""QuantConnect Lean's ticks. Its quotes are the best of all exchanges, one side a row."""

import re

from .layout import NEW_YORK, NUMBER, US_HOURS, Layout

# Bits of Lean's TradeConditionFlags: regular, yellow flag, sweep, Form T, extended hours,
# automatic execution, trade-through exempt, undocumented and odd lot.
_REGULAR = sum(1 << bit for bit in (0, 4, 5, 10, 13, 28, 29, 30, 31))
_MS, _SIZED, _MAYBE = r"\d{1,8}(\.\d+)?", f"{NUMBER},{NUMBER}", f"({NUMBER})?"


def _is_regular(mask: str) -> bool:
    bits = re.sub("[ ,.]", "", mask)
    return not re.fullmatch("[0-9a-f]+", bits) or not int(bits, 16) & ~_REGULAR


LAYOUTS = (
    Layout(
        name="lean",
        title="QuantConnect Lean, US equities",
        rows={
            rf"{_MS},\d+,\d+,[a-z]\w*,[^,]*,[01]": "time price size - condition suspicious",
            rf"{_MS}(,\d+){{4}},[a-z]\w*,[^,]*,[01]": "time bid - ask",
        },
        file_name=r"\d{8}_(.+)_(?:trade|quote)_tick",
        zone=NEW_YORK,
        session=US_HOURS,
        time_unit="ms",
        price_scale=1e4,
        is_regular=_is_regular,
        zero_withdraws=False,
    ),
    Layout(
        name="lean-utc",
        title="QuantConnect Lean, futures or crypto",
        rows={
            rf"{_MS},{_SIZED},[a-z]*,[a-z]*,[01]": "time price size - - suspicious",
            rf"{_MS},{_SIZED}(,[01])?": "time price size",
            rf"{_MS}(,{_MAYBE}){{4}}(,.*)?": "time bid - ask",
        },
        file_name=r"\d{8}_([a-z0-9]+)_tick_(?:trade|quote)(?:_(\d{6}))?(?:_\d{8})?\.csv",
        needs_name=True,
        zone="UTC",
        time_unit="ms",
        zero_withdraws=False,
    ),
)
