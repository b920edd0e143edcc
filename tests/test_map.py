"""The map tells one story: a group is one branch, one block, one colour and one name."""

import json
from itertools import combinations

import builders
import numpy as np
import pandas as pd
import pytest
from browser import chromium
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from plotly.offline import get_plotlyjs
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import portdep
from portdep import figures
from portdep.figures.scale import Scale
from portdep.figures.style import GREY, group_colour
from portdep.sections import structure

FUNDS = [f"State Street Select Sector SPDR {name} ETF" for name in ("Energy", "Health", "Banks")]


@pytest.fixture(scope="module")
def study():
    return portdep.Study()


def drawn(section):
    return section.blocks[0].figure


def branches(tree):
    """The set of leaves and the height of each node, by scipy."""
    _, nodes = hierarchy.to_tree(tree.linkage, rd=True)
    return {frozenset(node.pre_order()): node for node in nodes}


@given(st.lists(st.integers(0, 4), min_size=2, max_size=14), st.integers(0, 999), st.booleans())
def test_each_group_is_one_branch_at_honest_heights(numbers, seed, ties):
    points = np.random.default_rng(seed).normal(size=(len(numbers), 2))
    distance = squareform(pdist(points.round() if ties else points))
    numbers = np.array(numbers)
    matrix = pd.DataFrame(distance)
    tree = portdep.cluster(matrix, groups=pd.Series(numbers))
    assert hierarchy.is_valid_linkage(tree.linkage)
    assert hierarchy.is_monotonic(tree.linkage)
    assert tree.labels.tolist() == numbers.tolist()
    nodes = branches(tree)
    for number in set(numbers) - {0}:
        assert frozenset(np.flatnonzero(numbers == number)) in nodes
    for leaves, node in nodes.items():
        if node.is_leaf():
            continue
        mean = distance[np.ix_(node.left.pre_order(), node.right.pre_order())].mean()
        inside = set(numbers[list(leaves)])
        if len(inside) > 1 or inside == {0}:
            assert node.dist == pytest.approx(mean, abs=1e-9)
        else:
            assert node.dist <= mean + 1e-9


def test_groups_that_stand_apart_give_the_plain_tree():
    table, truth = builders.planted([5, 4, 3], 1500)
    matrix = portdep.codependence(table)
    tree = portdep.cluster(matrix, groups=pd.Series(np.asarray(truth) + 1, table.columns))
    expected = hierarchy.linkage(squareform(matrix.distance), "average")
    assert_allclose(hierarchy.cophenet(tree.linkage), hierarchy.cophenet(expected), atol=1e-10)


@pytest.mark.parametrize(
    "options",
    [
        {"groups": pd.Series({"A000": "x"})},
        {"groups": pd.Series({"other": 1})},
        {"groups": pd.Series({"A000": 1}), "linkage": "ward"},
    ],
)
def test_unusable_groups_are_refused(options):
    with pytest.raises(portdep.InputError, match="groups"):
        portdep.cluster(portdep.codependence(builders.returns()), **options)


def test_by_default_the_tree_has_the_groups(study):
    found = study.find_groups()
    tree = study.cluster()
    assert tree.labels.to_dict() == found.labels.to_dict()
    assert np.count_nonzero(np.diff(tree.labels[tree.order])) == found.n_groups - 1
    assert study.tree().order == tree.order
    assert study.partition().names.equals(found.names)


@pytest.mark.parametrize("choices", [{"linkage": "average"}, {"n_clusters": 4}])
def test_a_choice_gives_scipys_tree_and_a_page_of_clusters(study, choices):
    chosen = study.replace(**choices)
    expected = hierarchy.linkage(squareform(study.codependence().distance), "average")
    assert_allclose(hierarchy.cophenet(chosen.cluster().linkage), hierarchy.cophenet(expected))
    for name in ("tree_map", "groups", "group_matrix", "network", "planar"):
        section = getattr(structure, name)(chosen)
        words = [section.finding]
        for block in section.blocks:
            words += [getattr(block, "caption", ""), getattr(block, "title", "")]
            if hasattr(block, "figure"):
                shown = json.loads(block.figure.to_json())
                del shown["layout"]["template"]
                words.append(json.dumps(shown))
        text = " ".join(words).lower()
        assert "cluster" in text
        assert "group" not in text
        assert not any(group_colour(number) in text for number in range(1, 31))


