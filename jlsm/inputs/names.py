"""The names and patterns of a formula are matched to a table's columns."""

import fnmatch
import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable

from jlsm.inputs.formula import Term
from jlsm.inputs.labels import listing, suggestion, tidy


class Names:
    """Column labels, found by their text, so that 7 is "7" and stray spaces do not matter."""

    def __init__(
        self, labels: Iterable[Hashable], noun: str = "column", owner: str = "data"
    ) -> None:
        self.labels, self.noun, self.owner = list(labels), noun, owner
        self._by_text: dict[str, list[Hashable]] = {}
        for label in self.labels:
            self._by_text.setdefault(tidy(label), []).append(label)

    def __contains__(self, name: Hashable) -> bool:
        return tidy(name) in self._by_text

    def find(self, name: Hashable, argument: str) -> Hashable:
        """The one label that ``name``, given in ``argument``, refers to."""
        found = self._by_text.get(tidy(name), [])
        if len(found) > 1:
            raise ValueError(
                f"data has {len(found)} {self.noun}s called {name!r}. Rename or drop all but one."
            )
        if not found:
            raise ValueError(
                f"{argument} names {name!r}, but {self.owner} has no such {self.noun}."
                + self._hint(name)
            )
        return found[0]

    def match(self, term: Term, argument: str, reserved: Collection[Hashable]) -> list[Hashable]:
        """The labels of a term. A pattern passes over the ``reserved`` ones."""
        if not term.quoted or term.name in self or not re.search(r"[*?\[]", term.name):
            return [self.find(term.name, argument)]
        texts = [text for text in self._by_text if fnmatch.fnmatchcase(text, tidy(term.name))]
        found = [self.find(text, argument) for text in texts]
        found = [label for label in found if label not in reserved]
        if not found:
            raise ValueError(
                f"The pattern {term.name!r} in {argument} matches no {self.noun}."
                + self._hint(term.name)
            )
        return found

    def _hint(self, name: Hashable) -> str:
        if len(self.labels) == 1 and re.search(r"[;,\t|]", str(self.labels[0])):
            return f" Its only column is {listing(self.labels)}: check sep= in pandas.read_csv."
        if name == ".":
            return " For all columns, quote a pattern: gaussian('*')."
        return suggestion(name, self.labels) or f" The {self.noun}s are {listing(self.labels)}."


def refuse_repeats(labels: Iterable[Hashable], argument: str) -> None:
    """Refuse a formula that names something twice."""
    if repeated := [label for label, count in Counter(labels).items() if count > 1]:
        raise ValueError(
            f"{argument} names {listing(repeated)} more than once, perhaps through a pattern. "
            "Name each once."
        )
