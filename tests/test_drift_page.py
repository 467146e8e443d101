import re
from io import BytesIO
from pathlib import Path
from time import monotonic, sleep

import numpy as np
import pandas as pd
import pytest
from page_driver import MARKUP, archive, browser, new_tab, url  # noqa: F401
from playwright.sync_api import expect

from tickbayes.dashboard.drift.axis import find_row, time_axis
from tickbayes.dashboard.drift.exports import DriftFiles
from tickbayes.dashboard.drift.replay import Dataset, DriftReplay
from tickbayes.dashboard.drift.work import Gauge, gauged
from tickbayes.filtering import Cancelled, InputError
from tickbayes.filtering.drift import DriftSettings, Observations, compare_drifts, fit

CASE = pd.read_csv(Path(__file__).parent / "cases" / "drift.csv")[:120]
DAYS = pd.date_range("2020-01-01", periods=120)


def opened(name):
    gappy = CASE["x"].where(CASE.index % 7 > 0)
    observations = Observations(DAYS, {"x": CASE["x"], "y": -gappy}, CASE[["z1", "z2"]])
    return settled(DriftReplay(Dataset((name, 0), observations), DriftSettings()))


def settled(replay):
    deadline = monotonic() + 90
    while not (replay.error or (replay.result and replay.ready == 120)):
        assert monotonic() < deadline
        replay.tick(0)
        sleep(0.005)
    return replay


def test_a_change_keeps_the_playhead_and_leaves_a_ghost():
    replay = opened("change")
    replay.playhead.seek(60)
    before = replay.trace
    replay.change(prior_sd=2, left_out=["z2"])
    assert replay.chances is None and replay.ghost is before
    settled(replay)
    expected = compare_drifts(replay.data.observations, replay.settings)
    assert replay.playhead.position == 60 and replay.candidates.labels == ("none", "z1")
    assert replay.chances.tolist() == expected.probability_through_time("x").iloc[59].tolist()
    assert replay.result.table().equals(expected.table())


def test_the_page_s_curves_are_the_command_s_for_one_series():
    replay, name = opened("change"), Path("curves.csv")
    DriftFiles(replay.result, "x", replay.curves).drawn_curves(one := BytesIO(), name)
    DriftFiles(replay.result, "x").curves(both := BytesIO(), name)
    expected = [line for line in both.getvalue().splitlines() if b",y," not in line]
    assert one.getvalue().splitlines() == expected and len(expected) == 1 + 120 * 4


def test_bad_settings_change_nothing_or_say_why_and_can_be_mended():
    replay = opened("bad")
    with pytest.raises(InputError, match="not among the covariates"):
        replay.change(sets=[["z9"]])
    assert replay.result and replay.settings == DriftSettings()
    replay.change(diffusion="ckls")
    assert "needs positive values" in settled(replay).error
    replay.change(diffusion=None)
    assert settled(replay).error is None


def test_a_thinned_curve_with_gaps_never_looks_ahead(monkeypatch):
    monkeypatch.setattr(fit, "CURVE_INTEGRALS", 0)
    replay = opened("thin")
    replay.show("y")
    trace, rows = settled(replay).trace, np.arange(120)
    assert (trace.checkpoints[trace.at(rows)] <= np.maximum(rows, 1)).all()
    assert "worked out at 30 of the rows" in replay.caveats()[0]
    assert np.isfinite(replay.path_columns(trace, rows)["value"]).all()
    replay.playhead.seek(120)
    assert replay.verdict() == replay.result.verdict("y")


def test_gauged_work_shows_its_progress_and_stops_when_unwanted():
    steps = gauged(lambda progress: progress(1, 4))(lambda: True)
    gauge = next(steps)
    with pytest.raises(Cancelled):
        next(steps)
    assert gauge == Gauge(0.25)


def test_the_axis_has_round_dates_or_numbers_and_finds_a_typed_time():
    dated, plain = (Observations(t, CASE[["x"]], {}) for t in (DAYS, CASE["time"]))
    assert time_axis(dated).ticks(0.01, 0.33)[31 / 365.25] == "Feb 2020"
    assert list(time_axis(plain).ticks(-0.01, 0.7).values())[:3] == ["0", "0.1", "0.2"]
    assert (find_row(dated, "1 Feb 2020"), find_row(plain, "0.5")) == (31, 50)


def test_the_page_plays_an_upload_and_gives_the_command_s_table(new_tab):
    tab = new_tab()
    tab.page.get_by_role("link", name="Drift").click()
    expect(tab.page.locator(".scrubber span")).to_contain_text(re.compile(r"Row (?!1 )"))
    expect(tab.title).to_contain_text("Simulated")
    table = CASE.rename(columns={"x": MARKUP, "z1": f"z{MARKUP}"})
    tab.upload("mine.csv", table.to_csv(index=False).encode(), "Open a table")
    tab.says(f"The sets of {MARKUP}")
    tab.press("Priors")
    tab.pick("Prior on xi and beta", "Normal")
    tab.says("has the prior N(0, 1²)")
    tab.type("Prior sd", "-1")
    tab.refuses("Prior sd should be greater than 0")
    tab.press("Download")
    with tab.page.expect_download() as download:
        tab.press("Save")
    observations = Observations(CASE["time"], CASE[["x"]], CASE[["z1", "z2", "z3"]])
    expected = compare_drifts(observations, DriftSettings(prior_sd=1)).log_evidence[0]
    assert pd.read_csv(download.value.path())["log_evidence"].tolist() == pytest.approx(expected)
    tab.press("Run")
    tab.press("Cancel")
    expect(tab.button("Run")).to_be_visible()
