"""CME's time and sales. A row marked A or B is an ask or a bid."""

from .layout import Layout
from .plain import HEADERS

LAYOUTS = (
    Layout(
        name="cme",
        title="CME time and sales",
        marks="tdate ttime tprice",
        headers={
            **HEADERS,
            "time": "ttime",
            "date": "tdate",
            "price": "tprice",
            "kind": "ab",
            "correction": "can",
        },
        kinds={"": "trade", "a": "ask", "b": "bid"},
        is_corrected=bool,
    ),
)
