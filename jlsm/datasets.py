"""Example data that come with the package."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

_AGREEMENT = ("strongly disagree", "disagree", "neutral", "agree", "strongly agree")
_FREQUENCY = ("never", "sometimes", "often", "always")
SCHOOL_LEVELS = {
    "likes_school": _AGREEMENT,
    "does_homework": _FREQUENCY,
    "reads_for_fun": _FREQUENCY,
    "drinks": _FREQUENCY,
    "stays_out_late": _FREQUENCY,
    "enjoys_risks": _AGREEMENT,
    "plays_sport": _FREQUENCY,
    "feels_fit": _AGREEMENT,
    "watches_sport": _FREQUENCY,
}


@dataclass(frozen=True, repr=False, eq=False)
class School:
    """A simulated school survey, under the names of ``JLSM``'s arguments.

    Attributes
    ----------
    network : DataFrame
        One row a nomination: ``source`` named ``target`` as a friend.
    data : DataFrame
        One row a pupil, indexed by id.
    attributes : str
        A formula for the Gaussian, binary and ordinal items.
    """

    network: pd.DataFrame
    data: pd.DataFrame
    attributes: str

    def __repr__(self) -> str:
        return (
            f"School(simulated; data: {len(self.data)} pupils, network: {len(self.network)} "
            f"nominations, attributes={self.attributes!r})"
        )


def _read(name: str, **options: Any) -> pd.DataFrame:
    package = Path(__file__).parent
    # A wheel has the folder inside the package; a checkout has it at the top level.
    folder = package / "data" if (package / "data").is_dir() else package.parent / "data"
    return pd.read_csv(folder / name, **options)


def load_school() -> School:
    """A simulated survey of 150 pupils, with three factors: study, risk-taking and sport.

    It has text labels, missing answers and a sparse network of one-way nominations. Beside the
    items in ``attributes`` are a count (``detentions``), a nominal item (``after_school``), and
    ``sex``, ``age`` and ``classroom``.

    Examples
    --------
    >>> from jlsm import JLSM
    >>> school = load_school()
    >>> model = JLSM(school.network, school.attributes, school.data, ties="either")
    """
    ordered = {name: pd.CategoricalDtype(levels, True) for name, levels in SCHOOL_LEVELS.items()}
    return School(
        network=_read("school_nominations.csv"),
        data=_read("school_pupils.csv", index_col="pupil", dtype=ordered),
        attributes=(
            "grade + fitness ~ binary(plans_university, has_smoked, skips_class, in_a_team)"
            f" + ordinal({', '.join(SCHOOL_LEVELS)})"
        ),
    )


def load_classes() -> School:
    """A simulated survey of 30 classes of 18 to 30 pupils, who name friends in their own class.

    It has ``classroom``, ``sex`` and two scales of four five-point items. Classes differ in
    engagement, and within a class friends are alike in daring.

    Examples
    --------
    >>> from jlsm import JLSM
    >>> study = load_classes()
    >>> model = JLSM(
    ...     study.network, study.attributes, study.data, groups="classroom", ties="directed"
    ... )
    """
    return School(
        network=_read("classes_nominations.csv"),
        data=_read("classes_pupils.csv", index_col="pupil"),
        attributes="ordinal('engagement*', 'daring*')",
    )
