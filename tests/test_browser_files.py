"""The real page in Chromium: bringing a file, cleaning it, marking its news, and fetching a day."""

from hashlib import sha256

from made_up_days import DAYS, csv, prints, quotes_below
from page_driver import MARKUP
from playwright.sync_api import expect
from test_fetch import SPOT, zipped


def test_questions_are_answered_in_place_and_the_next_file_inherits_nothing(tab):
    days, odd = ("2024-03-07", "2024-03-08"), MARKUP.upper()
    frames = [
        frame.assign(time=frame["time"].dt.strftime("%d/%m/%Y %H:%M")).rename(
            columns={"price": MARKUP}
        )
        for frame in (prints(days, odd, minutes=40), prints(days, "BBB", 50, minutes=30))
    ]
    tab.press("Pause")
    tab.upload("odd.csv", csv(*frames))
    expect(tab.page.get_by_role("cell", name="07/03/2024 08:01")).to_be_visible()
    expect(tab.title).to_have_text("Figure 4.1 (simulated)")
    tab.pick("Price column", "<img")
    tab.press("Continue")
    tab.press("07 March 2024")
    tab.pick("Symbol or contract", "BBB (60 trades)")
    tab.press("Continue")
    tab.says("of 60 ·")
    tab.pick("Day", "2024-03-08 (30 trades)")
    tab.says("of 30 · 2024-03-08")
    tab.pick("Symbol", odd)
    tab.says("of 40 · 2024-03-08")
    tab.press("Times and columns")
    tab.type("From", "08:15")
    tab.says("of 25 ·")
    expect(tab.field("From")).to_have_value("2024-03-08 08:15")
    tab.type("Time zone", "Mars")
    tab.refuses("'Mars' is not a zone")
    tab.type("Time zone", "Asia/Tokyo")
    expect(tab.page.locator(".zone")).to_have_text("Time zone: Asia/Tokyo")

    tab.upload("plain.csv", csv(prints(minutes=50)))
    tab.says("of 50 ·")
    expect(tab.page.locator(".zone")).to_have_text("Time zone: unknown")
    expect(tab.field("From")).to_have_value("")
    tab.upload("one.csv", csv(prints(minutes=1)))
    tab.refuses("only one")
    expect(tab.title).to_have_text("plain.csv")


def test_cleaning_and_news(tab):
    rows = prints()
    rows.loc[100, "price"] *= 100
    tab.upload("day.csv", csv(rows))
    tab.says("of 119 ·")
    tab.press("Go to the end")  # A still page answers faster.
    tab.press("Cleaning and sides")
    tab.field("Show dropped prints on the price plot").check()
    tab.holds("marker", "data.marker == 'triangle' && data.y[0] < 101")
    tab.field("Prices in another unit").uncheck()
    tab.says("Dropped: stray prices")
    tab.type("Session hours", "09:30-16:00")
    tab.says("of 29 ·")
    tab.upload("quotes.csv", quotes_below(prints()), "Open quotes")
    expect(tab.page.get_by_role("row", name="By the quote 29")).to_be_visible()

    tab.press("Mark news")
    calendar = f"utc,event\n{DAYS[0]} 13:30,{MARKUP}\n{DAYS[0]} 14:45,Speech\n"
    tab.upload("calendar.csv", calendar.encode(), "Open a calendar")
    tab.type("Time zone of the trades", "America/New_York")
    tab.pick("Add an event", MARKUP)
    tab.says("of 119 ·")  # The morning before the open is back.
    tab.holds("row", f"data.text[0].startsWith('{MARKUP}')")
    tab.pick("Unit", "trades")
    tab.type("Each period lasts", "12")
    tab.says("Trades 31 to 42")
    tab.type("Add news at", "23:00")
    tab.refuses("cannot be tested")
    tab.press(f"Remove {MARKUP} at 08:30")
    tab.says("of 29 ·")
    tab.press("Drag on a plot to mark")
    tab.page.wait_for_function(
        "[...Bokeh.documents[0].all_models].some(m => m.active_drag?.type == 'BoxSelectTool')"
    )
    plot = tab.page.locator(".bk-Figure").first
    plot.drag_to(
        plot, source_position={"x": 300, "y": 99}, target_position={"x": 500, "y": 99}, steps=5
    )
    tab.holds("row", "data.text[0]?.startsWith('News from 09:3')")
    expect(tab.button("Show all trades")).to_be_disabled()


def test_a_fetch_shows_progress_and_can_be_cancelled(tab, archive):
    content = zipped(60_000)
    archive.files |= {SPOT: content, f"{SPOT}.CHECKSUM": sha256(content).hexdigest().encode()}
    tab.press("No file? Fetch a day")
    tab.type("Date (UTC)", "2024-03-07")
    tab.press("Fetch")
    tab.refuses("archive has no spot trades of BTCUSDT on 2024-03-07")
    tab.type("Date (UTC)", "2024-03-08")
    tab.press("Fetch")
    tab.says("Fetched 0.1 of 0.2 MB")
    tab.stop_at(7)  # The page answers while the download hangs.
    tab.press("Cancel the download")
    expect(tab.button("Fetch")).to_be_visible()
    expect(tab.button("Fetch")).to_be_enabled()
    archive.go_on.set()
    expect(tab.title).to_have_text("Figure 4.1 (simulated)")
    tab.press("Fetch")
    expect(tab.title).to_have_text("BTCUSDT-aggTrades-2024-03-08.zip")
    expect(tab.page.locator(".zone")).to_have_text("Time zone: UTC")
