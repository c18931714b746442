import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jlsm.inputs.formula import Term
from jlsm.inputs.labels import tidy
from jlsm.inputs.traits.syntax import parse_traits


def names(text):
    return {
        name: ([term.name for term in trait.items], [term.name for term in trait.regressors])
        for name, trait in parse_traits(text).items()
    }


@pytest.mark.parametrize(
    "text",
    [
        "a =~ x + y; b =~ z + x; a + b ~ sex; a ~ age",
        "a=~x\r\nb=~z+x\r\na=~y\r\nb~sex\r\na~sex+age\r\n",
        "a ~ sex + age;; b ~ sex; a =~ x + y; b =~ z + x; a ~~ b;",
        """
        # Don't mind "this; b =~ q
        a =~ x +   ! nor it's 1*this
             y
        b =~
             z
             # a gap

             + x
        a + b ~ sex
        a
          ~ age""",
    ],
)
def test_spellings_of_one_model(text):
    read = list(names(text).items())
    assert read == [("a", (["x", "y"], ["sex", "age"])), ("b", (["z", "x"], ["sex"]))]


def test_signs_in_quotes_are_part_of_the_name():
    (name, trait), *others = parse_traits("`well being` =~ `Q#1; a~b` + 'q[!3]*' + 1").items()
    assert (name, others) == ("well being", [])
    assert [(term.name, term.quoted) for term in trait.items] == [
        ("Q#1; a~b", False),
        ("q[!3]*", True),
        ("1", False),
    ]
    assert parse_traits("a =~ x; a ~ `1`")["a"].regressors == [Term("gaussian", "1")]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("x ~~ y", "no residual covariances"),
        ("a ~~ x", "only join two traits"),
        ("a ~~ a", "variance is 1"),
        ("a ~~ 0*b", "fixed values"),
        ("c =~ NA*x + y", "fixed values"),
        ("c =~ 0.5?x + y", "starting values"),
        ("c =~ dep*", "pattern needs quotes"),
        ("d := p*q", "defined parameters.*to_inference_data"),
        ("p == q", "constraints"),
        ("p > 0", "constraints"),
        ("c <~ x + y", "composites"),
        ("x | t1 + t2", "thresholds"),
        ("x ~*~ x", "scaling factors"),
        ("a ~ 1", "intercept"),
        ("x ~ 1 + sex", "intercept"),
        ("a ~ sex:age", "interactions"),
        ("level: 1", "groups or levels"),
        ("c =~ ordinal(x)", "Families go in attributes"),
        ("g =~ a + b", "second-order"),
        ("a ~ sex + b", "cannot be regressed on a trait"),
        ("grade ~ a", "observed outcome"),
        ("aa ~ sex", "'aa' is not a trait. Did you mean 'a'"),
        ("F1 =~ x + y", "Rename F1"),
        ("c + d =~ x + y", "One name"),
        ("c =~ x + y d =~ z + w", "one =~ or ~"),
        ("c = x + y", "one =~ or ~"),
        ("c =~", "one =~ or ~"),
        ("c =~ x y", "Join terms"),
        ("c =~ x - y", "joined by one"),
        ("c =~ x +", "joined by one"),
        ("c =~ 'x + y", "not closed"),
    ],
)
def test_syntax_that_is_lacking_is_refused_by_name(statement, message):
    with pytest.raises(ValueError, match=message):
        parse_traits(f"a =~ x + y + z\nb =~ u + v + w\n{statement}")


def test_text_without_a_trait_is_refused():
    with pytest.raises(ValueError, match="names no trait"):
        parse_traits("# a =~ x + y\n")
    with pytest.raises(TypeError, match="must be a string"):
        parse_traits({"a": ["x", "y"]})


PIECES = [*"abx1 \n\r;#!+~=*:|<>()[],'\"`“”\\-_.", "=~", "~~", "a =~ x", "F1", "__import__('os')"]


@given(st.one_of(st.text(), st.lists(st.sampled_from(PIECES)).map("".join)), st.booleans())
def test_any_text_gives_traits_with_items_or_a_value_error(text, after_a_statement):
    with contextlib.suppress(ValueError):
        traits = parse_traits("a =~ x" * after_a_statement + text)
        assert traits
        assert all(trait.items for trait in traits.values())


NAMES = st.text(st.characters(exclude_characters="`"), min_size=1).filter(
    lambda name: tidy(name) not in ("t0", "t1", "t2")
)


@given(
    st.lists(st.lists(NAMES, min_size=1, max_size=4), min_size=1, max_size=3),
    st.sampled_from(["+", " +\n", "\n + ", " + # it's; x\n\n"]),
    st.sampled_from([";", "\n", " ! `a\r\n"]),
)
def test_any_names_survive_any_layout(items, plus, end):
    lines = [f"t{at} =~ {plus.join(f'`{x}`' for x in some)}" for at, some in enumerate(items)]
    assert names(end.join(lines)) == {f"t{at}": (some, []) for at, some in enumerate(items)}
