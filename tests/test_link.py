"""Links: what they restore, what they refuse, and what they keep of a damaged one."""

from pathlib import Path

import pytest

from tickbayes.dashboard.link import MOST_CHARACTERS, Place, is_link, read_link, write_link
from tickbayes.dashboard.mystery import truth_of
from tickbayes.dashboard.origin import Files, from_recipe, load
from tickbayes.data import SCENARIOS, Settings, TradeFile
from tickbayes.filtering import InputError, all_subsets

TREASURY = (Path(__file__).parent / "cases" / "treasury.csv").read_text().splitlines(keepends=True)
SHORT = "".join(TREASURY[:151])
PAPER = SCENARIOS["figure-4.1"].settings
# Never edit this: people have sent links like it.
VERSION_1 = (
    "v=1&scenario=your-own&simulation.model=M2&simulation.trades=1200&simulation.seed=7"
    "&trade=1050&against=M2&market.levels=null&grid.evidence=sum"
    "&priors.rho.low=0.1&priors.rho.high=0.4&priors.rho.shape=uniform&priors.news.high=2.0"
    "&candidates=%5B%7B%22name%22:%22M1%22,%22factors%22:%5B%5D,%22weight%22:3.0%7D,"
    "%7B%22name%22:%22M2%22,%22factors%22:%5B%22news%22%5D,%22weight%22:1.0%7D%5D"
    "&news.times=%5B%222000-08-15+09:00%22%5D&news.minutes=10.0"
)


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data" / "a&b").mkdir(parents=True)
    for path in ("data/a&b/1.csv", "data/.hidden.csv", "outside.csv"):
        (tmp_path / path).write_text(SHORT)
    (tmp_path / "data" / "out.csv").symlink_to(tmp_path / "outside.csv")
    return tmp_path / "data"


def test_a_link_of_version_1_opens_whole():
    loaded, place, problems = read_link(VERSION_1, None)
    assert (place, problems) == (Place(1050, "M2"), [])
    truth = loaded.tape.truth
    assert (truth.model, truth.seed, len(loaded.tape.trades)) == ("M2", 7, 1200)
    assert loaded.settings == Settings(
        market={"tick": 1 / 64, "jumps": False},
        grid={"evidence": "sum"},
        priors={"rho": {"low": 0.1, "high": 0.4}, "news": {"low": 0, "high": 2}},
        candidates=[{"name": "M1", "weight": 3}, {"name": "M2", "factors": ["news"]}],
        news={"times": ["2000-08-15 09:00"], "minutes": 10},
    )
    assert read_link(write_link(loaded, place, None), None).loaded.settings == loaded.settings


def test_a_link_holds_only_what_differs_and_gives_the_same_trades():
    tape, _ = from_recipe({"scenario": "figure-4.1"})
    settings = PAPER.replace(priors={"sigma0": None, "news": {"high": 2}})
    query = write_link(load(tape, settings), Place(9, against="M1"), None)
    assert query == "v=1&scenario=figure-4.1&trade=9&priors.sigma0=null&priors.news.high=2.0"
    opened = read_link(query, None).loaded
    assert opened.settings == settings and opened.tape.trades is tape.trades
    assert is_link(query) and not is_link("theme=dark") and not is_link("")


def test_a_mystery_stays_one():
    query = write_link(load(*from_recipe({"mystery": 12})), Place(), None)
    tape = read_link(query, None).loaded.tape
    assert query == "v=1&mystery=12" and tape.truth is None
    assert truth_of(12).model not in " ".join([tape.title, *tape.notes])


def test_each_bad_value_is_named_and_the_good_ones_are_kept():
    bad = {
        "simulation.rho=7": "simulation.rho",
        "axis=log": "axis: should be trade or clock",
        "trade=9999": "trade: should be from 1 to 1,500",
        "priors.rho.high=x": "priors.rho.high",
        "priors.news.points=0": "priors.news.points",
        "market.tik=1": "'tik'",
        "market.levels.deep=1": "market.levels",
        "against=M3": "against: is given twice",
        'candidates=[{"name":"mine","factors":["moon"]}]': "no factor 'moon'",
        'news.times=["09:00","1999-01-01 10:00"]': "1999-01-01",
    }
    good = "simulation.trades=1500&against=M2&priors.news.high=2&market.break_minutes=90"
    loaded, place, problems = read_link("&".join([good, *bad]), None)
    assert len(problems) == len(bad)
    assert [words for words in bad.values() if words not in " ".join(problems)] == []
    assert (len(loaded.tape.trades), place) == (1500, Place(against="M2"))
    assert loaded.settings == PAPER.replace(
        priors={"news": {"high": 2}}, market={"break_minutes": 90}, news={"times": ["09:00"]}
    )


