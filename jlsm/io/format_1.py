"""Open the fits of jlsm 0.2.0. Only this file knows its class names and its flat state vector."""

import json
import warnings
from typing import Any

import numpy as np

from jlsm.core.draws import Draws, Run
from jlsm.core.specification import Factorisation, Specification
from jlsm.io.archive import Arrays
from jlsm.io.encoding import decode
from jlsm.io.schema import Saved

_RECORDS = {"TieTerm": "tie_term"} | {
    name: name.lower() for name in ("Answers", "Covariate", "Dataset", "Item", "Network", "Priors")
}
_NUMBERS = {
    "counters": ("dimension", "sweep", "lowest_dimension", "highest_dimension"),
    "log_likelihood": ("tie_log_likelihood", "answer_log_likelihood"),
    "tuning": ("step_size", "path_length"),
}
_MISWEIGHTED = (
    "jlsm 0.2.0 sampled BPMF with each column's weight on the row offsets a little off 1, most "
    "for columns with few values. These draws keep that error: fit the model again."
)


def migrate(header: dict[str, Any], arrays: Arrays) -> Saved:
    header = json.loads(
        json.dumps(header), object_hook=lambda x: {_RECORDS.get(k, k): v for k, v in x.items()}
    )
    dataset, priors = decode([header["dataset"], header["priors"]], arrays)
    parts, run = (
        {name: decode(value, arrays) for name, value in record.items()}
        for record in (header["draws"]["Draws"], header["run"]["Run"])
    )
    options = (dataset.reading or {}).pop("factorisation", None)
    factorisation = Factorisation(**options) if options else None
    specification = Specification(run.pop("fixed_dimension"), priors, factorisation)
    if specification.has_offsets:
        warnings.warn(_MISWEIGHTED, stacklevel=4)
    draws = Draws.of(**parts)
    named = run["continuation"] = _named_states(run["continuation"], specification, draws)
    reached = int(named["lowest_dimension"].min()), int(named["highest_dimension"].max())
    return dataset, specification, draws, Run(**run, dimensions_reached=reached)


def _named_states(old: Arrays, specification: Specification, draws: Draws) -> Arrays:
    """A vector was a head and then a table, whose parts were padded to multiples of 16."""
    chains, _, nodes, roles = draws.sociality.shape
    predictors, covariates = draws.covariate_effect.shape[2:]
    own = 5 + draws.tie_effect.shape[-1]
    end = own + draws.own.shape[-1]
    head, first, stride = end + -end % 16, nodes + -nodes % 16, len(old["chain0.gain"])
    node, predictor = slice(nodes), slice(first, first + predictors)
    offset = roles + 1 + covariates
    factor = offset + specification.has_offsets

    def stacked(part: str) -> np.ndarray:
        return np.stack([old[f"chain{chain}.{part}"] for chain in range(chains)])

    named = {"gain.node": stacked("gain")[:, node], "gain.predictor": stacked("gain")[:, predictor]}
    for part, names in _NUMBERS.items():
        named |= zip(names, stacked(part).T, strict=True)
    used = head + (factor + specification.spikes + named["dimension"]) * stride
    values = np.zeros((chains, used.max()))
    for chain, length in enumerate(used):
        values[chain, :length] = old[f"chain{chain}.values"][:length]
    for kind, vectors in (("value", values), ("mass", stacked("mass"))):
        table = vectors[:, head:].reshape(chains, -1, stride)
        named |= {
            f"{kind}.sociality_mean": vectors[:, :1],
            f"{kind}.sociality_precision": vectors[:, 1:4],
            f"{kind}.reciprocity": vectors[:, 4:5],
            f"{kind}.tie_effect": vectors[:, 5:own],
            f"{kind}.own": vectors[:, own:end],
            f"{kind}.sociality": table[:, :roles, node],
            f"{kind}.intercept": table[:, roles, predictor],
            f"{kind}.covariate_effect": table[:, roles + 1 : offset, predictor],
            f"{kind}.offset": table[:, offset:factor, node],
            f"{kind}.position": table[:, factor:, node],
            f"{kind}.loading": table[:, factor:, predictor],
            f"{kind}.position_variance": table[:, factor:, -2],
            f"{kind}.loading_variance": table[:, factor:, -1],
        }
    return {name: x for name, x in named.items() if x.size} | {"settings": old["settings"]}
