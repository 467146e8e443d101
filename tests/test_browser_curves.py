"""A second page, with many curves whose names are anyone's text."""

import sys

import curves_page
import pytest
from page_driver import serving
from playwright.sync_api import expect


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with serving([sys.executable, curves_page.__file__], tmp_path_factory) as address:
        yield address


def test_the_leaders_are_drawn_by_name_and_the_rest_pooled(new_tab):
    tab, winner = new_tab(), curves_page.NAMES[900]
    tab.press("Go to the end")
    tab.says("Row 500 of 500 · 1999")
    expect(tab.legend).to_contain_text(f"{winner}>99.9%")
    expect(tab.legend.locator(".entry")).to_have_count(8)
    expect(tab.legend).to_contain_text("Other 1,017")
    tab.holds("ys", "data.ys.every(line => line.length == 500)")
    tab.page.locator(".bk-Figure").hover()
    expect(tab.page.locator(".bk-tooltip-row-label", has_text=f"P({winner})")).to_be_visible()
