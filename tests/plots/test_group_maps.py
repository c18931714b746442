import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.collections import LineCollection, PathCollection

from tests.posterior.turned_groups import grouped


@pytest.fixture(scope="module")
def fit():
    return grouped(trait=True)[0]


def dots(ax):
    return next(x for x in ax.collections if isinstance(x, PathCollection))


def test_the_default_is_the_first_groups_and_says_so(fit):
    figure = fit.plot_map(items=[])
    assert figure.subfigs[0].get_suptitle() == "The first 5 of 12 groups"
    positions = fit.positions(standardized=True).to_numpy()[:, :2]
    assert len(figure.axes) == 5
    for ax, members in zip(figure.axes, fit.dataset.pairs.members(), strict=False):
        np.testing.assert_allclose(dots(ax).get_offsets(), positions[members])
        (lines,) = (x for x in ax.collections if isinstance(x, LineCollection))
        assert 2 * len(lines.get_segments()) == fit.dataset.network.ties[members].nnz


def test_panels_share_their_colours(fit):
    figure = fit.plot_map("school", group=["r00", "r11"], items=[])
    one, other = (dots(ax).get_facecolors()[0] for ax in figure.axes)
    assert (one != other).any()
    assert [text.get_text() for text in figure.legends[0].texts] == ["east", "west"]
    rank = pd.Series(np.arange(len(fit.dataset.nodes)), fit.dataset.nodes)
    one, other = map(dots, fit.plot_map(rank, group=["r00", "r11"]).axes[:2])
    assert one.get_clim() == other.get_clim()


def test_one_group_has_the_whole_map(fit):
    ax = fit.plot_map(group="r03", factors=("F1", "F2")).axes[0]
    assert ax.get_title("left") == "room r03"
    assert len(dots(ax).get_offsets()) == 23
    assert "each group's own axis" in ax.get_xlabel()


def test_groups_that_cannot_be_drawn_are_refused(fit):
    with pytest.raises(ValueError, match="has no group 'r99'"):
        fit.plot_map(group="r99")
    with pytest.raises(ValueError, match="one group with ax="):
        fit.plot_map(group=["r00", "r01"], ax=pyplot.subplots()[1])


def test_the_report_has_the_groups(fit, tmp_path):
    fit.report(tmp_path / "report.html", checks=False)
    page = (tmp_path / "report.html").read_text()
    assert "ICC = 0.50" in page
    assert "Latent map" in page
