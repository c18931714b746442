"""Formulas are parsed into terms, and never evaluated."""

import ast
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from jlsm.core.limits import require_within
from jlsm.inputs.labels import clean, suggestion

QUOTED = r"""`[^`]*`|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|“[^”]*”|‘[^’]*’"""
_ATOM = re.compile(QUOTED + r"""|[^\s()\[\]{},=+~`"'“”‘’*/:^|%<>!&;$#?@\\-]+""")
_PLACEHOLDER = re.compile(r"_(\d+)")
_QUOTES = "\"'“‘"
_BACKTICKS = "Put a column name with spaces or signs in backticks, as in `Q-1`."


@dataclass(frozen=True)
class Term:
    """One column name, or a quoted name that may be a pattern, and how to model it."""

    function: str
    name: str
    quoted: bool = False
    levels: tuple[Any, ...] | None = None


def parse_attributes(text: str, families: Collection[str]) -> list[Term]:
    """The terms of an attribute formula, in the order written."""
    formula = _Formula(text, "attributes", [*families, "covariate"])
    sides = formula.sides
    if len(sides) > 2:
        raise ValueError("attributes has more than one '~'. Join further terms with '+'.")
    if len(sides) == 2 and sides[0]:
        if [formula.restore(token) for token in sides[1]] == ["1"]:
            sides = sides[:1]
        elif bare := [formula.restore(token) for token in sides[1] if "(" not in token]:
            raise ValueError(_bare_on_the_right(bare[0]))
    terms = [term for side in sides for token in side for term in formula.read(token)]
    if all(term.function == "covariate" for term in terms):
        raise ValueError(
            "attributes has covariates but no item for them to predict. Add an item, such as "
            "gaussian(y). Predictors of ties go in tie_covariates."
        )
    return terms


def parse_tie_covariates(text: str) -> list[Term]:
    """The terms of a formula such as ``same(sex) + absdiff(age)``."""
    formula = _Formula(text, "tie_covariates", ["same", "absdiff", "sum", "sender", "receiver"])
    *left, tokens = formula.sides
    if left not in ([], [[]]):
        raise ValueError("tie_covariates has no left side. Write 'same(sex) + absdiff(age)'.")
    if bare := [formula.restore(token) for token in tokens if "(" not in token]:
        raise ValueError(
            f"tie_covariates must say how {bare[0]} bears on a pair: same({bare[0]}), "
            f"absdiff({bare[0]}) or sum({bare[0]}), or for directed ties sender() or receiver()."
        )
    terms = [term for token in tokens for term in formula.read(token)]
    if any(term.levels is not None for term in terms):
        raise ValueError("The terms of tie_covariates take no levels=. Remove it.")
    return terms


def parse_names(text: str, argument: str) -> list[Term]:
    """Names and patterns joined by '+', in a text that has no calls and no '~'."""
    formula = _Formula(text, argument, [])
    return [term for token in formula.sides[0] for term in formula.read(token)]


def _bare_on_the_right(name: str) -> str:
    if name in ("0", "1"):
        return f"Every item has its own intercept. Remove the {name} from attributes."
    return (
        f"A bare {name} right of '~' is ambiguous. Write gaussian({name}) to model it jointly "
        f"with the other items, or covariate({name}) to use it as a predictor of them."
    )


