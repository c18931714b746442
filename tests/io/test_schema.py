from dataclasses import fields

import numpy as np
import pytest
import xarray as xr

import jlsm
from jlsm.core.draws import AXES, Draws
from jlsm.io.archive import read_arrays, write_arrays
from jlsm.io.schema import RECORDS
from tests.io.kinds import FOLDER

KEPT = FOLDER / "2/directed.nc"


def edited(edit, tmp_path):
    _, header, arrays = read_arrays(KEPT, "fit")
    edit(header, arrays)
    write_arrays(tmp_path / "fit.nc", "fit", header, arrays, lambda name: ())
    return jlsm.load(tmp_path / "fit.nc")


def dataset(header):
    return header["dataset"]["dataset"]


def term(header):
    return dataset(header)["network"]["network"]["terms"]["tuple"][0]["tie_term"]


def priors(header):
    return header["specification"]["specification"]["priors"]["priors"]


def test_the_schema_leaves_out_no_field():
    assert list(AXES) == [field.name for field in fields(Draws)]
    for name, (record, entries) in RECORDS.items():
        as_arrays = ["statistics", "continuation"] if name == "run" else []
        assert {*entries.split(), *as_arrays} == {field.name for field in fields(record)}


def test_a_netcdf_reader_sees_named_axes(tmp_path):
    fit = jlsm.load(KEPT)
    fit.save(tmp_path / "fit.nc")
    with xr.open_dataset(tmp_path / "fit.nc", group="draws", engine="h5netcdf") as draws:
        assert draws["position"].dims == ("chain", "draw", "node", "factor")
        assert set(draws) == {name for name, part in vars(fit.draws).items() if part.size}
        for name in draws:
            np.testing.assert_array_equal(draws[name], getattr(fit.draws, name))


def test_a_part_left_out_is_empty():
    draws = Draws.of(dimension=np.ones((2, 3), int), position=np.ones((2, 3, 5, 1)))
    assert draws.sociality.shape == (2, 3, 5, 0)
    assert draws.sociality_covariance.shape == (2, 3, 0, 0)
    assert draws.offset.shape == draws.reciprocity.shape == (2, 3, 0)


def test_what_a_file_lacks_is_empty_or_the_default(tmp_path):
    def edit(header, arrays):
        del arrays["draws/offset"], priors(header)["wishart_count"], dataset(header)["notes"]

    fit = edited(edit, tmp_path)
    assert fit.draws.offset.shape == (2, 10, 0)
    assert (fit.priors, fit.dataset.notes) == (jlsm.load(KEPT).priors, ())


NEWER = {
    "parameter": lambda header, arrays: arrays.update({"draws/novel": np.ones((2, 10))}),
    "group": lambda header, arrays: arrays.update({"novel/x": np.ones(2)}),
    "part": lambda header, arrays: header.update(novel=1),
    "prior": lambda header, arrays: priors(header).update(novel=1),
    "entry": lambda header, arrays: dataset(header).update(novel=1),
    "record": lambda header, arrays: dataset(header).update(notes={"novel": {}}),
    "tie term": lambda header, arrays: term(header).update(kind="novel"),
    "family": lambda header, _: dataset(header)["items"]["tuple"][0]["item"].update(family="novel"),
}


@pytest.mark.parametrize("block", NEWER)
def test_an_unknown_block_is_refused(block, tmp_path):
    with pytest.raises(ValueError, match=r"novel.*upgrade jlsm"):
        edited(NEWER[block], tmp_path)
