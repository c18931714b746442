"""The part of lavaan's model syntax that names traits and regresses them on columns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from jlsm.core.limits import require_within
from jlsm.inputs.formula import QUOTED, Term, parse_names
from jlsm.inputs.labels import suggestion, tidy

_QUOTED_OR_COMMENT = re.compile(rf"{QUOTED}|([#!][^\n\r]*)")
_OPERATOR = re.compile(r"= ?~|~~|~")
_EXAMPLE = "as in 'depression =~ dep1 + dep2 + dep3' or 'depression ~ sex'"
_LACKING = {
    r":=": "defined parameters (:=). Compute them from the draws in fit.to_inference_data()",
    r"<~": "composites (<~). Measure a trait with =~, or regress it on columns with ~",
    r"==|<|>": "constraints (==, <, >). Remove it: every loading and effect is free",
    r"\|": "statements on thresholds (|). Write ordinal(item) in attributes, which gives them",
    r"~\*~": "scaling factors (~*~). Remove it",
    r"[*?]": "fixed values, starting values or labels (*, ?). Remove them: every loading is free "
    "and every trait has variance 1. A pattern needs quotes, as in 'dep*'",
    r"(?i)^(group|level|block|class)\s*:": "blocks for groups or levels. Write one model for all",
    r":": "interactions or ranges (:). Make a product in pandas first, and list or match items",
    r"\(": "functions. Families go in attributes, and new columns are made in pandas first. Put "
    "a name with brackets in backticks",
}


@dataclass
class TraitTerms:
    """All that the statements say of one trait, in the order written."""

    items: list[Term] = field(default_factory=list)
    regressors: list[Term] = field(default_factory=list)


def parse_traits(text: str) -> dict[str, TraitTerms]:
    """The traits by name, in the order in which ``=~`` first names them."""
    if not isinstance(text, str):
        raise TypeError(f"traits must be a string, {_EXAMPLE}, not {type(text).__name__}.")
    require_within(len(text), "characters", "traits", "Use a pattern: depression =~ 'dep*'.")
    statements = [(words, *_cut(words, masked)) for words, masked in _statements(text)]
    traits = {
        _trait_name(words, left): TraitTerms()
        for words, left, sign, _ in statements
        if sign == "=~"
    }
    if not traits:
        raise ValueError(f"traits names no trait. Give its items with =~, {_EXAMPLE}.")
    for words, left, sign, right in statements:
        names = [tidy(term.name) for term in left]
        _refuse_paths(words, names, sign, [tidy(term.name) for term in right], traits)
        for name in names if sign != "~~" else ():
            (traits[name].items if sign == "=~" else traits[name].regressors).extend(right)
    return traits


def _error(words: str, advice: str) -> ValueError:
    return ValueError(f"Cannot use {tidy(words)[:200]!r} in traits. {advice}")


def _statements(text: str) -> Iterator[tuple[str, str]]:
    """Each statement without comments, and a copy of equal length with nothing in quotes."""
    text = _QUOTED_OR_COMMENT.sub(lambda match: "" if match[1] else match[0], text)
    masked = re.sub(QUOTED, lambda match: "x" * len(match[0]), text)
    masked = re.sub(r"(?<=[+~])\s+|(?<!\s)\s+(?=\+|=?~)", lambda gap: " " * len(gap[0]), masked)
    for line in re.finditer(r"[^;\s][^;\n\r]*", masked):
        yield text[line.start() : line.end()], line[0]


def _cut(words: str, masked: str) -> tuple[list[Term], str, list[Term]]:
    """A statement's left side, operator and right side."""
    for pattern, what in _LACKING.items():
        if re.search(pattern, masked):
            raise _error(words, f"jlsm has no {what}.")
    signs = list(_OPERATOR.finditer(masked))
    sides = [words[: signs[0].start()], words[signs[0].end() :]] if len(signs) == 1 else [""]
    if not all(side.strip() for side in sides):
        raise _error(
            words,
            f"A statement has one =~ or ~ between names, {_EXAMPLE}. Give each its own line, and "
            "end a line with + to continue it.",
        )
    sign = signs[0][0].replace(" ", "")
    if sign != "=~" and {"0", "1"} & {part.strip() for part in masked[signs[0].end() :].split("+")}:
        raise _error(words, "Every item has a free intercept and no trait has one. Remove it.")
    return parse_names(sides[0], "traits"), sign, parse_names(sides[1], "traits")


def _trait_name(words: str, left: list[Term]) -> str:
    name = tidy(left[0].name)
    if len(left) > 1 or not name:
        raise _error(words, "One name stands left of =~. Give each trait its own statement.")
    if re.fullmatch(r"F\d+", name):
        raise _error(
            words,
            f"F1, F2 and so on are the unnamed factors. Rename {name}, say to {name.lower()}.",
        )
    return name


def _refuse_paths(
    words: str, left: list[str], sign: str, right: list[str], traits: dict[str, TraitTerms]
) -> None:
    """Refuse what is not a trait's items, a trait's regressors, or two traits' correlation."""
    strangers = [name for name in left if name not in traits]
    latent = [name for name in right if name in traits]
    correlated = "All traits are correlated: see fit.factor_correlations()."
    if sign == "~~":
        if strangers or len(latent) < len(right) or set(left) & set(right):
            raise _error(
                words,
                "~~ can only join two traits, which are correlated anyway. A trait's variance is "
                "1, and items have free variances and no residual covariances. Remove it.",
            )
    elif sign == "=~":
        if others := [name for name in latent if name not in left]:
            raise _error(
                words,
                f"{others[0]!r} is a trait, and jlsm has no second-order traits. Remove the "
                f"statement or, if it is also an item, rename the trait. {correlated}",
            )
    elif strangers and latent:
        raise _error(
            words,
            f"An observed outcome cannot be regressed on a trait. Model {strangers[0]!r} in "
            "attributes and name it in no trait: it then loads on every trait.",
        )
    elif strangers:
        raise _error(
            words,
            f"{strangers[0]!r} is not a trait.{suggestion(strangers[0], traits)} A trait gets its "
            "items with =~, and predictors of items go in attributes, as covariate(x).",
        )
    elif latent:
        raise _error(words, f"A trait cannot be regressed on a trait. Remove it. {correlated}")
