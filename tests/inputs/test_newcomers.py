import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from jlsm.inputs.newcomers import read_newcomers
from jlsm.inputs.reading import read_dataset

NAN = np.nan
KNOWN = pd.DataFrame(
    {"id": [1, 2, 3], "y": [0.5, 1, 2], "q": ["no", "yes", "no"], "town": ["a", "b", "b"]}
)
NEW = pd.DataFrame({"id": [8, 9], "y": [99, None], "q": ["YES ", None], "town": ["B", "a"]})


def edges(*pairs):
    return pd.DataFrame(pairs, columns=["source", "target"])


def fitted(formula="y ~ binary(q)", **options):
    network = edges((1, 2), (2, 1))
    return read_dataset(network, formula, KNOWN, id="id", missing_values=[99], **options)


def test_answers_are_coded_as_in_the_fit():
    new = read_newcomers(fitted("y ~ binary(q) + covariate(town)"), NEW)
    assert list(new.nodes) == [8, 9]
    assert_array_equal(new.answers.start, [0, 0, 1])
    assert (new.answers.node.tolist(), new.answers.value.tolist()) == ([0], [1])
    assert_array_equal(new.covariates, [[1], [0]])
    assert not new.ties


def test_a_long_fit_scores_long_or_wide_data():
    long = KNOWN.melt("id")
    dataset = read_dataset(None, "y ~ binary(q)", long, id="id", item="variable", answer="value")
    wide = NEW.assign(y=NAN)
    for data in (wide, wide.drop(columns="y").melt("id")):
        answers = read_newcomers(dataset, data).answers
        assert (answers.start.tolist(), answers.value.tolist()) == ([0, 0, 1], [1])
    with pytest.raises(ValueError, match="not fitted: 'qq'"):
        read_newcomers(dataset, wide.rename(columns={"q": "qq"}).melt("id"))


BLOCK = pd.DataFrame([[1, 0, 0], [0, 0, 1]], [8, 9], [1, 2, 3])


@pytest.mark.parametrize(
    "network",
    [
        edges((8, 1), (3, "9"), (8, 9), (1, 2), (2, 1)),
        nx.Graph([(8, 1), (3, 9)]),
        BLOCK,
        BLOCK.T,
        BLOCK.to_numpy(),
        BLOCK.rename(columns=str).iloc[::-1, ::-1],
        nx.to_pandas_adjacency(nx.Graph([(8, 1), (3, 9), (1, 2)])),
    ],
)
def test_ties_to_known_people_in_any_form(network):
    new = read_newcomers(fitted(), NEW[["id"]], network)
    assert_array_equal(new.ties[0].sent, BLOCK)
    assert_array_equal(new.ties[0].received, BLOCK)
    assert_array_equal(new.answers.start, [0, 0, 0])


@pytest.mark.parametrize(
    ("rule", "sent", "received"),
    [
        ("either", [1, 1, 1], [1, 1, 1]),
        ("both", [1, 0, 0], [1, 0, 0]),
        ("directed", [1, 1, 0], [1, 0, 1]),
    ],
)
def test_the_fits_rule_is_applied(rule, sent, received):
    new = read_newcomers(fitted(ties=rule), NEW, edges((8, 1), (1, 8), (8, 2), (3, 8)))
    assert_array_equal(new.ties[0].sent, [sent, [0, 0, 0]])
    assert_array_equal(new.ties[0].received, [received, [0, 0, 0]])


def test_what_a_matrix_does_not_cover_is_unknown():
    block = pd.DataFrame([[1, NAN]], [9], [3, 1])
    expected = [[NAN, NAN, NAN], [NAN, NAN, 1]]
    assert_array_equal(read_newcomers(fitted(ties="both"), NEW, block).ties[0].received, expected)
    directed = read_newcomers(fitted(ties="directed"), NEW, block)
    assert_array_equal(directed.ties[0].sent, expected)
    assert np.isnan(directed.ties[0].received).all()


def test_tie_terms_share_the_fitted_codes():
    dataset = fitted("binary(q)", tie_covariates="same(town) + sum(y)")
    new = read_newcomers(dataset, NEW.assign(town=["B", "0"], y=[3, 4]), BLOCK)
    assert_array_equal([term.values[3:] for term in new.ties[0].terms], [[1, 2], [3, 4]])


@pytest.mark.parametrize(
    ("data", "network", "message"),
    [
        (NEW.assign(q="maybe"), None, "'maybe', but its levels are 'no', 'yes'"),
        (NEW.assign(y=999), None, "999, far outside"),
        (NEW.drop(columns="q"), BLOCK, "lacks the fitted items 'q'.*empty column"),
        (NEW[["id"]], None, "lacks the fitted items"),
        (NEW.assign(id=[1, 9]), edges((9, 2)), "ids of their own, but 1"),
        (NEW, edges((8, 77)), "not in.*: 77"),
        (NEW, edges((8, 1), (1, 8), (9, 2)), "fit's ties are undirected"),
        (NEW, np.zeros((3, 2)), r"shape \(2, 3\), not \(3, 2\)"),
    ],
)
def test_unclear_newcomers_are_refused(data, network, message):
    with pytest.raises(ValueError, match=message):
        read_newcomers(fitted(), data, network)


IDS = [1, 2, 3, 8, 9]
KM = pd.DataFrame(np.add.outer(IDS, IDS), IDS, IDS)


def pair_values(matrices, network=None, **options):
    dataset = fitted(pair_covariates={"km": KM}, **options)
    network = edges((8, 1)) if network is None else network
    return read_newcomers(dataset, NEW, network, matrices).ties[0].terms[0].values


def test_pair_covariates_of_newcomers_follow_their_labels():
    lopsided = KM.add(np.multiply(IDS, 100), axis=0)
    values = pair_values({"km": lopsided.iloc[::-1, [3, 0, 4, 2, 1]]}, ties="directed")
    assert_array_equal(values[3:, :3], lopsided.iloc[3:, :3])
    assert_array_equal(values[:3, 3:], lopsided.iloc[:3, 3:])
    for block in (KM.iloc[3:, :3], KM.iloc[:3, 3:], KM.rename(columns=str).reset_index(names="id")):
        assert_array_equal(pair_values({"km": block})[3:, :3], KM.iloc[3:, :3])


def test_an_unobserved_pair_needs_no_covariate():
    ties = pd.DataFrame([[1, NAN, 0], [0, 0, 1]], IDS[3:], IDS[:3])
    values = pair_values({"km": KM.iloc[3:, :3].mask(ties.isna())}, ties)
    assert_array_equal(values[3:, :3], [[9, 0, 11], [10, 11, 12]])


@pytest.mark.parametrize(
    ("matrices", "ties", "message"),
    [
        (None, None, r"need pair_covariates\['km'\]"),
        ({"km": KM.to_numpy()}, None, "labelled by id"),
        ({"km": KM.iloc[:4, :4]}, None, r"missing .*\(1, 9\)"),
        ({"km": KM.iloc[3:, :3]}, "directed", r"missing .*\(1, 8\)"),
        ({"km": KM + np.tri(5)}, None, "not symmetric"),
    ],
)
def test_unclear_pair_covariates_are_refused(matrices, ties, message):
    with pytest.raises(ValueError, match=message):
        pair_values(matrices, ties=ties)


def test_pair_covariates_that_would_be_ignored_are_refused():
    with pytest.raises(ValueError, match="only if the fit has them"):
        read_newcomers(fitted(), NEW, BLOCK, {"km": KM})
