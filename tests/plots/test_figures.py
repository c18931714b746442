import io
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.colors import to_hex

from jlsm.core.dataset import Item
from jlsm.plots.style import RED, label, labels
from jlsm.posterior.checks.result import Checks
from tests.posterior.synthetic import ordinal_items, synthetic


def written(figure):
    """The texts as they come out, after matplotlib has looked for mathematics in them."""
    stream = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(stream, format="svg")
    texts = ElementTree.fromstring(stream.getvalue()).findall(".//{*}text")
    return {(text.text or "").strip() for text in texts}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["map", "loadings", "items", "checks"])
def test_labels_come_out_literally_with_the_warning(fit, name):
    before = dict(matplotlib.rcParams)
    texts = written(getattr(fit, f"plot_{name}")())
    assert {"cost in $ or US$", "$\\bad{$", "_курит", "Not converged"} <= texts
    assert dict(matplotlib.rcParams) == before


def test_legends_keep_levels_with_underscores_and_dollars(fit):
    assert {"_north", "$5 to $10"} <= written(fit.plot_items(["office"]))
    assert {"_north", "$5 to $10"} <= written(fit.plot_map("office"))


def test_a_converged_fit_has_no_warning():
    assert "Not converged" not in written(synthetic(nodes=8, shape=(2, 1000))[0].plot_loadings())


def test_long_labels_are_cut_and_stay_distinct():
    assert label("How often do you meet your friends? (part 2)", 24) == "How often do y…(part 2)"
    assert len(label("问" * 40, 20)) <= 10
    assert len(set(labels([f"{'a' * 30}{middle}{'b' * 30}" for middle in "xy"]))) == 2


def test_each_chain_has_its_own_probabilities():
    moving, _ = synthetic(counts=[2] * 30 + [3] * 10 + [2] * 20 + [4] * 20)
    bars, strips = moving.plot_dimension().axes[:2]
    assert [line.get_ydata().tolist() for line in bars.lines] == [[0.75, 0.25, 0], [0.5, 0, 0.5]]
    assert [bar.get_height() for bar in bars.patches] == [0.625, 0.125, 0.25]
    assert strips.get_yticklabels()[1].get_text() == "1 (from K = 9)"


@pytest.mark.parametrize(("count", "panels"), [(8, 1), (170, 3)])
def test_the_heat_map_puts_each_number_beside_its_item(count, panels):
    many, _ = synthetic(ordinal_items(count), network=False, shape=(2, 10))
    figure, table = many.plot_loadings("varimax"), many.loadings("varimax", standardized=True)
    names = [tick.get_text() for ax in figure.axes[:panels] for tick in ax.get_yticklabels()]
    cells = np.vstack([ax.collections[0].get_array() for ax in figure.axes[:panels]])
    np.testing.assert_allclose(cells, table.loc[names])
    assert set(names) == set(table.abs().max(axis=1).nlargest(150).index)
    assert (np.diff(np.abs(cells).argmax(axis=1)) >= 0).all()
    assert ("Of 170 rows" in figure.get_supxlabel()) == (count > 150)


def test_bold_marks_the_intervals_that_exclude_zero():
    loading = np.array([[1.0], [0.0], [0.7]])
    figure = synthetic(ordinal_items(3), dimension=1, loading=loading)[0].plot_loadings(sort=False)
    assert [text.get_fontweight() for text in figure.axes[0].texts] == ["bold", "normal", "bold"]


def test_item_panels_draw_the_curves(fit):
    office, smokes = fit.plot_items(["office", "_курит"], "varimax").axes
    scores = office.lines[0].get_xdata()
    curves = fit.item_curves(["office", "_курит"], "varimax", scores=scores)["mean"].to_numpy()
    shown = [line.get_ydata() for line in [*office.lines, *smokes.lines]]
    np.testing.assert_allclose(shown, curves.reshape(5, -1)[[0, 1, 2, 4]])
    assert smokes.get_ylabel() == "P(1)"


@pytest.mark.filterwarnings("error")
def test_information_of_ten_factors():
    wide, _ = synthetic(ordinal_items(12), dimension=10, shape=(2, 10))
    ax = wide.plot_information().axes[9]
    total, *items = ax.lines
    table = wide.information(by="item", scores=total.get_xdata()).xs("F10")
    assert ax.get_xlabel() == "F10"
    np.testing.assert_allclose(total.get_ydata(), table.sum(axis=1))
    for line in items:
        np.testing.assert_allclose(line.get_ydata(), table[line.get_label()])


def test_a_flagged_statistic_comes_first_and_in_red(fit):
    checks = fit.check()
    row = checks.table.query("check == 'item fit' and item == 'visits'").index[0]
    observed = checks.table["observed"].to_numpy(copy=True)
    observed[row] = 50
    misfit = Checks(
        checks.table[["check", "statistic", "item", "other"]], observed, checks.replicated
    )
    (ax,) = (ax for ax in fit.plot_checks(misfit).axes if ax.get_title("right") == "Item fit")
    dots = ax.collections[-1]
    assert ax.get_yticklabels()[0].get_text() == "visits"
    assert dots.get_offsets()[0].tolist() == [50, 0]
    assert [to_hex(colour) == RED for colour in dots.get_facecolors()] == [True] + [False] * 7


@pytest.mark.parametrize("name", ["map", "loadings", "items", "information"])
def test_figures_of_factors_refuse_dimension_zero(name):
    with pytest.raises(ValueError, match="dimension is 0"):
        getattr(synthetic(dimension=0)[0], f"plot_{name}")()


@pytest.mark.parametrize("name", ["loadings", "items", "information"])
def test_figures_of_items_refuse_a_network_alone(name):
    with pytest.raises(ValueError, match="has no items"):
        getattr(synthetic(())[0], f"plot_{name}")()


def test_integer_names_and_many_levels():
    items = (Item(7, "ordinal", tuple(range(15))), Item(3, "gaussian"), Item(5, "count"))
    numbered, _ = synthetic(items)
    assert {"7", "3", "0", "14"} <= written(numbered.plot_items([7, 3]))
    assert {"7", "3", "5"} <= written(numbered.plot_map(7))


def test_importing_jlsm_does_not_import_matplotlib():
    code = "import jlsm, sys; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
