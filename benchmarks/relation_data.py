"""Models of the public datasets with several relations, ratings, counts or a cap."""

from functools import partial
from pathlib import Path

import pandas as pd
from group_fits import PUBLIC
from public_data import LAZEGA

from jlsm import JLSM


def read(folder, name, file="edges"):
    index = {"index_col": "id"} if file == "nodes" else {}
    return pd.read_csv(Path(folder) / "data" / name / f"{file}.csv", **index)


def lazega(files, relations=("friendship", "advice", "cowork"), **options):
    network = {name: files(f"edges_{name}") for name in relations}
    return JLSM(network, LAZEGA, files("nodes"), ties="directed", **options)


def knecht_classes(files, **options):
    edges = dict(list(files("edges_relations").groupby("relation")))
    network = {name: edges[name][["source", "target"]] for name in ("friend", "dislike")}
    # Under 2% of the pupils use all twelve names, so the cap is left out.
    usual = {"groups": "group", "ties": "directed", "missing_ties": []} | PUBLIC["knecht_classes"]
    return JLSM(network, data=files("nodes"), **usual | options)


def glasgow_waves(files, **options):
    nodes, waves = files("nodes"), (1, 2, 3)
    edges, unknown = (
        dict(list(files(name).groupby("wave"))) for name in ("edges", "missing_pairs")
    )
    return JLSM(
        {wave: edges[wave][["source", "target"]] for wave in waves},
        "ordinal(alcohol_w1, tobacco_w1, cannabis_w1)",
        nodes,
        traits="use =~ alcohol_w1 + tobacco_w1 + cannabis_w1",
        ties="directed",
        max_nominations=6,
        absent={wave: nodes.index[nodes[f"present_w{wave}"] == 0] for wave in waves},
        missing_ties={wave: pairs[["source", "target"]] for wave, pairs in unknown.items()},
        tie_covariates="same(sex)",
        **options,
    )


def mcfarland_classes(files, **options):
    return JLSM(
        files("edges_wave2_rated")[["source", "target", "weight"]],
        "ordinal(like_c_w2, sub_w2, tot_w2, imp_w2)",
        files("nodes").query("in_w2 == 1"),
        traits="liking =~ like_c_w2 + sub_w2 + tot_w2 + imp_w2",
        groups="group",
        ties="directed",
        tie_family="ordinal",
        **options,
    )


def eies(files, **options):
    usual = {"ties": "directed", "tie_family": "count", "tie_covariates": "same(discipline)"}
    return JLSM(files("edges_messages"), None, files("nodes"), **usual | options)


def sheep(files, **options):
    usual = {
        "ties": "directed",
        "tie_family": "count",
        "tie_covariates": "sender(age) + receiver(age)",
    }
    return JLSM(files("edges"), None, files("nodes"), **usual | options)


CASES = {
    case.__name__: case
    for case in (sheep, eies, lazega, mcfarland_classes, glasgow_waves, knecht_classes)
}


def relation_model(folder, name, **options):
    return CASES[name](partial(read, folder, name), **options)
