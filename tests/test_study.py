"""The library, the commands and the dashboard ask one Study, and get one answer."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from html import escape
from io import StringIO

import builders
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import portdep
from portdep import Spec, Study
from portdep.study.inputs import Upload
from portdep.study.memo import Memo
from portdep_dashboard.controls import SETTINGS
from portdep_dashboard.desk import Desk
from portdep_dashboard.panels import Rendering
from portdep_dashboard.site import Site
from portdep_dashboard.store import Store
from portdep_dashboard.views import VIEWS
from portdep_dashboard.work import Edit, Work
from portdep_dashboard.workspace import Card, Workspace

PANELS = {panel.name: panel for view in VIEWS for panel in view.panels}
WEIGHTS = {"XOM": 0.3, "CVX": 0.2, "KO": 0.15, "JPM": 0.15, "BAC": 0.1, "AAPL": 0.1}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("book")
    portdep.sample_prices().loc["2019":"2021"].iloc[:, ::-1].to_csv(folder / "prices.csv")
    pd.Series(WEIGHTS, name="weight").rename_axis("ticker").to_csv(folder / "weights.csv")
    portdep.sample_sectors().to_csv(folder / "sectors.csv")
    return {name: folder / f"{name}.csv" for name in ("prices", "weights", "sectors")}


@pytest.fixture(scope="module")
def study(files):
    return Study(files["prices"], files["weights"], sectors=files["sectors"])


@pytest.fixture(scope="module")
def world():
    """Three markets in New York, and three in Asia that get most of the news a day late."""
    rng = np.random.default_rng(0)
    news = rng.normal(0, 0.01, (1001, 1))
    west = news[1:] + rng.normal(0, 0.005, (1000, 3))
    east = 0.2 * news[1:] + 0.8 * news[:-1] + rng.normal(0, 0.005, (1000, 3))
    return builders.frame(np.hstack([west, east])).set_axis(
        ["NY", "N2", "N3", "Tokyo", "T2", "T3"], axis=1
    )


def workspace(base, trial=None, choices=None, **settings):
    """That of a saved study, which may have other choices than the server's, and trial weights."""
    site = Site(base, Store(), {})
    edits = (Edit("a trial", trial),) if trial else ()
    site.store.save("me", Work("mine", "Mine", base.spec.replace(**choices or {}), "", edits))
    settings = site.defaults | {"work": "mine", "revision": "0", "boot": ""} | settings
    return Workspace(base, site.own, site.store, Desk(), "me", settings)


def plain_groups(returns):
    return portdep.find_groups(returns, sectors=portdep.sample_sectors())


