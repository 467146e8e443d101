"""LOBSTER's message files."""

from .layout import NEW_YORK, US_HOURS, Layout

LAYOUTS = (
    Layout(
        name="lobster",
        title="LOBSTER",
        marks="time type|eventtype|event orderid size price direction",
        headers={
            "time": "time",
            "kind": "type eventtype event",
            "size": "size",
            "price": "price",
            "side": "direction",
        },
        rows={r"\d{5}(\.\d+)?,[1-7],-?\d+,\d+,-?\d+,-?1(,\w+)?": "time kind - size price side"},
        file_name=r"([a-z.]+)_\d{4}-\d\d-\d\d_\d+_\d+_message",
        zone=NEW_YORK,
        session=US_HOURS,
        time_unit="s",
        price_scale=1e4,
        sides={"-1": 1, "1": -1},  # The direction is the resting order's.
        kinds={"4": "trade", "5": "trade"},  # Executions of visible and of hidden orders.
    ),
)
