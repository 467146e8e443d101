"""The drift model's command, figures and report, and the state of its page."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ...filtering.drift import DriftResult

__all__ = ["plot_drift"]


def plot_drift(result: "DriftResult", series: str | None = None) -> "Figure":
    """One series with its probabilities and fitted drift, and the map if there are several."""
    from .figure import draw_drift  # Matplotlib is slow to import.

    return draw_drift(result, result.log_evidence_through_time(series or result.clearest()), series)
