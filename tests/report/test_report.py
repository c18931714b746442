import base64
import os
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import jlsm
from jlsm.core.dataset import Item
from jlsm.report.page import table
from tests.posterior.synthetic import ordinal_items, synthetic
from tests.posterior.trait_fits import confirmatory_fit, joint_fit

TITLE = "</title><i>Year 9</i> & 10"
SECTIONS = ["findings", "details", "checks", "convergence", "data", "priors"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.source, self.tags, self.texts = path.read_text(encoding="utf-8"), [], []
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)

    @property
    def sections(self):
        return [attributes["id"] for tag, attributes in self.tags if tag == "section"]

    @property
    def pictures(self):
        sources = [attributes["src"] for tag, attributes in self.tags if tag == "img"]
        return [ElementTree.fromstring(base64.b64decode(src.split(",")[1])) for src in sources]


def reported(fit, folder, **options):
    fit.report(folder / "report.html", **options)
    return Page(folder / "report.html")


@pytest.fixture(scope="module")
def page(fit, tmp_path_factory):
    return reported(fit, tmp_path_factory.mktemp("report"), title=TITLE, color="office")


def test_what_is_unsettled_comes_first(fit, page):
    assert page.sections == SECTIONS
    assert page.texts.index(fit.verdict.problems[0]) < page.texts.index("Findings")


def test_labels_stay_text(page):
    assert {TITLE, "<script>alert(1)</script>", "office[<b>west</b>]"} <= set(page.texts)
    assert not {"script", "b", "i"} & {tag for tag, _ in page.tags}
    assert not any(picture.findall(".//{*}script") for picture in page.pictures)
    assert "<b>west</b>" in page.pictures[2].itertext()


def test_nothing_is_fetched(page):
    links = [
        value for _, found in page.tags for name, value in found.items() if name in ("src", "href")
    ]
    for picture in page.pictures:
        links += [v for node in picture.iter() for name, v in node.items() if name.endswith("href")]
    assert len(page.pictures) == 6
    assert all(link.startswith(("data:image/", "#")) for link in links)
    assert not re.search(r"url\(|@import", page.source)


def test_the_tables_hold_the_fits_numbers(fit, page):
    rotation = re.search(r"Rotation: (\w+)", page.source)[1]
    row = [*fit.loadings(rotation, standardized=True).loc["visits"], fit.communalities()["visits"]]
    text = "|".join(page.texts)
    assert "|".join(["visits", *(f"{x:z.3f}" for x in row)]) in text
    assert "|".join(["reciprocity", *(f"{x:z.3f}" for x in fit.tie_effects().iloc[0])]) in text
    assert all(
        "|".join(prior) in text for prior in fit.specification.describe_priors(fit.dataset).items()
    )
    assert "residual variance|IG(0.5, 0.2)" in text
    assert "curvature" not in text


def test_a_loaded_fit_writes_the_same_page(fit, page, tmp_path):
    fit.save(tmp_path / "fit.nc")
    again = reported(jlsm.load(tmp_path / "fit.nc"), tmp_path, title=TITLE, color="office")
    assert again.source == page.source
    assert not pyplot.get_fignums()


def test_a_converged_fit_starts_with_the_findings(tmp_path):
    page = reported(synthetic((), nodes=8, shape=(2, 1000))[0], tmp_path)
    assert page.sections == SECTIONS
    assert "Not converged" not in page.source


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("options", "sentence", "pictures"),
    [
        ({"dimension": 0}, "With no factors", 1),
        ({"dimension": 0, "network": False}, "With no factors", 1),
        ({"dimension": 1, "network": False, "covariates": True}, "not item bias", 5),
        ({"items": (), "counts": [2, 2, 3]}, "Rotation: none", 4),
        ({"items": (Item("ሰላም 喜欢\x00", "gaussian"),)}, "Rotation: none", 6),
        ({"items": ordinal_items(4), "loading": [[1, 0], [1, 0], [0, 1], [0, 1]]}, "oblimin", 6),
        ({"items": ordinal_items(3), "loading": [[1, 0]] * 3}, "Rotation: oblimin", 6),
    ],
)
def test_every_shape_of_model(options, sentence, pictures, tmp_path):
    if "loading" in options:
        options = options | {"loading": np.array(options["loading"], dtype=float)}
    page = reported(synthetic(**options)[0], tmp_path)
    assert sentence in page.source
    assert len(page.pictures) == pictures


def test_traits_lead_the_page_and_bring_their_priors(tmp_path):
    page = reported(joint_fit()[0], tmp_path, checks=False)
    text = "|".join(page.texts)
    assert (
        text.index("Are tied people alike?") < text.index("Measurement") < text.index("Dimension")
    )
    assert "Similarity" in page.pictures[0].itertext()
    assert "curvature|N(0, 0.0625)" in text
    text = "|".join(reported(confirmatory_fit()[0], tmp_path, checks=False).texts)
    assert "trait loadings|N(0, 4)" in text
    assert "curvature" not in text


def test_a_failure_leaves_the_earlier_page_whole(tmp_path, monkeypatch):
    fit, path = synthetic(())[0], tmp_path / "report.html"
    path.write_text("earlier")
    with pytest.raises(TypeError, match=r"result of fit\.check"):
        fit.report(path, checks="yes")

    def full_disk(descriptor):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        fit.report(path, checks=False)
    assert path.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [path]


def test_a_table_says_when_it_scrolls_or_is_cut():
    def numbers(count):
        return table(pd.DataFrame({"x": np.ones(count)}))

    assert "scrolls" not in numbers(60)
    assert "<p>61 rows, in a box that scrolls" in numbers(61)
    assert "The first 1,000 of 1,200 rows" in numbers(1200)
    assert numbers(1200).count("<tr>") == 1 + 1000


def test_a_factorisation_reports_its_own_priors(tmp_path):
    wide = jlsm.simulate(20, 4, dimension=1, network=False, seed=1).data
    ratings = wide.rename_axis(index="user", columns="film").stack().reset_index(name="stars")
    columns = {"row": "user", "column": "film", "value": "stars"}
    model = jlsm.BPMF(ratings, **columns, dimension=1, offsets=False, noise_variance=0.5)
    fit = model.fit(chains=2, draws=50, warmup=50, seed=1, n_jobs=1, progress=False)
    text = "|".join(reported(fit, tmp_path).texts)
    assert "row and column offsets|none" in text
    assert "noise variance|fixed at 0.5" in text
    assert "intercept|N(" not in text
