"""Write the simulated study of many classes in data/. Run from the top of the checkout."""

from pathlib import Path

import numpy as np
import pandas as pd

from jlsm.families.ties.binary import simulate_pairs

CLASSES = 30
INTRACLASS = np.array([0.3, 0.05])
SLOPES = (1.3, 1.0, 1.2, 0.9)


def make_classes(seed=1):
    """The pupils, their nominations and their true traits."""
    rng = np.random.default_rng(seed)
    sizes = rng.integers(18, 31, CLASSES)
    code, count = np.arange(CLASSES).repeat(sizes), sizes.sum()
    ids = pd.Index([f"p{number + 1:03}" for number in range(count)], name="pupil")
    sex = rng.choice(["girl", "boy"], count)
    pupils = pd.DataFrame({"classroom": [f"c{x + 1:02}" for x in code], "sex": sex}, ids)

    within = rng.standard_normal((count, 2)) * np.sqrt(1 - INTRACLASS)
    means = rng.standard_normal((CLASSES, 2)) * np.sqrt(INTRACLASS)
    traits = pd.DataFrame(within + means[code], ids, ["engagement", "daring"])
    for trait, score in traits.items():
        for number, slope in enumerate(SLOPES, 1):
            response = slope * score + rng.normal(rng.normal(0, 0.3), 1, count)
            response += 2 * (f"{trait}{number}" == "daring4") * (pupils["classroom"] == "c12")
            answer = pd.Series(1 + np.digitize(response, [-1.8, -0.6, 0.6, 1.8]), ids, "Int64")
            pupils[f"{trait}{number}"] = answer.mask(rng.random(count) < 0.03)

    daring, cliques = within[:, 1], rng.standard_normal((count, 2))
    roles = rng.multivariate_normal([0, 0], [[0.16, 0.04], [0.04, 0.25]], count).T
    # Pupils name about as many friends in a class of any size.
    sender, receiver = roles + (rng.normal(0, 0.15, CLASSES) - 0.5 * np.log(sizes / 24))[code]
    logit = -3.4 + sender[:, None] + receiver + (sex[:, None] == sex)
    logit += 0.4 * np.outer(daring, daring) + cliques @ cliques.T
    tie, back = simulate_pairs(logit, rng, logit.T, 2.0)
    source, target = np.nonzero((np.triu(tie, 1) | np.triu(back, 1).T) & (code[:, None] == code))
    return pupils, pd.DataFrame({"source": ids[source], "target": ids[target]}), traits


if __name__ == "__main__":
    pupils, nominations, _ = make_classes()
    pupils.to_csv(Path("data/classes_pupils.csv"))
    nominations.to_csv(Path("data/classes_nominations.csv"), index=False)
