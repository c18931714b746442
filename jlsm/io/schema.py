"""What a saved file may hold, by name. A name that was once written is always read."""

from typing import Any

from jlsm.core.dataset import Answers, Covariate, Dataset, Groups, Item, Network, TieTerm, Trait
from jlsm.core.draws import AXES, Draws, Run
from jlsm.core.priors import Priors
from jlsm.core.specification import Factorisation, Specification
from jlsm.io.archive import Arrays, require_known

Saved = tuple[Dataset, Specification, Draws, Run]
# A record's name in the file: its class and its entries. An entry added later needs a default.
RECORDS: dict[str, tuple[type, str]] = {
    "dataset": (
        Dataset,
        "nodes items answers relations covariates table reading notes traits regressors groups",
    ),
    "item": (Item, "name family levels edges knots"),
    "trait": (Trait, "name items regressors"),
    "answers": (Answers, "start node value"),
    "network": (Network, "ties missing directed terms group name family values levels floor cap"),
    "groups": (Groups, "column labels code"),
    "tie_term": (TieTerm, "label kind values column levels place"),
    "covariate": (Covariate, "label values column levels level"),
    "specification": (Specification, "dimension priors factorisation"),
    "factorisation": (Factorisation, "offsets noise_variance"),
    "priors": (
        Priors,
        """factors first_stick later_sticks spike_variance slab_shape slab_scale item_shape
        item_scale strength_ceiling loading_variance sociality_variance intercept_variance
        effect_variance reciprocity_variance residual_shape residual_scale log_dispersion_mean
        log_dispersion_sd standardize wishart_count trait_loading_variance
        trait_effect_variance coupling_variance group_ratio loading_degrees""",
    ),
    "run": (
        Run,
        """start_dimension dimensions_reached network_update seed warmup sweeps thinning
        warmup_seconds sampling_seconds stopped""",
    ),
}


# With several relations, these run through one after another on an axis of their own.
_BY_RELATION = (
    "reciprocity",
    "similarity",
    "group_sociality",
    "group_sociality_variance",
    "size_effect",
)


def current(record: str, entries: dict[str, Any]) -> dict[str, Any]:
    """A record's encoded entries as this release writes them. Before 0.5, one was ``network``."""
    if record != "dataset" or "network" not in entries:
        return entries
    rest = {name: part for name, part in entries.items() if name != "network"}
    return rest | {"relations": {"tuple": [entries["network"]] if entries["network"] else []}}


def axes_of(arrays: Arrays, path: str) -> tuple[str, ...]:
    group, _, name = path.partition("/")
    leading = ("chain", "draw") if group in ("draws", "statistics") else ()
    if group == "draws" and name in _BY_RELATION and arrays["draws/tie_weight"].shape[2]:
        return (*leading, f"{name}.by_relation")
    return leading + AXES[name] if group == "draws" else leading


def grouped(**groups: Arrays) -> Arrays:
    return {f"{group}/{name}": x for group, part in groups.items() for name, x in part.items()}


def chains_in(arrays: Arrays) -> tuple[Draws | None, Arrays, Arrays]:
    """The draws, if there are any yet, their statistics and the chains' continuation."""
    groups: dict[str, Arrays] = {"draws": {}, "statistics": {}, "continuation": {}, "data": {}}
    for path, array in arrays.items():
        group, _, name = path.partition("/")
        require_known([group], groups)
        groups[group][name] = array
    draws, statistics, continuation, _ = groups.values()
    require_known(draws, AXES)
    return Draws.of(**draws) if draws else None, statistics, continuation
