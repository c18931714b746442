"""A file from which a killed run goes on, with the draws that it would have made anyway."""

import hashlib
import os
import time
import warnings
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np

from jlsm.core.dataset import Dataset
from jlsm.core.specification import Specification
from jlsm.families.ties import family_of
from jlsm.io.archive import read_arrays, refusing_damage, write_arrays
from jlsm.io.encoding import decode, encode
from jlsm.io.schema import axes_of, chains_in, grouped
from jlsm.sampler.run.progress import Progress
from jlsm.sampler.run.record import Record, gather
from jlsm.sampler.state.problem import Problem

# Writing waits this long, or for twenty times what the last write took.
_SECONDS_BETWEEN = 2.0


def _fingerprint(dataset: Dataset) -> str:
    """A digest of the modelled data as given, as derived numbers differ between processors."""
    answers = dataset.answers
    labels: list = [len(dataset.nodes), dataset.traits]
    labels += [(item.family, len(item.levels)) for item in dataset.items]
    arrays = [answers.start, answers.node, answers.value]
    arrays += [column.values for column in (*dataset.covariates, *dataset.regressors)]
    arrays += [dataset.groups.code] if dataset.groups else []
    for network in dataset.relations:
        labels += [bool(network.directed), *(term.kind for term in network.terms)]
        arrays += [term.values for term in network.terms]
        for matrix in (network.ties, network.missing):
            arrays += matrix.sorted_indices().nonzero()
        if family_of(network).kernel:
            values = network.outcomes.sorted_indices()
            labels += [network.family, network.cap, network.levels, network.floor]
            arrays += [values.indptr, values.indices, values.data]
    digest = hashlib.sha256(repr([labels, [array.shape for array in arrays]]).encode())
    for array in arrays:
        digest.update(np.ascontiguousarray(array, "<f8").ravel().data)
    return digest.hexdigest()


class Checkpoint:
    """``asked`` is the user's specification, without the scales that follow from the data."""

    def __init__(
        self, path: str | os.PathLike, dataset: Dataset, asked: Specification, problem: Problem
    ) -> None:
        self.path = Path(path).expanduser()
        self.data, self.asked, self.problem = _fingerprint(dataset), asked, problem
        self.failing, self.due = False, 0.0

    def read(self, fresh: Progress, any_seed: bool) -> Progress:
        """The saved progress, or ``fresh`` if there is no file yet."""
        # The plan as first made, before a time limit could shorten its warm-up.
        self.plan = asdict(fresh.plan)
        if not self.path.exists():
            return fresh
        version, header, arrays = read_arrays(self.path, "checkpoint")
        if version == 1:
            raise ValueError(
                f"The checkpoint {self.path} is from jlsm 0.2 or earlier. Finish and save that run "
                "with the version that began it, or give another path."
            )
        with refusing_damage(self.path):
            draws, statistics, continuation = chains_in(arrays)
            specification, plan = decode([header["specification"], header["plan"]], arrays)
        if any_seed:
            self.plan["seed"] = plan["seed"]
        for cause, same in (
            ("other data, groups or traits", header["fingerprint"] == self.data),
            ("other priors or another dimension", specification == self.asked),
            ("other arguments to fit()", plan == self.plan),
        ):
            if not same:
                raise ValueError(
                    f"The checkpoint {self.path} belongs to a run with {cause}. Repeat that run, "
                    "or give another path."
                )
        record = Record(draws, statistics) if draws else None
        return Progress.resume(self.problem, continuation, record)

    def write(self, progress: Progress, now: bool = False) -> None:
        """A failure is an error before the first sweep. Later it must not cost the run."""
        began = time.monotonic()
        if began < self.due and not now:
            return
        try:
            self._write(progress)
            self.failing = False
        except (OSError, MemoryError) as error:
            if not progress.sweep:
                error.add_note(f"The checkpoint {self.path} cannot be written. Give another path.")
                raise
            if not self.failing:
                warnings.warn(
                    f"The checkpoint {self.path} could not be written ({error!r}). The run goes "
                    "on and will try again. Save the fit elsewhere when it ends.",
                    stacklevel=1,
                )
            self.failing = True
        self.due = time.monotonic() + max(_SECONDS_BETWEEN, 20 * (time.monotonic() - began))

    def _write(self, progress: Progress) -> None:
        arrays = grouped(continuation=progress.continuation(self.problem))
        if progress.kept:
            draws, statistics = gather(progress.records)
            arrays |= grouped(draws=vars(draws), statistics=statistics)
        header = {"fingerprint": self.data, "specification": self.asked, "plan": self.plan}
        header = {name: encode(part, arrays) for name, part in header.items()}
        write_arrays(self.path, "checkpoint", header, arrays, partial(axes_of, arrays))
