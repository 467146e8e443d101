"""Teaching, in a real browser."""

import re

from playwright.sync_api import expect

AXIS_LOOK = """() => {
    const axis = [...Bokeh.documents[0].all_models].find(part => part.axis_label == "Price")
    return {size: axis.axis_label_text_font_size, color: axis.axis_label_text_color}
}"""


def test_a_class_with_lessons_a_mystery_a_fan_and_keys(tab):
    page, card = tab.page, tab.page.locator(".card")
    source = page.get_by_role("combobox", name="Trades to replay")
    tab.press("Teach")
    tab.press("4. A coarse grid")
    expect(source).to_contain_text("A coarse grid (simulated)")
    expect(tab.verdict).to_contain_text(re.compile("^M3"))
    tab.button("M1 takes the lead").press("Enter")
    card.get_by_role("slider").press("End")
    expect(card).to_contain_text("Right: M1 takes the lead.")
    expect(tab.verdict).to_contain_text(re.compile("^M1"))

    tab.press("Start a mystery")
    expect(tab.title).to_have_text(re.compile(r"^Mystery \d+ \(simulated\)$"))
    tab.is_at(1)
    expect(tab.button("Close the card")).to_be_hidden()
    tab.press("Repeat with 100 seeds")
    tab.refuses("Reveal the mystery first")
    tab.press("M1 (constant volatility)")
    expect(card).to_contain_text("The trades were simulated from M")
    expect(source).to_contain_text("simulated from M")
    tab.press("Repeat with 100 seeds")
    tab.holds("y3", "data.y3.length > 0")
    tab.press("Stop repeating")
    tab.press("Close the fan")

    tab.pick("Trades to replay", "Figure 4.1")
    expect(card).to_be_hidden()
    usual = tab.button("Restart").bounding_box()["height"]
    tab.press("Presenter view (P)")
    expect(tab.verdict).not_to_have_css("font-size", "18px")
    assert tab.button("Restart").bounding_box()["height"] > 1.4 * usual
    for key, trade in (("End", 2000), ("Shift+ArrowLeft", 1990), ("Home", 1), ("n", 1000)):
        page.keyboard.press(key)
        tab.is_at(trade)
    looks = page.evaluate(AXIS_LOOK)
    page.keyboard.press("d")
    page.wait_for_function(f"({AXIS_LOOK})().color != '{looks['color']}'")
    assert page.evaluate(AXIS_LOOK)["size"] == looks["size"]
    page.keyboard.press("e")
    expect(page.locator("math mfrac")).to_have_count(2)
    page.keyboard.press("Space")
    expect(tab.button("Pause")).to_be_visible()
    page.keyboard.press("Escape")
    expect(tab.verdict).to_have_css("font-size", "18px")
