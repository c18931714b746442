"""Nominations must keep to a cap that was given, and a cap that plainly binds must be given."""

import numpy as np
import pandas as pd
from scipy import sparse

from jlsm.core.dataset import Network
from jlsm.inputs.allowances import insisting
from jlsm.inputs.labels import counted, listing
from jlsm.inputs.networks.nominations import pair_labels

# A cap binds if this share of people are at it, and so many would be expected beyond it.
_SHARE_AT_THE_CAP, _EXPECTED_BEYOND = 0.05, 8


def require_within_cap(network: Network, named: sparse.csr_array, nodes: pd.Index) -> None:
    """``named`` has all nominations, those that were set aside included."""
    assert network.cap is not None
    sent, others = named.sum(axis=1), network.pairs.others
    if (over := sent > network.cap).any():
        raise ValueError(
            f"max_nominations is {network.cap}, but {counted(int(over.sum()), 'node')} named more, "
            f"up to {sent.max()}: {listing(nodes[over])}. Give the cap that the survey had, or "
            "correct their nominations."
        )
    is_silent, is_absent = (network.missing.sum(axis=axis) == others for axis in (1, 0))
    pairs = np.array(network.missing.nonzero())
    unknown = pairs[:, ~is_silent[pairs[0]] & ~is_absent[pairs[1]]]
    pairs = np.array((named > network.ties).nonzero())
    lost = pairs[:, ~is_silent[pairs[0]] & (sent[pairs[0]] == network.cap)]
    if (unclear := np.hstack([unknown, lost])).size:
        raise ValueError(
            "max_nominations cannot take a person's nominations in part, as any of them may have "
            f"used up a name, but pairs such as {listing(pair_labels(nodes, unclear[:, :3]))} are "
            "unobserved. List those senders in missing_ties, and anyone who could not be named in "
            "absent."
        )


def refuse_unstated_cap(network: Network) -> None:
    """Refuse a pile of senders at the highest count, where a smooth tail would have gone on."""
    sent, askable = np.diff(network.outcomes.indptr), network.pairs.others - network.missing.sum(1)
    most = int(sent.max())
    sent = sent[askable > most]
    at_most, just_below = (sent == most).sum(), (sent == most - 1).sum()
    # A Poisson's ratio of one count's share to that of the count before falls like this.
    beyond = at_most * min(at_most / max(just_below, 1), 1) * most / (most + 1)
    if beyond < _EXPECTED_BEYOND or at_most < _SHARE_AT_THE_CAP * len(sent):
        return
    binary = "" if network.values is None else " and tie_family='binary'"
    raise ValueError(
        f"{at_most:,} of {len(sent):,} nodes name exactly {most} others and none names more, as if "
        "the survey had a cap. Ignoring it would shrink the effects on sending that this model "
        f"reports. Pass max_nominations={most}{binary}. {insisting('uncapped')}"
    )
