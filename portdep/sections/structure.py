"""Sections on what moves together."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from portdep import figures
from portdep._core.errors import InputError
from portdep.clustering.leaves import Spans
from portdep.clustering.network import Network
from portdep.clustering.partition import CLUSTER, Partition
from portdep.clustering.tree import Tree
from portdep.data.period import spans
from portdep.dependence.measures import MEASURES
from portdep.figures.heatmap import value_text
from portdep.figures.maps import MOST_GROUPS, group_means, largest_groups
from portdep.sections.blocks import Chart, Section, Table
from portdep.study.study import Study

_NAME_LETTERS = 48  # In a sentence: a sector and three tickers, but not three funds.
_NEIGHBOURS = 12  # On each side of an asset that is looked up: all of their names then fit.


def closest(study: Study) -> Section:
    """The closest pairs."""
    matrix = study.codependence()
    return Section.of(matrix, Table("Closest pairs", matrix.closest_pairs(100), 10, pairs=True))


def _branch_of(tree: Tree, asset: Hashable) -> tuple[int, int]:
    """The smallest branch around an asset that has some company in it, cut down to fit."""
    spans = Spans.of(tree.linkage)
    place = tree.order.index(asset)
    around = (spans.start <= place) & (place < spans.stop)
    large = around & (spans.stop - spans.start >= _NEIGHBOURS)
    branch = large.argmax() if large.any() else -1
    first = max(int(spans.start[branch]), place - _NEIGHBOURS)
    return first, min(int(spans.stop[branch]), place + _NEIGHBOURS + 1)


def tree_map(
    study: Study,
    focus: tuple[int, int] | None = None,
    find: Hashable | None = None,
    height: int = 600,
) -> Section:
    """The tree beside the matrix, with the groups, or the clusters of a chosen linkage or cut.

    It shows only the leaves of the slice `focus`, or else the branch of the asset to `find`.
    """
    tree = study.cluster()
    partition = study.partition()
    if focus is not None and not focus[0] + 1 < focus[1] <= len(tree.order):
        focus = None
    if focus is None and find in tree.order:
        focus = _branch_of(tree, find)
    matrix = study.codependence()
    picture = figures.tree_map(
        matrix, tree, groups=partition, sectors=study.sectors, focus=focus, mark=find, height=height
    )
    measure = MEASURES[matrix.measure]
    caption = (
        f"{measure.title}. {measure.purpose} Assets that join near the matrix move together, and "
        f"each box is a {partition.word}. Drag to zoom, and double-click to zoom out."
    )
    if partition.word == CLUSTER:
        members = tree.to_frame().assign(name=tree.labels.map(partition.names))
    else:
        members = study.find_groups().to_frame()
    return Section(
        tree.summary,
        [
            Chart(picture, caption, "map"),
            Table("Dependence matrix", matrix.dependence, 0),
            Table("Distance matrix", matrix.distance, 0),
            Table(f"{partition.word.capitalize()}s", members, 0),
        ],
        tree.notes,
        tree,
    )


def _clusters(tree: Tree, partition: Partition) -> Section:
    members = tree.to_frame().reset_index().groupby("cluster")["asset"]
    columns = {
        "name": partition.names,
        "size": members.size(),
        "members": members.agg(lambda names: ", ".join(map(str, names))),
    }
    table = pd.DataFrame(columns).rename_axis(CLUSTER)
    table = table.sort_values("size", ascending=False, kind="stable")
    finding = f"{tree.summary} Any tree can be cut, so this is no evidence that they are real."
    return Section(finding, [Table("Clusters", table, 25)], tree.notes, tree)


def groups(study: Study) -> Section:
    """The groups, and who trades with another sector. With a plain tree, its clusters."""
    partition = study.partition()
    if partition.word == CLUSTER:
        return _clusters(study.cluster(), partition)
    found = study.find_groups()
    tables = [Table("Groups", found.by_group(), 25)] if found.n_groups > 1 else []
    misfits = Table("Assets that trade with another sector", found.misfits, 10)
    return Section.of(found, *tables, misfits)


def _extremes(means: pd.DataFrame, partition: Partition, quantity: str) -> str:
    """The tightest group, and the two that are most and least alike."""
    names = {number: f"“{name}”" for number, name in partition.short_names(_NAME_LETTERS).items()}
    sentences = []
    within = pd.Series(np.diag(means), means.index).dropna()
    if len(within):
        sentences.append(
            f"The mean {quantity} is highest within {names[within.index[int(within.argmax())]]} "
            f"({value_text(within.max())})."
        )
    rows, columns = np.triu_indices(len(means), 1)
    between = means.to_numpy()[rows, columns]

    def pair(place: np.intp) -> str:
        first = names[means.index[rows[place]]]
        second = names[means.index[columns[place]]]
        return f"{first} with {second} ({value_text(between[place])})"

    if len(between) == 1:
        sentences.append(f"Between the two {partition.word}s it is {value_text(between[0])}.")
    else:
        sentences.append(
            f"Between {partition.word}s the {quantity} is highest for {pair(between.argmax())}, "
            f"and lowest for {pair(between.argmin())}."
        )
    return " ".join(sentences)


def group_matrix(study: Study) -> Section:
    """The mean dependence within each group or cluster, and between each two."""
    matrix = study.codependence()
    tree = study.cluster()
    partition = study.partition()
    word = partition.word
    means = group_means(matrix, tree, partition)
    if len(means) < 2:
        return Section(f"The assets do not divide into {word}s, so there are none to compare.")
    caption = f"Each cell is the mean over pairs of assets. The diagonal is within a {word}."
    if len(means) > MOST_GROUPS:
        caption += f" These are the {MOST_GROUPS} largest of {len(means):,}."
    picture = figures.group_matrix(matrix, tree, groups=partition)
    named = means.rename(index=partition.name_of, columns=partition.name_of)
    shown = largest_groups(means, partition)
    return Section(
        _extremes(means.loc[shown, shown], partition, MEASURES[matrix.measure].quantity),
        [Chart(picture, caption), Table(f"Matrix of {word}s", named.rename_axis(word), 0)],
    )


def _graph(study: Study, graph: Network, links: str) -> Section:
    partition = study.partition()
    caption = f"{links} Colours are {partition.word}s, and larger marks have more links."
    return Section.of(
        graph,
        Chart(figures.network(graph, partition), caption),
        Table("Centrality", graph.centrality, 5),
        Table("Links", graph.edges, 0),
    )


def network(study: Study) -> Section:
    """The spanning tree."""
    return _graph(study, study.spanning_tree(), "The shortest links that connect all assets.")


def planar(study: Study) -> Section:
    """The planar filtered graph."""
    links = "Strong links, three times as many as in the spanning tree, so that triangles show."
    return _graph(study, study.planar_graph(), links)


def nonlinear(study: Study) -> Section:
    """Dependence beyond the linear."""
    result = study.nonlinear_pairs()
    pairs = result.pairs.drop(columns=["pvalue", "explanation"])
    return Section.of(result, Table("Pairs with a curved link", pairs, 10, pairs=True))


def _two_measures(study: Study, versus: str) -> dict[str, Study]:
    if versus == study.spec.measure:
        raise InputError("Choose a different measure to compare with.")
    sides = (study, study.replace(measure=versus))
    return {MEASURES[side.spec.measure].title: side for side in sides}


def _two_periods(study: Study, split: str | None) -> dict[str, Study]:
    dates = study.data.returns.index
    n_after = len(study.data.between(split, None).returns) if split else (len(dates) + 1) // 2
    place = len(dates) - n_after
    opens, closes = spans(dates)
    until = str(closes[max(place - 1, 0)])[:10]
    since = str(opens[place])[:10]
    return {f"Until {until}": study.period(None, until), f"From {since}": study.period(since, None)}


def comparison(study: Study, versus: str | None = None, split: str | None = None) -> Section:
    """Two measures, or else the periods before and after a date, by default the middle one."""
    sides = _two_measures(study, versus) if versus else _two_periods(study, split)
    first, second = sides.values()
    result = first.compare_groups(second)
    matrices = {title: side.codependence().dependence for title, side in sides.items()}
    change = second.codependence().dependence - first.codependence().dependence
    order = study.tree().order
    partition = study.partition()
    signed = any(MEASURES[side.spec.measure].signed for side in sides.values())
    both = figures.matrices(
        matrices, order, signed=signed, groups=partition, title="Dependence", height=500
    )
    difference = figures.matrices(
        {"Second less first": change},
        order,
        centred=True,
        groups=partition,
        title="Difference",
        height=500,
    )
    return Section.of(
        result,
        Chart(both, "Both in the order of the tree."),
        Chart(difference, "Blue is higher in the second, and red is lower.", half=True),
        Table("Who moved", result.moved, 12, half=True),
    )
