"""Many days with one set of settings: the `batch` command, and what its page shows."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .pooled import pool_by_news
    from .runner import run_batch
    from .table import read_batch

__all__ = ["pool_by_news", "read_batch", "run_batch"]
_MODULES = {"pool_by_news": "pooled", "read_batch": "table", "run_batch": "runner"}


def __getattr__(name: str) -> Any:
    """A new worker imports this package before it can be stopped, so it stays light."""
    from importlib import import_module

    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
