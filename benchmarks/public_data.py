"""Models of the public datasets, read from a folder that is not part of the project."""

from pathlib import Path

import pandas as pd

from jlsm import JLSM

GLASGOW = """
    age + money ~ binary(sex, "music_*") + ordinal(alcohol, tobacco, cannabis, "leisure_*")
"""
LAZEGA = "years_with_firm + age ~ binary(status, gender, practice) + nominal(office, law_school)"
FORMULAS = {
    "glasgow": GLASGOW,
    "lazega": LAZEGA,
    "bfi": 'ordinal("[acneo][1-5]")',
    "cora": 'binary("w*")',
    "twitch_engb": 'binary("f*")',
}
NOMINATIONS = {"glasgow", "lazega"}
# Every row is a tie, which the other columns only describe.
DESCRIBED = {"knecht_classes", "mcfarland_classes", "addhealth_communities"}


def public_model(folder, name, edges="edges.csv", rows=None, absent=None, **options):
    """``rows`` is a query that keeps some nodes, and the ties among them.

    ``absent`` is a query for those whose nominations are unknown, unless they made some.
    """
    place = Path(folder) / "data" / name
    nodes = pd.read_csv(place / "nodes.csv", index_col="id")
    if name.startswith("facebook"):
        nodes = nodes.loc[:, nodes.nunique() > 1]
    if name == "addhealth_communities":
        # A tie covariate can have no gaps, so about 1% of each column is a level of its own.
        nodes = nodes.astype(object).fillna("left blank")
    network = pd.read_csv(place / edges) if (place / edges).exists() else None
    if name in DESCRIBED:
        network = network[["source", "target"]]
    if rows:
        nodes = nodes.query(rows)
        network = network[network[["source", "target"]].isin(nodes.index).all(axis=1)]
    if absent:
        options["missing_ties"] = nodes.query(absent).index.difference(network["source"]).tolist()
    usual = {"attributes": FORMULAS.get(name, 'binary("*")'), "data": nodes}
    return JLSM(network, **usual | {"ties": "either" if name in NOMINATIONS else None} | options)
