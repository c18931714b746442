import contextlib
import json

import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from jlsm.families.items import FAMILIES
from jlsm.inputs.formula import Term, parse_attributes, parse_tie_covariates
from jlsm.inputs.reading import read_dataset


def parse(text):
    return parse_attributes(text, FAMILIES)


def names_read(formula, columns):
    data = pd.DataFrame([[0] * len(columns), [1] * len(columns)], columns=columns)
    return [item.name for item in read_dataset(None, formula, data).items]


def test_terms_keep_their_order_and_families():
    assert parse("b + a ~ ordinal(z, 'q*', levels=[-1, 0.5, 'x'])\n + covariate(`my age`)") == [
        Term("gaussian", "b"),
        Term("gaussian", "a"),
        Term("ordinal", "z", False, (-1, 0.5, "x")),
        Term("ordinal", "q*", True, (-1, 0.5, "x")),
        Term("covariate", "my age"),
    ]


@pytest.mark.parametrize(
    "text",
    ["a + b", "~ a + b", "a + b ~ 1", "a ~ gaussian (b)", "gaussian(\n a,\n b,\n)", "'a'+“b”"],
)
def test_spellings_of_two_gaussian_items(text):
    assert [(term.function, term.name) for term in parse(text)] == [
        ("gaussian", "a"),
        ("gaussian", "b"),
    ]


def test_levels_may_be_written_as_in_r():
    assert parse("ordinal(x, levels=c('a', 'b'))") == parse("ordinal(x, levels=['a', 'b'])")


@pytest.mark.parametrize(
    "name",
    ["y", "Q2.1", "class", "1st", "âge", "年龄", "µg", "ﬁt", "आयु", "_0", "levels", "None", 7],
)
def test_names_that_need_no_backticks(name):
    for formula in (f"{name}", f"binary({name})", f"binary(`{name}`)", f"binary('{name}')"):
        assert names_read(formula, [name, "other"]) == [name]


@pytest.mark.parametrize(
    "name", ["Q 2.1", "Q-1", "a+b", "a~b", "f(x)", "it's", "50%", "a*", "q[1]"]
)
def test_any_name_in_backticks_or_quotes(name):
    for formula in (f"`{name}`", f"binary(`{name}`)", f'binary("{name}")'):
        assert names_read(formula, ["Q", name, "a1", "q1"]) == [name]


def test_names_match_despite_stray_spaces_and_the_encoding_of_accents():
    assert names_read("âge + b", ["a\u0302ge", " b "]) == ["a\u0302ge", " b "]


def test_patterns_follow_the_table_and_pass_over_ids():
    assert names_read("binary('q*')", ["q2", "x", "q10", "q1"]) == ["q2", "q10", "q1"]
    assert names_read("gaussian('*')", ["Unnamed: 0", "ID", "x"]) == ["x"]


def test_thousands_of_terms():
    columns = [f"q{i}" for i in range(2000)]
    assert names_read(" +\n".join(f"binary({name})" for name in columns), columns) == columns
    assert names_read(f"binary({', '.join(columns)})", columns) == columns


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y ~ x", r"gaussian\(x\).*covariate\(x\)"),
        ("y ~ 0 + binary(x)", "own intercept"),
        ("Q-1", "'Q-1'.*backticks"),
        ("binary(Q-1)", "backticks"),
        ("Q 1", "backticks"),
        ("binary(a) binary(b)", r"Join terms with '\+'"),
        ("ordinal(q1:q5)", "'q1:q5'.*pattern"),
        ("ordinal(q*)", "quote a pattern"),
        ("a * b", "no interactions"),
        ("a +", r"one '\+'"),
        ("a + + b", r"one '\+'"),
        ("a ~", r"one '\+'"),
        ("a ~ binary(b) ~ binary(c)", "more than one '~'"),
        ("binary(a", "bracket is not closed"),
        ("binary(`a)", "backtick is not closed"),
        ("ordnal(a)", "Did you mean 'ordinal'"),
        ("log(a)", "Make new columns in pandas"),
        ("gaussian(log(a))", "Make new columns in pandas"),
        ("binary()", "holds column names"),
        ("ordinal(a, order=[1, 2])", "levels="),
        ("ordinal(a, levels=range(5))", "Write out the levels"),
        ("covariate(a)", "no item"),
        (" ", "no terms"),
        pytest.param("a+" * 500_001, "the limit is 1,000,000", id="too long"),
    ],
)
def test_formula_errors(text, message):
    with pytest.raises(ValueError, match=message):
        parse(text)


@pytest.mark.parametrize(
    ("formula", "columns", "message"),
    [
        ("binary(smokse)", ["age", "smokes"], "'smokse'.*Did you mean 'smokes'"),
        ("Age", ["age"], "Did you mean 'age'"),
        ("a + a", ["a"], "'a' more than once"),
        ("a ~ binary('*')", ["a", "b"], "'a' more than once"),
        ("a ~ covariate(a)", ["a"], "'a' more than once"),
        ("a", ["a", "a"], "2 columns called 'a'"),
        ("binary('z*')", ["a"], "matches no column"),
        ("a", ["a;b"], "check sep="),
    ],
)
def test_name_errors(formula, columns, message):
    with pytest.raises(ValueError, match=message):
        names_read(formula, columns)


def test_a_formula_is_text():
    with pytest.raises(TypeError, match="formula in a string, not list"):
        parse(["a", "b"])


def test_a_formula_is_never_evaluated(tmp_path):
    path = tmp_path / "made"
    call = f"open('{path}', 'w')"
    for text in (call, f"binary({call})", f"ordinal(a, levels=[{call}, 1])", f"{{{call}}}"):
        with pytest.raises(ValueError, match="Cannot read"):
            names_read(text, ["a"])
    assert not path.exists()


def test_tie_covariates():
    assert parse_tie_covariates("~ same(a, b) + sum(c)") == [
        Term("same", "a"),
        Term("same", "b"),
        Term("sum", "c"),
    ]
    for text, message in [
        ("sex", r"same\(sex\)"),
        ("y ~ same(a)", "no left side"),
        ("nodematch(a)", r"same\(\), absdiff\(\), sum\(\)"),
    ]:
        with pytest.raises(ValueError, match=message):
            parse_tie_covariates(text)


@given(
    st.lists(st.tuples(st.sampled_from(list(FAMILIES)), st.text(), st.booleans()), min_size=1),
    st.sampled_from(["+", " + ", "\n\t+ "]),
)
def test_any_names_survive_parsing(drawn, plus):
    terms = [Term(family, name, quoted or "`" in name) for family, name, quoted in drawn]
    written = [
        f"{t.function}({json.dumps(t.name, ensure_ascii=False) if t.quoted else f'`{t.name}`'})"
        for t in terms
    ]
    assert parse(plus.join(written)) == terms


PIECES = [*"ab1+~()[],=-`'\"* \n.\\", "binary(", "levels=", "covariate(", "c("]


@given(
    st.lists(st.lists(st.sampled_from(PIECES), max_size=10).map("".join), min_size=30, max_size=30)
)
@example(["binary(" * 500 + "a" + ")" * 500, "binary(" + "-" * 5000 + "a)", "a[b]", "binary(a)(b)"])
def test_any_text_gives_terms_or_a_value_error(texts):
    for text in texts:
        with contextlib.suppress(ValueError):
            assert all(term.function in (*FAMILIES, "covariate") for term in parse(text))
