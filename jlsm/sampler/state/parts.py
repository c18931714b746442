"""The parameters of flat vectors by name, so that only compiled code counts places."""

import numpy as np

from jlsm.sampler.state.layout import (
    GROUP_RATIO,
    LOADING_VARIANCE,
    POSITION_VARIANCE,
    Layout,
)


def rows_of(layout: Layout, values: np.ndarray) -> np.ndarray:
    """A view of the table in flat vectors, as (..., row, column)."""
    rows = (values.shape[-1] - layout.head) // layout.stride
    return values[..., layout.head :].reshape(*values.shape[:-1], rows, layout.stride)


def table_of(layout: Layout, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Views of the nodes' and the predictors' columns."""
    rows = rows_of(layout, values)
    return rows[..., layout.columns["node"]], rows[..., layout.columns["predictor"]]


class Parts:
    """Writable views that keep the leading axes, in the sampler's units.

    Nodes and predictors are on the last axis. Saved fits use these names, so they must stay.
    """

    def __init__(self, layout: Layout, values: np.ndarray) -> None:
        nodes, predictors = table_of(layout, values)
        factors = rows_of(layout, values)[..., layout.first_factor :, :]
        self.sociality_mean = values[..., layout.sociality_mean : layout.sociality_precision]
        self.sociality_precision = values[..., layout.sociality_precision : layout.reciprocity]
        self.reciprocity = values[..., layout.reciprocity : layout.tie_effect]
        self.tie_effect = values[..., layout.tie_effect : layout.tie_own]
        self.tie_own = values[..., layout.tie_own : layout.own]
        self.own = values[..., layout.own : layout.own + layout.own_size]
        self.sociality = nodes[..., : layout.roles, :]
        self.cutoff = nodes[..., layout.roles : layout.ones_row : 2, :]
        self.last_named = nodes[..., layout.roles + 1 : layout.ones_row : 2, :]
        self.direction = factors[..., layout.columns["direction"]]
        self.intercept = predictors[..., layout.ones_row, :]
        self.covariate_effect = predictors[..., layout.ones_row + 1 : layout.offset_row, :]
        self.offset = nodes[..., layout.offset_row : layout.offset_row + layout.offsets, :]
        self.position = factors[..., layout.columns["node"]]
        self.loading = factors[..., layout.columns["predictor"]]
        self.item_precision = values[..., layout.item_precision :][..., : layout.item_scales]
        self.position_variance = factors[..., POSITION_VARIANCE]
        self.loading_variance = factors[..., LOADING_VARIANCE]

        def block(start: int, rows: int, columns: int) -> np.ndarray:
            flat = values[..., start : start + rows * columns]
            return flat.reshape(*values.shape[:-1], rows, columns)

        self.trait = nodes[..., layout.first_trait : layout.first_factor, :]
        self.trait_loading = predictors[..., layout.first_trait : layout.first_factor, :]
        self.coupling = factors[..., layout.columns["coupling"]]
        self.similarity = block(layout.similarity, layout.relations, layout.traits)
        self.popularity = block(layout.popularity, layout.roles, layout.traits)
        self.curvature = block(layout.curvature, layout.roles, layout.traits)
        self.trait_effect = block(layout.trait_effect, layout.traits, layout.regressors)
        self.trait_precision = block(layout.trait_precision, layout.traits, layout.traits)

        table, grouped = rows_of(layout, values), min(layout.groups, 1)
        traits = table[..., layout.first_trait : layout.first_factor, :]
        self.trait_mean = traits[..., layout.columns["group"]]
        self.factor_mean = factors[..., layout.columns["group"]]
        self.trait_ratio, self.factor_ratio = traits[..., GROUP_RATIO], factors[..., GROUP_RATIO]
        self.between_precision = block(layout.between_precision, *[grouped * layout.traits] * 2)
        self.group_sociality = table[..., : layout.relations, layout.columns["group"]]
        self.group_sociality_variance = table[..., : grouped * layout.relations, GROUP_RATIO]
        self.size_effect = values[..., layout.size_effect : layout.coupling_share]
        self.coupling_share = values[..., layout.coupling_share : layout.coupling_share + grouped]

    def fill_factors(self, is_open: np.ndarray, rng: np.random.Generator) -> None:
        """Draw the positions and loadings given the variances, as if couplings were zero."""
        for side, variance in (
            (self.position, self.position_variance),
            (self.loading, self.loading_variance),
        ):
            side[:] = rng.normal(0, np.sqrt(variance)[..., None], side.shape)
        self.loading *= is_open
        if self.item_precision.size:
            self.loading /= np.sqrt(self.item_precision[..., None, :])