# A question: the plain call, the Study's method, the command, and the card with its settings.
QUESTIONS = {
    "matrix": (portdep.codependence, Study.codependence, "matrix", "closest", {}),
    "groups": (plain_groups, Study.find_groups, "cluster --sectors {sectors}", "groups", {}),
    "tree": (
        lambda r: portdep.cluster(portdep.codependence(r, "kendall"), "ward", 4),
        lambda s: s.replace(measure="kendall", linkage="ward", n_clusters=4).cluster(),
        "cluster --measure kendall --linkage ward -k 4",
        "map",
        {"measure": "kendall", "linkage": "ward", "k": "4"},
    ),
    "changes": (portdep.through_time, Study.through_time, "changes", "changes", {}),
    "denoisers": (portdep.stability, Study.stability, "stability", "denoisers", {}),
    "leads": (portdep.lead_lag, Study.lead_lag, "lags", "leads", {}),
    "nonlinear": (portdep.nonlinear_pairs, Study.nonlinear_pairs, "pair", "nonlinear", {}),
    "pair": (
        lambda r: portdep.examine_pair(r, "KO", "AMD"),
        lambda s: s.examine_pair("KO", "AMD"),
        "pair KO AMD",
        "pair-tests",
        {"a": "KO", "b": "AMD"},
    ),
    "bets": (
        lambda r: portdep.diversification(r, WEIGHTS, groups=plain_groups(r)),
        Study.diversification,
        "diversify --weights {weights} --sectors {sectors}",
        "bets",
        {},
    ),
    "bets by sector": (
        lambda r: portdep.diversification(r, WEIGHTS, groups=portdep.sample_sectors()),
        lambda s: s.replace(group_by="sectors").diversification(),
        "diversify --weights {weights} --sectors {sectors} --group-by sectors",
        "bets",
        {"by": "sectors"},
    ),
    "trades": (
        lambda r: portdep.add_or_drop(r, WEIGHTS),
        Study.add_or_drop,
        "diversify --weights {weights} --show trades",
        "trades",
        {},
    ),
    "allocations": (
        lambda r: portdep.allocation(r, WEIGHTS, method="clip"),
        lambda s: s.replace(method="clip").allocation(),
        "diversify --weights {weights} --show allocations --method clip",
        "allocations",
        {"risk": "clip"},
    ),
    "active risk": (
        lambda r: portdep.diversification(r, WEIGHTS, benchmark="HD", groups=plain_groups(r)),
        lambda s: s.replace(benchmark="HD").diversification(),
        "diversify --weights {weights} --sectors {sectors} --benchmark HD",
        "bets",
        {"benchmark": "HD"},
    ),
    "exposures": (
        lambda r: portdep.exposures(r, WEIGHTS, ["HD", "GE"], groups=plain_groups(r)),
        lambda s: s.replace(factors=["HD", "GE"]).exposures(),
        "exposures --weights {weights} --sectors {sectors} --factors HD,GE",
        "exposures",
        {"factors": "HD|GE"},
    ),
    "replay": (
        lambda r: portdep.replay(r, WEIGHTS, groups=plain_groups(r)),
        Study.replay,
        "stress --weights {weights} --sectors {sectors}",
        "replay",
        {},
    ),
    "representatives": (
        lambda r: portdep.representatives(r, 3),
        lambda s: s.representatives(3),
        "diversify --pick 3",
        "stand-ins",
        {"pick": "3"},
    ),
}


@pytest.mark.parametrize("question", QUESTIONS)
def test_every_interface_gives_the_same_numbers_and_sentence(question, files, study, cli):
    plain, method, command, panel, settings = QUESTIONS[question]
    expected = plain(portdep.read_returns(files["prices"]))
    card = PANELS[panel].content(workspace(study, **settings))
    for result in (method(study), card.section.result):
        assert result.summary == expected.summary
        pd.testing.assert_frame_equal(result.to_frame(), expected.to_frame(), rtol=1e-9)
    arguments = [word.format(**files) for word in command.split()]
    answer = json.loads(cli(*arguments, files["prices"], "--json")[1])
    assert answer["summary"] == expected.summary
    numbers = expected.to_frame().select_dtypes("number")
    printed = pd.DataFrame(answer["table"]["data"], columns=answer["table"]["columns"])
    assert_allclose(printed[numbers.columns].astype(float), numbers, rtol=1e-9, atol=1e-14)


def test_the_report_says_what_the_commands_say(files, study, cli, tmp_path):
    book = [files["prices"], "--weights", files["weights"], "--sectors", files["sectors"]]
    cli("report", *book, "--denoiser", "zero", "-o", tmp_path / "command.html")
    portdep.write_report(study, tmp_path / "library.html", denoiser="zero")
    text = (tmp_path / "command.html").read_text(encoding="utf-8")
    assert text == (tmp_path / "library.html").read_text(encoding="utf-8")
    assert escape(json.loads(cli("diversify", *book, "--json")[1])["summary"]) in text
    assert "Eigenvalue zeroing method moves a correlation" in text


def python_of(components):
    return components[-1].children[-1].children[1].children


def run(script, capsys):
    names = {}
    exec(script, names)
    return names["card"], capsys.readouterr().out


