"""Bybit's public trading history."""

from .layout import Layout
from .plain import HEADERS

LAYOUTS = (Layout(name="bybit", title="Bybit", marks="trdmatchid tickdirection", headers=HEADERS),)
