"""Binance's public archive: aggTrades and trades, spot and futures."""

from .layout import NUMBER, Layout
from .plain import HEADERS

_EPOCH, _FLAG = r"(\d{13}|\d{16})", "(true|false)"

_BINANCE = Layout(
    name="binance",
    title="Binance",
    marks="isbuyermaker",
    headers={**HEADERS, "side": "isbuyermaker", "id": "aggtradeid id tradeid"},
    rows={
        rf"\d+,{NUMBER},{NUMBER},-?\d+,-?\d+,{_EPOCH}(,{_FLAG})+": "id price size - - time side",
        rf"\d+,{NUMBER},{NUMBER},{NUMBER},{_EPOCH}(,{_FLAG})+": "id price size - time side",
    },
    file_name=r"(\w+)-(?:agg)?trades-\d{4}",
    # If the buyer made the resting order, the taker sold.
    sides={"true": -1, "false": 1, "1": -1, "0": 1},
)
LAYOUTS = (_BINANCE,)
