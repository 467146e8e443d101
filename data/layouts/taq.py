"""NYSE's Trade and Quote database, as NYSE sells it and as WRDS exports it."""

from dataclasses import replace

from .layout import NEW_YORK, US_HOURS, Layout
from .plain import HEADERS


def is_regular_sale(condition: str) -> bool:
    """Regular, automatic, sweep, odd lot or extended hours, which the session deals with."""
    return set(condition) <= set(" @*efit")


_TRADES = Layout(
    name="taq",
    title="WRDS TAQ",
    marks="timem price",
    headers={
        **HEADERS,
        "time": f"timem {HEADERS['time']}",
        "symbol": "symroot symbol",
        "contract": "symsuffix",
        "condition": "trscond cond",
        "correction": "trcorr corr",
    },
    zone=NEW_YORK,
    session=US_HOURS,
    is_regular=is_regular_sale,
    is_corrected=lambda code: code.strip("0") != "",
)
_QUOTES = replace(
    _TRADES,
    name="taq-quotes",
    title="WRDS TAQ quotes",
    marks="timem bid",
    headers={**_TRADES.headers, "venue": "ex", "condition": "qucond"},
    is_regular=lambda condition: set(condition) <= set("abhorwy"),  # Those that can be traded on.
)
LAYOUTS = (
    _TRADES,
    _QUOTES,
    replace(_TRADES, name="taq-nbbo", title="WRDS TAQ best quotes", marks="timem bestbid"),
    replace(_TRADES, name="taq-monthly", title="WRDS monthly TAQ", marks="g127 corr cond"),
    replace(_QUOTES, name="taq-monthly-quotes", marks="bid ofr mode"),
    replace(
        _TRADES,
        name="taq-daily",
        title="NYSE Daily TAQ",
        marks="salecondition tradecorrectionindicator",
        headers={**HEADERS, "condition": "salecondition", "correction": "tradecorrectionindicator"},
    ),
    # Exports from R keep TAQ's codes, but not always its clock.
    replace(
        _TRADES,
        name="taq-codes",
        title="a table with TAQ's codes",
        marks="corr cond",
        zone=None,
        session=None,
    ),
)
