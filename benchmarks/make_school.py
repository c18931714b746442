"""Write the simulated school survey in data/. Run from the top of the checkout."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from jlsm.datasets import SCHOOL_LEVELS
from jlsm.families.ties.binary import simulate_pairs

PUPILS = 150


def make_school(seed=1):
    """The pupils, their nominations and their true positions."""
    rng = np.random.default_rng(seed)
    ids = pd.Index([f"p{number + 1:03}" for number in range(PUPILS)], name="pupil")
    classroom = np.repeat(["9a", "9b", "9c", "10a", "10b", "10c"], PUPILS // 6)
    sex = rng.choice(["girl", "boy"], PUPILS)
    age = np.round(14 + (np.arange(PUPILS) >= PUPILS / 2) + rng.random(PUPILS), 1)
    position = rng.standard_normal((PUPILS, 3))
    position[:, 1] = 0.95 * position[:, 1] + 0.5 * (age - age.mean())
    study, risk, sport = position.T

    def noise():
        return rng.standard_normal(PUPILS)

    def yes_or_no(logit):
        return np.where(rng.random(PUPILS) < expit(logit), "yes", "no")

    def ordinal(name, predictor, thresholds):
        return {name: np.array(SCHOOL_LEVELS[name])[np.digitize(predictor + noise(), thresholds)]}

    activities = np.array(["homework club", "town", "training", "home"])
    appeal = np.column_stack([study - 0.3, risk, sport, np.full(PUPILS, 0.4)])
    answers = {
        "grade": np.round(64 + 8 * study + 7 * noise()),
        **ordinal("likes_school", 1.2 * study, [-2.1, -1.0, 0.1, 1.5]),
        **ordinal("does_homework", 1.3 * study - 0.3 * risk, [-2.0, -0.4, 1.1]),
        **ordinal("reads_for_fun", 0.9 * study, [-0.8, 0.5, 1.6]),
        "plans_university": yes_or_no(0.3 + 1.7 * study),
        **ordinal("drinks", 1.3 * risk, [-0.2, 1.2, 2.6]),
        **ordinal("stays_out_late", 1.1 * risk, [-1.0, 0.6, 1.9]),
        **ordinal("enjoys_risks", 1.1 * risk, [-1.7, -0.6, 0.5, 1.7]),
        "has_smoked": yes_or_no(-1.1 + 1.9 * risk),
        "skips_class": yes_or_no(-1.0 + 1.5 * risk - 0.4 * study),
        "detentions": rng.negative_binomial(3, 3 / (3 + np.exp(0.3 + 0.7 * risk))),
        "fitness": np.round(7 + 1.2 * sport + noise(), 1),
        **ordinal("plays_sport", 1.4 * sport, [-1.6, 0.0, 1.5]),
        **ordinal("feels_fit", 1.0 * sport, [-2.0, -1.0, 0.1, 1.3]),
        **ordinal("watches_sport", 0.9 * sport + 0.7 * (sex == "boy"), [-0.6, 0.6, 1.7]),
        "in_a_team": yes_or_no(-0.4 + 1.8 * sport),
        "after_school": activities[(appeal + rng.gumbel(size=appeal.shape)).argmax(axis=1)],
    }
    skipped = rng.random((PUPILS, len(answers))) < 0.03
    skipped[rng.choice(PUPILS, 3, replace=False)] = True
    table = pd.DataFrame(answers, ids).mask(skipped).convert_dtypes()
    pupils = pd.DataFrame({"sex": sex, "age": age, "classroom": classroom}, ids).join(table)

    sender, receiver = rng.multivariate_normal([0, 0], [[0.1, 0.04], [0.04, 0.16]], PUPILS).T
    logit = -4.3 + sender[:, None] + receiver + 0.45 * position @ position.T
    # A much larger effect would be found as further factors by a model without same(classroom).
    logit += 0.5 * (classroom[:, None] == classroom)
    tie, back = simulate_pairs(logit, rng, logit.T, 2.0)
    source, target = np.nonzero(np.triu(tie, 1) | np.triu(back, 1).T)
    nominations = pd.DataFrame({"source": ids[source], "target": ids[target]})
    return pupils, nominations, pd.DataFrame(position, ids, ["study", "risk", "sport"])


if __name__ == "__main__":
    pupils, nominations, _ = make_school()
    pupils.to_csv(Path("data/school_pupils.csv"))
    nominations.to_csv(Path("data/school_nominations.csv"), index=False)
