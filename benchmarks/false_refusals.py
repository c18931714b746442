"""How often simulated answers with nothing wrong in them are refused."""

import numpy as np
import pandas as pd

from jlsm import JLSM

ITEMS = 8
REPLICATES = {30: 100, 100: 100, 300: 100, 1000: 100, 100_000: 2}


def answers(draw, people):
    return 0.7 * draw((people, 1)) + 0.7 * draw((people, ITEMS))


def designs(people, rng):
    normal = answers(rng.standard_normal, people)
    yield "normal", "gaussian", normal
    yield "t5", "gaussian", answers(lambda size: rng.standard_t(5, size), people)
    yield "Likert", "gaussian", np.digitize(normal, [-1.2, -0.4, 0.4, 1.2]) + 1
    yield "one income", "gaussian", np.column_stack([np.exp(10 + normal[:, 0]), normal[:, 1:]])
    yield "0 to 10", "ordinal", (normal * 2.2 + 4).round().clip(0, 10)
    yield "counts", "count", rng.poisson(np.exp(0.5 + 0.6 * normal))


def is_refused(family, values):
    try:
        JLSM(attributes=f"{family}('*')", data=pd.DataFrame(values).add_prefix("q"))
    except ValueError:
        return True
    return False


if __name__ == "__main__":
    rng = np.random.default_rng(1)
    rows = [
        (name, people, is_refused(family, values))
        for people, replicates in REPLICATES.items()
        for _ in range(replicates)
        for name, family, values in designs(people, rng)
    ]
    table = pd.DataFrame(rows, columns=["answers", "people", "refused"])
    print(table.pivot_table("refused", "answers", "people", sort=False))
