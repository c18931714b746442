import numpy as np
import pandas as pd
import pytest

from jlsm import JLSM
from jlsm.families.ties.terms import term_values
from jlsm.inputs.newcomers import read_newcomers

PEOPLE = pd.DataFrame(
    {"age": [12, 13, 15, 12, 14], "town": ["ely", "ayr", "rye", "ayr", "ely"]}, index=list("abcde")
)
EDGES = pd.DataFrame({"source": list("abcdb"), "target": list("bcdea")})


def read(formula, ties="directed"):
    return JLSM(EDGES, None, PEOPLE, ties=ties, tie_covariates=formula).dataset


def test_numbers_give_one_term_and_categories_one_for_each_later_level():
    terms = read("receiver(age) + sender(town)").network.terms
    assert [x.label for x in terms] == ["receiver(age)", "sender(town)[ely]", "sender(town)[rye]"]
    assert [term_values(term, 0, 2) for term in terms] == [15, 1, 0]
    assert [term_values(term, 2, 0) for term in terms] == [12, 0, 1]


def test_undirected_ties_and_collinear_terms_are_refused():
    with pytest.raises(ValueError, match=r"sender\(age\) needs directed ties.*sum\(age\)"):
        read("sender(age)", "either")
    with pytest.raises(
        ValueError, match=r"'sum\(age\)' follows exactly from 'sender\(age\)', 'rec"
    ):
        read("sender(age) + receiver(age) + sum(age)")


def test_new_people_get_the_fitted_levels():
    dataset = read("receiver(age) + sender(town)")
    new = pd.DataFrame({"age": [11, 16], "town": ["rye", "ayr"]}, index=["x", "y"])
    ties = pd.DataFrame({"source": ["x", "a"], "target": ["b", "y"]})
    terms = read_newcomers(dataset, new, ties).ties[0].terms
    np.testing.assert_array_equal([term.values[5:] for term in terms], [[11, 16], [0, 0], [1, 0]])
    with pytest.raises(ValueError, match="The fit knows no others"):
        read_newcomers(dataset, new.assign(town="york"), ties)
