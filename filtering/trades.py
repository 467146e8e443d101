"""Trades as the engine takes them: checked arrays of equal length."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from .errors import InputError
from .priors import Floats
from .settings import EFFECT_NAMES, Factor

_SIDE_WORDS = {
    **dict.fromkeys(["buy", "b", "buyer", "bought", "true", "1", "+1", "1.0"], 1),
    **dict.fromkeys(["sell", "s", "seller", "sold", "false", "-1", "-1.0"], -1),
    **dict.fromkeys(["", "unknown", "n", "none", "nan", "0", "0.0"], 0),
}


@dataclass(frozen=True, eq=False)
class Trades:
    """Build one with `from_arrays` or `from_frame`. Slicing gives a `Trades`."""

    time: NDArray[np.datetime64]  # In UTC if there is a zone, else on the data's own clock.
    price: Floats
    factors: Mapping[Factor, Floats]  # Each holds over the wait that ends at the trade.
    zone: tzinfo | None = None

    @classmethod
    def from_arrays(
        cls,
        time: ArrayLike,
        price: ArrayLike,
        side: ArrayLike | None = None,
        news: ArrayLike | None = None,
        others: Mapping[Factor, ArrayLike] | None = None,
    ) -> Self:
        """`time` is dates or seconds. `side` is "buy"/"sell", +1/-1, 1/0 or True for a buy.

        `others` are more factors, by name, with any numbers.
        """
        clock = _clock(time)
        prices = _numbers(price, "price")
        factors: dict[Factor, Floats] = {name: np.zeros(len(prices)) for name in EFFECT_NAMES}
        if side is not None:
            signs = side_signs(side)
            _require(np.abs(signs) == 1, "side", side, "is neither a buy nor a sell")
            factors["side"] = (signs > 0).astype(float)
        if news is not None:
            factors["news"] = _numbers(news, "news")
            _require(np.isin(factors["news"], (0, 1)), "news", news, "is not 0 or 1")
        for name, values in (others or {}).items():
            factors[name] = _numbers(values, name)
            _require(np.isfinite(factors[name]), name, values, "is not a finite number")
        for name, values in {"time": clock, **factors}.items():
            if len(values) != len(prices):
                raise InputError(f"{name} has {len(values)} values but price has {len(prices)}")
        stamps = (clock.tz_convert(None) if clock.tz else clock).as_unit("ns").to_numpy()
        _require(np.isfinite(prices) & (prices > 0), "price", prices, "is not a positive number")
        _require(~np.isnat(stamps), "time", time, "is not a time")
        in_order = np.r_[True, stamps[1:] >= stamps[:-1]]
        _require(in_order, "time", clock, "is earlier than the trade before")
        return cls(stamps, prices, factors, clock.tz)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, factors: Iterable[Factor] = ()) -> Self:
        """From the columns price, side and news (both optional), and time or a time index.

        Columns that `factors` names are kept too.
        """
        time = frame.index if isinstance(frame.index, pd.DatetimeIndex) else None
        time = frame.get("time", time)
        if time is None or "price" not in frame:
            raise InputError(f"trades need the columns time and price; found {list(frame.columns)}")
        others = {n: frame[n] for n in factors if n in frame and n not in EFFECT_NAMES}
        return cls.from_arrays(time, frame["price"], frame.get("side"), frame.get("news"), others)

    @classmethod
    def of(cls, trades: "Trades | pd.DataFrame", factors: Iterable[Factor] = ()) -> "Trades":
        return cls.from_frame(trades, factors) if isinstance(trades, pd.DataFrame) else trades

    def __len__(self) -> int:
        return len(self.price)

    def __getitem__(self, part: slice | NDArray[Any]) -> Self:
        factors: dict[Factor, Floats] = {name: self.factors[name][part] for name in self.factors}
        return type(self)(self.time[part], self.price[part], factors, self.zone)

    def __repr__(self) -> str:
        ends = f", {self.clock[0]} to {self.clock[-1]}" if len(self) else ""
        return f"Trades({len(self):,} trades{ends})"

    @property
    def clock(self) -> pd.DatetimeIndex:
        """The times on the data's own clock."""
        index = pd.DatetimeIndex(self.time, name="time")
        return index.tz_localize("UTC").tz_convert(self.zone) if self.zone else index

    def waits(self, break_minutes: float, previous: np.datetime64 | None = None) -> Floats:
        """Seconds since the trade before; NaN where the value starts afresh."""
        before = np.datetime64("NaT", "ns") if previous is None else previous
        seconds = np.diff(self.time, prepend=before) / np.timedelta64(1, "s")
        return np.where(seconds > 60 * break_minutes, np.nan, seconds)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "time": self.clock,
                "price": self.price,
                "side": np.where(self.factors["side"] > 0, "buy", "sell"),
                "news": self.factors["news"].astype(int),
                **{name: v for name, v in self.factors.items() if name not in EFFECT_NAMES},
            }
        )


def side_signs(side: ArrayLike) -> Floats:
    """+1 for a buy, -1 for a sell, 0 for unknown and NaN for a value that is none of them.

    A 0 is a sell in a column of ones and zeros, and unknown in a column that has other sells.
    """
    codes, values = pd.factorize(_column(side), use_na_sentinel=False)
    words = ["" if pd.isna(value) else str(value).strip().lower() for value in values]
    signs = np.array([_SIDE_WORDS.get(word, np.nan) for word in words], float)
    if not (signs < 0).any():
        signs[np.isin(words, ["0", "0.0"])] = -1
    return signs[codes]


def _column(values: Any) -> "pd.Series[Any]":
    if np.ndim(values) > 1:
        raise InputError(f"expected one value for each trade, not a table of {np.shape(values)}")
    return pd.Series(values if np.ndim(values) else [values]).reset_index(drop=True)


def _numbers(values: ArrayLike, name: str) -> Floats:
    numbers = pd.to_numeric(_column(values), errors="coerce").to_numpy(float, na_value=np.nan)
    _require(~np.isnan(numbers), name, values, "is not a number")
    return numbers


def _clock(time: ArrayLike) -> pd.DatetimeIndex:
    column = _column(time)
    try:
        if pd.api.types.is_numeric_dtype(column):
            return pd.DatetimeIndex(pd.to_datetime(column, unit="s")).as_unit("ns")
        return pd.DatetimeIndex(pd.to_datetime(column, format="ISO8601")).as_unit("ns")
    except (ValueError, TypeError, OverflowError) as error:
        cause = str(error).splitlines()[0].removesuffix(" You might want to try:")
        raise InputError(f"time must be dates, ISO 8601 text or seconds: {cause}") from None


def _require(good: NDArray[np.bool_], name: str, values: Any, complaint: str) -> None:
    if not good.all():
        bad = int(np.argmin(good))
        raise InputError(f"trade {bad + 1}: {name} '{_column(values)[bad]}' {complaint}")
