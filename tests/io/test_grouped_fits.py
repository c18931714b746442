import numpy as np
import pandas as pd
import pytest

import jlsm
from tests.io.kinds import in_groups

RUN = {"chains": 2, "warmup": 30, "draws": 10, "seed": 1, "n_jobs": 1, "progress": False}


def test_a_grouped_fit_comes_back_and_goes_on(tmp_path):
    fit = in_groups().fit(**RUN)
    fit.save(tmp_path / "fit.nc")
    loaded = jlsm.load(tmp_path / "fit.nc")
    pd.testing.assert_index_equal(loaded.dataset.groups.labels, fit.dataset.groups.labels)
    pd.testing.assert_frame_equal(loaded.group_effects(), fit.group_effects())
    np.testing.assert_equal(*(vars(x.dataset.network.terms[-1]) for x in (loaded, fit)))
    longer = (x.extend(5, n_jobs=1, progress=False).draws for x in (loaded, fit))
    np.testing.assert_equal(*map(vars, longer))


def test_a_checkpoint_resumes_and_knows_its_groups(tmp_path):
    path = tmp_path / "run.nc"
    first, again = (in_groups().fit(**RUN, checkpoint=path) for _ in range(2))
    np.testing.assert_equal(vars(again.draws), vars(first.draws))
    with pytest.raises(ValueError, match="other data, groups"):
        in_groups(groups=None).fit(**RUN, checkpoint=path)