class _Formula:
    """A formula cut into sides and terms.

    Names and strings are swapped for placeholders first, since formulaic and Python's parser
    would rewrite or reject many of them.
    """

    def __init__(self, text: str, argument: str, functions: list[str]) -> None:
        if not isinstance(text, str):
            raise TypeError(
                f"{argument} must be a formula in a string, not {type(text).__name__}. "
                "Column names are joined with '+', and the table goes in data."
            )
        require_within(len(text), "characters", argument, "Use a pattern: binary('q*').")
        self.argument, self.functions = argument, functions
        self.atoms: list[str] = []
        masked = _ATOM.sub(self._hide, text)
        self._refuse_stray_signs(masked)
        self.sides = self._split("".join(masked.split()))

    def _hide(self, match: re.Match[str]) -> str:
        self.atoms.append(match.group())
        return f"_{len(self.atoms) - 1}"

    def restore(self, masked: str) -> str:
        """A piece of the formula in the user's words, cut short for a message."""
        return _PLACEHOLDER.sub(lambda match: self.atoms[int(match.group(1))], masked)[:200]

    def _error(self, masked: str, advice: str) -> ValueError:
        return ValueError(f"Cannot read {self.restore(masked)!r} in {self.argument}. {advice}")

    def _refuse_stray_signs(self, masked: str) -> None:
        if match := re.search(r"[`\"'“”‘’](_\d+)?", masked):
            raise self._error(match.group(), "A quote or backtick is not closed.")
        if match := re.search(r"(_\d+)?[^\s\d_()\[\],=+~-](_\d+)?", masked):
            raise self._error(
                match.group(),
                "Formulas have no interactions, ranges or arithmetic. List the columns, or quote "
                f"a pattern, as in ordinal('q*'). {_BACKTICKS}",
            )
        if match := re.search(r"(_\d+|\))\s*_\d+", masked):
            raise self._error(
                match.group(), f"Join terms with '+' and columns with ','. {_BACKTICKS}"
            )

    def _split(self, masked: str) -> list[list[str]]:
        from formulaic.errors import FormulaSyntaxError
        from formulaic.parser.algos import tokenize

        try:
            tokens = [str(token) for token in tokenize(masked)]
        except FormulaSyntaxError:
            raise self._error(masked, "A bracket is not closed.") from None
        sides: list[list[str]] = [[]]
        if tokens[:1] == ["~"]:
            sides, tokens = [[], []], tokens[1:]
        if not tokens:
            raise ValueError(f"{self.argument} has no terms. Name a column, or pass None.")
        for place, token in enumerate(tokens):
            is_term = place % 2 == 0
            if is_term and token.startswith("_"):
                sides[-1].append(token)
            elif is_term or token not in ("+", "~") or place == len(tokens) - 1:
                around = "".join(tokens[max(place - 1, 0) : place + 2])
                raise self._error(around, f"Terms are joined by one '+'. {_BACKTICKS}")
            elif token == "~":
                sides.append([])
        return sides

    def read(self, token: str) -> list[Term]:
        """The terms that one name or call stands for."""
        advice = (
            "A term holds column names and nothing else, as in ordinal(a, b, levels=[1, 2, 3]). "
            f"Make new columns in pandas first. {_BACKTICKS}"
        )
        try:
            call = ast.parse(token, mode="eval").body
        except SyntaxError, RecursionError, MemoryError:
            raise self._error(token, advice) from None
        if isinstance(call, ast.Name):
            return [Term("gaussian", *self._atom(call))]
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
            raise self._error(token, advice)
        function = self.restore(call.func.id)
        if function not in self.functions:
            raise self._error(
                token,
                f"The terms are {', '.join(f'{name}()' for name in self.functions)}."
                + (suggestion(function, self.functions) or " Make new columns in pandas first."),
            )
        names = [self._atom(name) for name in call.args if isinstance(name, ast.Name)]
        options = [self.restore(str(keyword.arg)) for keyword in call.keywords]
        if not names or len(names) < len(call.args) or options not in ([], ["levels"]):
            raise self._error(token, advice)
        levels = self._levels(call.keywords[0].value, token) if options else None
        return [Term(function, name, quoted, levels) for name, quoted in names]

    def _atom(self, node: ast.Name) -> tuple[str, bool]:
        """The text behind a placeholder, and whether it was in quotes."""
        atom = self.atoms[int(node.id[1:])]
        if atom[0] in "\"'" and "\\" in atom:
            try:
                return ast.literal_eval(atom), True
            except SyntaxError, ValueError:
                raise self._error(node.id, "Write a backslash in quotes as two.") from None
        return atom[1:-1] if atom[0] in _QUOTES + "`" else atom, atom[0] in _QUOTES

    def _levels(self, node: ast.expr, token: str) -> tuple[Any, ...]:
        error = self._error(token, "Write out the levels as a list: levels=['low', 'high'].")
        match node:
            case ast.List(elts=entries) | ast.Tuple(elts=entries):
                pass
            case ast.Call(func=ast.Name(id=name), args=entries, keywords=[]) if (
                self.restore(name) == "c"
            ):
                pass
            case _:
                raise error
        levels = []
        for entry in entries:
            match entry:
                case ast.Name():
                    levels.append(clean(self._atom(entry)[0]))
                case ast.UnaryOp(op=ast.USub(), operand=ast.Name() as number):
                    levels.append(clean("-" + self._atom(number)[0]))
                case _:
                    raise error
        if len(levels) < 2:
            raise self._error(token, "levels= needs at least two values.")
        return tuple(levels)
