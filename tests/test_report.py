from html import escape

import builders
import numpy as np
import pytest

import portdep
from portdep import figures


def test_findings_come_first_and_names_stay_text(tmp_path):
    table = builders.planted([4, 4], 300)[0].rename(
        columns={"A000": "</script><script>alert(1)</script>", "A001": "<b>x"}
    )
    portdep.write_report(table, tmp_path / "r.html", {"<b>x": 2, "A005": 1, "A006": 1}, rng=7)
    text = (tmp_path / "r.html").read_text(encoding="utf-8")
    body = text[text.index("<body>") : text.index("<script>")]
    assert (
        body.index(escape(portdep.stability(table, rng=7).summary))
        < body.index('class="plot"')
        < body.index("Seed</td><td>7")
    )
    assert "Your 3 holdings" in body
    assert "<b>x" not in body
    assert "<script>alert" not in text
    assert "Not available" not in body


@pytest.mark.parametrize("shape", [(10, 2), (30, 3), (25, 40)])
def test_small_and_odd_tables_get_what_can_be_said(tmp_path, shape):
    table = builders.returns(*shape).to_numpy()
    portdep.write_report(table, tmp_path / "r.html")
    assert escape(portdep.codependence(table).summary) in (tmp_path / "r.html").read_text(
        encoding="utf-8"
    )


def test_a_failed_run_leaves_the_old_file(tmp_path):
    (tmp_path / "r.html").write_text("old")
    with pytest.raises(portdep.InputError, match="none for X"):
        portdep.write_report(builders.returns(), tmp_path / "r.html", {"X": 1, "Y": 1})
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("r.html", "old")]


def test_the_heatmap_and_dendrogram_share_scipys_order(sample):
    from scipy.cluster.hierarchy import dendrogram

    matrix = portdep.codependence(sample)
    tree = portdep.cluster(matrix, n_clusters=4)
    figure, drawn = figures.tree_map(matrix, tree), dendrogram(tree.linkage, no_plot=True)
    np.testing.assert_allclose(
        figure.data[0].z, sample.corr().iloc[drawn["leaves"], drawn["leaves"]], atol=1e-7
    )
    # Each child's line runs to its parent's height, on a tree that lies on its side.
    lines = [trace for trace in figure.data if trace.type == "scatter" and trace.mode == "lines"]
    ours = np.vstack(
        [np.c_[np.reshape(t.y, (-1, 4))[:, 0], np.reshape(t.x, (-1, 4))[:, :2]] for t in lines]
    )
    places, heights = (np.array(drawn["icoord"]) - 5) / 10, np.array(drawn["dcoord"])
    theirs = np.r_[np.c_[places[:, 0], heights[:, :2]], np.c_[places[:, 3], heights[:, :1:-1]]]
    np.testing.assert_allclose(sorted(ours.tolist()), sorted(theirs.tolist()), atol=1e-6)


def test_a_large_heatmap_is_a_small_picture():
    matrix = portdep.codependence(builders.returns(60, 700))
    figure = figures.tree_map(matrix, portdep.cluster(matrix, n_clusters=3))
    assert (figure.data[0].type, len(figure.to_json()) < 700**2 * 3) == ("image", True)
