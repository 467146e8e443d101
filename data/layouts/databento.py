"""Databento's trades, TBBO, MBP and MBO schemas."""

from .layout import Layout

LAYOUTS = (
    Layout(
        name="databento",
        title="Databento",
        marks="tsevent",
        headers={
            "time": "tsevent",
            "price": "price",
            "size": "size",
            "side": "side",
            "bid": "bidpx00",
            "ask": "askpx00",
            "symbol": "symbol instrumentid",
            "kind": "action",
        },
        zone="UTC",
        price_scale=1e9,
        sides={"b": 1, "a": -1, "n": 0},  # The aggressor's order was a bid, or an ask.
        # A fill (F) is the resting side of a trade that has its own row.
        kinds={"t": "trade", **dict.fromkeys("acmr", "quote")},
    ),
)
