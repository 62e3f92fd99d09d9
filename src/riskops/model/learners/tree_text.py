"""scikit-learn's trees, written in LightGBM's text format.

scikit-learn promises no format that its next release can read, and has no SHAP routine. In this
form its trees are plain text that lasts, score a row in microseconds and get exact SHAP values.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from riskops.core.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Tree:
    """Arrays over nodes, the root first. A value at most the threshold goes left."""

    is_leaf: Bools
    feature: Ints
    threshold: Floats
    left: Ints
    right: Ints
    value: Floats
    rows: Ints

    @classmethod
    def of(cls, tree: Any, value: Floats) -> Self:
        """From an estimator's `tree_`, with the value that each node is to give."""
        left, right = tree.children_left, tree.children_right
        threshold = float64_thresholds(tree.threshold)
        return cls(left < 0, tree.feature, threshold, left, right, value, tree.n_node_samples)


def float64_thresholds(thresholds: Floats) -> Floats:
    """For each threshold t, the largest double x for which `float32(x) <= t`.

    A `tree_` rounds its input to float32 before it compares, and LightGBM does not. That matters
    for rounded values such as lab results, which often lie exactly midway between two others.
    """
    nearest, infinity = thresholds.astype(np.float32), np.float32(np.inf)
    below = np.where(nearest > thresholds, np.nextafter(nearest, -infinity), nearest)
    midpoint = (below.astype(np.float64) + np.nextafter(below, infinity)) / 2
    rounds_down = midpoint.astype(np.float32) == below
    return np.where(rounds_down, midpoint, np.nextafter(midpoint, -np.inf))


def as_lightgbm_text(trees: Iterable[Tree], width: int) -> str:
    """A model whose margin is the sum of the trees' values."""
    head = {
        "version": "v4",
        "num_class": 1,
        "num_tree_per_iteration": 1,
        "label_index": 0,
        "max_feature_idx": width - 1,
        "feature_names": [f"Column_{i}" for i in range(width)],
        "feature_infos": ["none"] * width,
    }
    blocks = [f"Tree={i}\n{_lines(_fields(tree))}" for i, tree in enumerate(trees)]
    return "\n\n".join([f"tree\n{_lines(head)}", *blocks, "end of trees\n"])


def _fields(tree: Tree) -> dict[str, Any]:
    leaf, inner = tree.is_leaf, ~tree.is_leaf
    # LightGBM numbers inner nodes from 0, and leaves from -1 downwards.
    number = np.where(leaf, -np.cumsum(leaf, dtype=np.int64), np.cumsum(inner) - 1)
    return {
        "num_leaves": leaf.sum(),
        "num_cat": 0,
        "split_feature": tree.feature[inner],
        "threshold": tree.threshold[inner],
        "decision_type": np.full(inner.sum(), 2),
        "left_child": number[tree.left[inner]],
        "right_child": number[tree.right[inner]],
        "leaf_value": tree.value[leaf],
        "leaf_count": tree.rows[leaf],
        "internal_count": tree.rows[inner],
        "shrinkage": 1,
    }


def _lines(fields: dict[str, Any]) -> str:
    return "\n".join(
        f"{key}={' '.join(map(str, np.atleast_1d(value).tolist()))}"
        for key, value in fields.items()
    )