def test_a_file_of_the_folder_travels_and_is_shared_until_it_changes(data):
    settings = Settings(cleaning={"outliers": False}, source={"zone": "UTC"})
    loaded = load(Files(TradeFile(data / "a&b/1.csv", "a&b/1.csv")), settings)
    query = write_link(loaded, Place(5), data)
    opened = read_link(query, data).loaded
    assert str(data) not in query and opened.settings == settings
    assert read_link(query, data).loaded is opened
    (data / "a&b/1.csv").write_text("".join(TREASURY[:101]))
    assert len(read_link(query, data).loaded.tape.trades) == 100


def test_a_source_that_does_not_fit_the_file_is_left_out(data):
    loaded, _, (problem,) = read_link(
        "file=a%26b/1.csv&source.start=2031-01-01&news.trades=9", data
    )
    assert problem.startswith("source: ") and loaded.settings == Settings(news={"trades": 9})


@pytest.mark.parametrize("name", ["mine.csv", "a&b/1.csv"])
def test_an_upload_cannot_travel_even_under_a_name_from_the_folder(data, name):
    loaded = load(Files(TradeFile("".join(TREASURY[:99]).encode(), name)), Settings())
    with pytest.raises(InputError, match="cannot travel"):
        write_link(loaded, Place(), data)


def test_a_link_opens_nothing_that_the_folder_does_not_list(data):
    for name in ("../outside.csv", data.parent / "outside.csv", "out.csv", ".hidden.csv"):
        for query in (f"file={name}", f"quotes={name}&file=a%26b/1.csv"):
            with pytest.raises(InputError, match="not among the files"):
                read_link(query, data)
    with pytest.raises(InputError, match="not among the files"):
        read_link("file=a%26b/1.csv", None)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("v=2&scenario=nothing", "version 2.*upgrade"),
        ("scenario=figure-9", "no scenario 'figure-9'"),
        ("v=1&news.times=" + "9" * MOST_CHARACTERS, "the most is 8,000"),
        ("&".join(f"market.key{k}=1" for k in range(99)), "over 20 values are bad"),
    ],
    ids=["version", "scenario", "length", "nonsense"],
)
def test_links_that_are_refused(query, message):
    with pytest.raises(InputError, match=message):
        read_link(query, None)


def test_settings_too_long_for_a_link_are_refused():
    span = {"start": "2000-08-15 09:00", "end": "09:30", "label": "x" * MOST_CHARACTERS}
    loaded = load(from_recipe({"scenario": "nothing"})[0], PAPER.replace(news={"spans": [span]}))
    with pytest.raises(InputError, match="send the saved settings"):
        write_link(loaded, Place(), None)


def test_the_axis_travels_and_tracking_is_ignored():
    loaded, place = load(*from_recipe({"scenario": "nothing"})), Place(5, axis="clock")
    query = write_link(loaded, place, None)
    assert query == "v=1&scenario=nothing&trade=5&axis=clock"
    assert read_link(f"{query}&fbclid=a&utm_source=b", None)[1:] == (place, [])


def test_keys_for_other_trades_are_named(data):
    for query, key in (("file=a%26b/1.csv&lesson=grid", "lesson"), ("quotes=q.csv", "quotes")):
        assert read_link(query, data).problems == [
            f"{key}: does not go with the link's other trades"
        ]


def test_all_subsets_travel_by_their_factors_unless_they_were_changed():
    tape, _ = from_recipe({"scenario": "nothing"})
    factors = ["wide_spread", "side", "large_trade", "opening", "closing", "news"]
    few = all_subsets(factors[:2])
    changed = [few[0].replace(weight=2), *few[1:]]
    for candidates, key in (
        (all_subsets(factors, jumps=False), "subsets"),
        (changed, "candidates"),
    ):
        settings = PAPER.replace(candidates=candidates)
        query = write_link(load(tape, settings), Place(), None)
        opened = read_link(query, None)
        assert f"&{key}" in query and (opened.loaded.settings, opened.problems) == (settings, [])


@pytest.mark.parametrize(
    "bad", ["subsets=3", "subsets.factors=side", "subsets.factors=[]&subsets.levels=0"]
)
def test_bad_subsets_are_named_and_left_out(bad):
    opened = read_link(f"scenario=nothing&{bad}", None)
    assert opened.loaded.settings == PAPER
    assert [problem.split(":")[0] for problem in opened.problems] == ["subsets"]