def assert_same_card(card, expected):
    assert card.finding == expected.finding
    for block, other in zip(card.blocks, expected.blocks, strict=True):
        if hasattr(block, "figure"):
            assert block.figure.to_json() == other.figure.to_json()
        elif hasattr(block, "frame"):
            pd.testing.assert_frame_equal(block.frame, other.frame)
        else:
            assert str(block) == str(other)


CHOSEN_ONCE = {"start", "end", "frequency", "clean", "by", "nav", "benchmark", "factors"}
CHOSEN = {"start": "2020-06", "measure": "spearman", "linkage": "ward", "market": "remove"}
CHOSEN |= {"method": "clip", "trial": WEIGHTS | {"GE": 0.05}, "a": "PG", "find": "KO", "pick": "3"}
CHOSEN |= {"max_lag": "2", "split": "2021-03", "date": "2021-05-01"}
CHOSEN |= {"benchmark": "PG", "factors": "HD|MRK", "replay": "2020-09", "rank": "bets"}


@pytest.mark.parametrize("view", VIEWS, ids=lambda view: view.name)
def test_each_cards_python_prints_the_card_and_its_controls_are_on_the_view(
    view, study, capsys, monkeypatch, tmp_path
):
    monkeypatch.chdir(tmp_path)
    offered = {*view.controls, *(name for panel in view.panels for name in panel.controls)}
    for panel in view.panels:
        work = Rendering(panel, workspace(study, **CHOSEN))
        components, stamp = work.run()
        controls = {name for name, setting in SETTINGS.items() if setting.choice in stamp}
        if panel.name == "first-map":  # It has a linkage and a cut of its own.
            controls -= {"linkage", "k"}
        assert controls - CHOSEN_ONCE <= offered, panel.name
        shown = panel.content(work.workspace)
        if isinstance(shown, Card) and not panel.is_bare:
            card, printed = run(python_of(components), capsys)
            assert_same_card(card, shown.section)
            assert printed.startswith(shown.section.finding)


def test_the_python_of_an_upload_names_the_file_and_only_the_choices_that_matter(
    study, files, capsys, monkeypatch
):
    source = Upload.of("prices.csv", files["prices"].read_bytes())
    chosen = workspace(study, choices={"source": source, "values": "prices"}, measure="dcor", k="3")
    script = python_of(Rendering(PANELS["spectrum"], chosen).run()[0])
    assert re.findall(r"(\w+)='(.*)'", script) == [("source", "prices.csv"), ("values", "prices")]
    monkeypatch.chdir(files["prices"].parent)
    assert run(script, capsys)[0].finding.startswith(study.spectrum().summary)


@pytest.mark.parametrize(
    ("panel", "change", "stands"),
    [
        ("comparison", {"linkage": "ward"}, False),
        ("nonlinear", {"k": "3"}, True),
        ("changes", {"measure": "dcor"}, True),
        ("changes", {"end": "2020"}, False),
        ("stand-ins", {"trial": {"KO": 0.5, "XOM": 0.5}}, True),
        ("trades", {"trial": {"KO": 0.5, "XOM": 0.5}}, False),
        ("map", {"find": "KO"}, False),
        ("map", {"k": "oops"}, False),
    ],
)
def test_a_card_depends_on_just_the_settings_that_it_reads(study, panel, change, stands):
    stamp = Rendering(PANELS[panel], workspace(study)).run()[1]
    assert workspace(study, **change).matches(stamp) == stands


def test_a_result_is_shared_until_a_choice_that_it_read_changes(files):
    study = Study(files["prices"], files["weights"])
    matrix, groups = study.codependence(), study.find_groups()
    other = study.replace(linkage="ward", weights={"KO": 1, "PEP": 1}, denoiser="clip")
    assert (other.codependence() is matrix, other.find_groups() is groups) == (True, True)
    assert study.replace(seed=1).codependence() is matrix
    assert study.replace(seed=1).find_groups() is not groups
    assert (
        study.replace(start=2020).codependence().summary
        == portdep.codependence(study.returns["2020":]).summary
    )