@pytest.mark.parametrize("choices", [{}, {"n_clusters": 4}])
def test_one_colour_and_one_name_in_every_figure(study, choices):
    study = study.replace(**choices)
    partition = study.partition()

    def labelled(figure):
        labels = [one for one in figure.layout.annotations if one.name == partition.word]
        return {one.text.replace("<br>", " "): one.arrowcolor for one in labels}

    on_map = labelled(drawn(structure.tree_map(study)))
    assert set(on_map) == set(partition.names)
    assert len({GREY, *on_map.values()}) == len(on_map) + 1
    for section in (structure.network, structure.planar):
        traces = drawn(section(study)).data
        assert {one.name: one.marker.color for one in traces if one.showlegend} == on_map
    ticks = drawn(structure.group_matrix(study)).layout.yaxis.ticktext
    assert set(ticks) == {f'{name} <span style="color:{c}">■</span>' for name, c in on_map.items()}
    if not choices:
        assert on_map == {name: group_colour(n) for n, name in partition.names.items()}


def test_a_matrix_without_rows_has_clusters(study):
    given = portdep.Study(portdep.from_matrix(study.returns.corr()))
    assert given.groups_if_any() is None
    assert given.partition().word == "cluster"
    assert given.cluster().labels.equals(portdep.cluster(study.codependence()).labels)
    for section in (structure.tree_map, structure.groups, structure.group_matrix):
        assert "cluster" in section(given).finding


def test_only_an_asset_without_a_group_is_grey(study):
    matrix = study.codependence()
    tree = portdep.cluster(matrix, groups=study.find_groups().labels.drop("GE"))
    lines = [one for one in figures.tree_map(matrix, tree).data if one.xaxis == "x2"][:-1]
    (grey,) = [one for one in lines if one.line.color == GREY]
    assert [tree.order[int(row)] for row in grey.y[grey.x == 0]] == ["GE"]


def test_the_group_matrix_has_the_mean_of_each_block(study):
    labels = study.find_groups().labels
    correlation = study.returns.corr()
    order = labels[study.tree().order].unique()
    members = [labels.index[labels == number] for number in order]
    expected = [
        [
            np.mean([correlation.at[a, b] for a in rows for b in columns if a != b])
            for columns in members
        ]
        for rows in members
    ]
    assert_allclose(drawn(structure.group_matrix(study)).data[0].z, expected)


def test_without_groups_the_page_says_so():
    study = portdep.Study(builders.planted([8], 300)[0])
    assert study.cluster().n_clusters == 1
    assert "do not divide" in structure.group_matrix(study).finding
    assert drawn(structure.tree_map(study)).layout.annotations[0].text == "All assets"


def test_with_too_few_rows_for_groups_the_map_has_clusters():
    study = portdep.Study(builders.returns(15, 6))
    assert study.partition().word == "cluster"
    assert structure.groups(study).blocks[0].frame["size"].sum() == 6


def test_colours_span_the_data():
    stocks = Scale.spanning(np.linspace(0.31, 0.69, 1000))
    assert (stocks.low, stocks.high) == (0.3, 0.7)
    hedged = Scale.spanning(np.r_[np.linspace(0.31, 0.69, 990), np.full(10, -0.38)])
    assert (hedged.low, hedged.high) == (-0.4, 0.7)
    difference = Scale.spanning(np.linspace(0.1, 0.19, 100), centred=True)
    assert (difference.low, difference.high) == (-0.2, 0.2)


def test_the_study_has_the_researchers_tools(study):
    assert study.planar_graph().edges.equals(portdep.planar_graph(study.codependence()).edges)
    detoned = study.replace(denoiser="sample").detone(n_components=2)
    assert_allclose(detoned, portdep.detone(study.returns.corr(), 2))
    rolling = portdep.rolling_codependence(study.returns, window=100, step=400)
    assert_allclose(study.rolling_codependence(window=100, step=400), rolling)


