"""The forms for priors, the grid and one's own candidates, with no browser and no filtering."""

from types import SimpleNamespace

import panel_material_ui as pmui
import pytest
from test_jobs import SETTINGS, TAPE

from tickbayes.dashboard.loader import Loader
from tickbayes.dashboard.origin import load
from tickbayes.dashboard.replay import Replay
from tickbayes.dashboard.views.builder_form import BuilderForm
from tickbayes.dashboard.views.grid_form import grid_form
from tickbayes.dashboard.views.prior_form import PriorForm
from tickbayes.filtering import PAPER_CANDIDATES, Candidate, InputError
from tickbayes.filtering.planning import make_plan

M1 = PAPER_CANDIDATES[0]
OWN = Candidate(name="own", factors=["size"], jumps=True, levels=2)
BETA = {"low": 0.01, "high": 0.5, "shape": "beta", "a": 2, "b": 9}


def planned(**changes):
    job = SimpleNamespace(error=None, best=None, serves=lambda *_: True)
    store = SimpleNamespace(subscribe=lambda *_: job)
    replay = Replay(store, load(TAPE, SETTINGS.replace(**changes)))
    replay.plan = make_plan(replay.tape.trades, replay.settings)
    return replay


def fields(layout):
    return {widget.label: widget for widget in layout.select(pmui.widgets.base.MaterialWidget)}


def test_a_beta_prior_on_a_chance_shows_as_one_and_survives_an_edit():
    replay = planned(candidates=[M1, OWN], priors={"jump_chance": BETA})
    form = fields(PriorForm(replay).layout)
    form["Parameter"].value = "jump_chance"
    form["High"].value = "0.4"
    assert replay.settings.priors.jump_chance.model_dump(exclude_none=True) == BETA | {"high": 0.4}


@pytest.mark.parametrize(
    ("name", "prior"),
    [("size", {"low": 0, "high": 3e-15}), ("level_ratio", 1), ("jump_chance", 0)],
)
def test_a_new_shape_starts_from_numbers_that_are_allowed(name, prior):
    replay = planned(candidates=[M1, OWN], priors={name: prior})
    form = fields(PriorForm(replay).layout)
    form["Parameter"].value = name
    form["Shape"].value = "normal"
    now = replay.settings.priors.get(name)
    assert now.shape == "normal" and now.low < now.mean < now.high


def test_priors_open_on_a_parameter_that_some_candidate_has():
    replay = planned()
    parameter = fields(PriorForm(replay).layout)["Parameter"]
    assert parameter.value == "news"
    replay.change(candidates=[M1, OWN])
    assert parameter.value == "size"
    parameter.value = "news"  # The releases' own Bayes factors still use it.
    assert parameter.value == "news"


def test_the_sum_takes_points_along_any_parameter():
    replay = planned(candidates=[M1, OWN])
    replay.change(grid={"evidence": "sum"})
    form = fields(grid_form(replay))
    form["Another parameter"].value = "level_up"
    form["Its points"].value = "2"
    assert replay.settings.priors.level_up == replay.plan.prior("level_up").replace(points=2)
    form["Another parameter"].value = "size"
    assert form["Its points"].value == ""


def test_the_builder_says_which_parts_a_candidate_already_shares():
    builder = BuilderForm(Loader(planned(market={"jumps": True})))
    jumps = fields(builder.layout)["Jumps"]
    assert list(jumps.options) == ["Shared (on)", "No", "Yes"]
    jumps.value = True
    with pytest.raises(InputError, match="as M1, which shares the market's jumps"):
        builder._with_one_more([M1])
    jumps.value = False
    assert builder._with_one_more([M1])[1] == Candidate(name="no jumps", jumps=False)