def test_the_memo_is_bounded_keeps_what_it_started_with_and_computes_once():
    memo, calls = Memo(), []

    def get(key):
        return memo.get("step", key, Spec(), lambda: calls.append(key) or np.zeros(125_000))

    get("k")
    memo = memo.bounded(2_500_000)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(get, "a" * 8))
    for key in "bacabk":
        get(key)
    assert calls == list("kabcb")


def test_a_spec_survives_json_and_refuses_what_it_does_not_know(files):
    spec = Spec.of(source=files["prices"], weights=WEIGHTS, decimal=".", end=2020, clean=False)
    assert Spec.of(**json.loads(json.dumps(spec.to_dict()))) == spec
    for choices, cause in [
        ({"mesure": "dcor"}, "Did you mean 'measure'"),
        ({"linkage": "x"}, "Unknown linkage"),
    ]:
        with pytest.raises(portdep.InputError, match=cause):
            Study(**choices)


def test_prices_returns_and_open_files_are_the_same_source(files, study):
    prices = portdep.read_prices(files["prices"])
    sources = [
        prices,
        portdep.to_returns(prices),
        study.data,
        StringIO(files["prices"].read_text()),
    ]
    for source in sources:
        pd.testing.assert_frame_equal(Study(source).returns, study.returns)


def test_notes_follow_the_assets_and_dates_in_use(tmp_path):
    prices = portdep.sample_prices()
    prices.loc["2005-05-26", "AAPL"] *= 100
    returns = portdep.to_returns(prices)
    for result in (
        portdep.codependence(returns),
        portdep.diversification(returns, {"AAPL": 1, "KO": 1}),
    ):
        assert "AAPL (1 from 2005-05-26)" in " ".join(result.notes)
    assert "AAPL" not in " ".join(portdep.diversification(returns, {"XOM": 1, "KO": 1}).notes)
    assert "AAPL" not in " ".join(Study(prices, start=2020).notes)
    portdep.write_report(returns.loc["2020":, ["KO", "PEP", "XOM", "CVX"]], tmp_path / "r.html")
    assert "AAPL" not in (tmp_path / "r.html").read_text(encoding="utf-8").partition("<script>")[0]


def test_different_closing_hours_switch_every_interface_to_weeks(world, cli, tmp_path):
    world.to_csv(tmp_path / "r.csv")
    weekly = portdep.diversification(portdep.compound(world, frequency="weekly"))
    daily = portdep.diversification(world)
    assert daily.effective_bets > 1.25 * weekly.effective_bets
    assert "close at different hours" in " ".join(daily.notes)
    assert "These are daily" not in " ".join(Study(portdep.Dataset.of(world)).notes)
    assert Study(world).diversification().effective_bets == pytest.approx(weekly.effective_bets)
    answer = json.loads(cli("diversify", tmp_path / "r.csv", "--json")[1])
    assert answer["effective_bets"] == pytest.approx(weekly.effective_bets)
    portdep.write_report(world, tmp_path / "r.html")
    assert f"{weekly.effective_bets:.1f} independent bets" in (tmp_path / "r.html").read_text(
        encoding="utf-8"
    )
    for frequency in ("daily", "native"):
        assert len(Study(world, frequency=frequency).returns) == len(world)
    assert len(Study(world).period("2021-01", "2021-03").returns) == 12


@pytest.mark.parametrize("year", [None, 2008, 2020])
def test_one_market_never_switches(year):
    assert not Study(start=year, end=year).is_switched


def test_a_lead_that_is_listed_is_there_when_its_pair_is_opened(world):
    study = Study(world)
    leader, follower = study.lead_lag().pairs.loc[0, ["leader", "follower"]]
    sentence = study.examine_pair(leader, follower, all_tests=False).summary
    assert "weekly" in sentence
    assert f"{leader} leads {follower} by 1 day" in sentence