@pytest.fixture(scope="module")
def show():
    """Draw a figure in a browser, at some width, with or without the script."""
    with chromium() as browser:
        page = browser.new_page()
        page.set_content(
            f"<script>{get_plotlyjs()}</script><script>{figures.zoom_script()}</script>"
        )
        draw = """async ([{ data, layout }, config, width]) => {
            document.body.innerHTML = `<div id="plot" style="width: ${width}px"></div>`;
            await Plotly.newPlot("plot", data, layout, config);
        }"""

        def show(figure, width):
            page.evaluate(draw, [json.loads(figure.to_json()), figures.CONFIG, width])
            settle(page)
            return page

        yield show


def settle(page):
    """Wait for ten frames in which the script has changed nothing."""
    page.evaluate("""async () => {
        for (let quiet = 0, last; quiet < 10; quiet++) {
            await new Promise(requestAnimationFrame);
            if (last !== plot.textContent) [quiet, last] = [0, plot.textContent];
        }
    }""")


def visible(page, selector):
    """The texts that show, after checking that no two overlap."""
    script = """texts => texts.filter(text => getComputedStyle(text).visibility == "visible")
        .map(text => [text.textContent, text.getBoundingClientRect()])"""
    found = page.locator(selector).evaluate_all(script)
    for (first, a), (second, b) in combinations(found, 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
        assert min(across, down) <= 2, (first, second)  # A line's box has room above its letters.
    return [text for text, _ in found]


@pytest.mark.parametrize("width", [520, 1200])
def test_in_a_browser_matrices_are_square_and_no_labels_overlap(show, width):
    table, truth = builders.planted([9, 3, 2, 2, 2], 400)
    table.columns = [*FUNDS, *table.columns[3:]]
    groups = pd.Series(np.asarray(truth) + 1, table.columns)
    matrix = portdep.codependence(table)
    tree = portdep.cluster(matrix, groups=groups)
    both = {"Before": matrix.dependence, "After": matrix.dependence}
    for figure in (figures.tree_map(matrix, tree), figures.matrices(both, tree.order)):
        page = show(figure, width)
        sides = page.evaluate("['xaxis', 'yaxis'].map(axis => plot._fullLayout[axis]._length)")
        assert sides[0] == pytest.approx(sides[1], abs=1)
        visible(page, "#plot text")
    for graph in (portdep.spanning_tree(matrix), portdep.planar_graph(matrix)):
        names = visible(show(figures.network(graph, groups), width), ".textpoint text")
        assert {"Energy…", "Health…", "Banks…"} < set(names)
        assert len(names) == len(groups)


def test_in_a_browser_a_large_map_gives_values_on_hover_and_names_on_a_zoom(show):
    table = builders.returns(60, 510).rename(columns={"A007": FUNDS[0]})
    matrix = portdep.codependence(table)
    tree = portdep.cluster(matrix, n_clusters=3)
    page = show(figures.tree_map(matrix, tree), 1000)
    assert visible(page, ".ytick text") == []
    assert page.locator(".colorbar").count() == 1
    row = tree.order.index(FUNDS[0])
    first = min(row, 500)
    ends = [first - 0.5, first + 9.5]
    page.evaluate(
        "e => Plotly.relayout(plot, {'xaxis.range': e, 'yaxis.range': e.toReversed()})", ends
    )
    settle(page)
    assets = tree.order[first : first + 10]
    assert sorted(visible(page, ".xtick text")) == sorted(
        name[:21] + "…" * (name in FUNDS) for name in assets
    )
    correlation = table[assets].corr().to_numpy()
    values = [float(text.replace("−", "-")) for text in visible(page, ".textpoint text")]
    assert_allclose(values, correlation[~np.eye(10, dtype=bool)], atol=0.0051)

    column = first + (row == first)
    script = "([x, y]) => [[plot._fullLayout.xaxis, x], [plot._fullLayout.yaxis, y]].map(([a, v]) => a._offset + a.l2p(v))"
    x, y = page.evaluate(script, [column, row])
    page.locator("#plot").hover(position={"x": x, "y": y}, force=True)
    value = correlation[row - first, column - first]
    expected = f"{FUNDS[0]}{tree.order[column]}{round(100 * value)}%"
    assert page.locator(".hovertext").text_content().replace("−", "-") == expected
