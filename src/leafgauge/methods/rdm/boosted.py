"""The tile classifier as CatBoost's trees, held in tensors so that it exports as a network does."""

import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from leafgauge.core.errors import LeafgaugeError, missing_extra

_TREES, _DEPTH = 300, 6
_NEVER = 1e4  # No feature passes this border, so it pads the trees that have fewer levels.
_COLOURS = [[1, -1, 0], [0, 1, -1], [1, 0, -1], [-0.5, 1, -0.5], [1 / 3, 1 / 3, 1 / 3]]


def colour_features(tiles: Tensor) -> Tensor:
    """Map (n, S, S, 3) uint8 tiles to (n, 75) features. They are ours, since the paper states none.

    Four colour differences and brightness each give the share of pixels above each of 12 levels, the
    extremes, and the roughness.
    """
    pixels = functional.avg_pool2d(tiles.permute(0, 3, 1, 2).float(), 2)
    planes = functional.conv2d(pixels, pixels.new_tensor(_COLOURS)[..., None, None])
    # Pooled pixels are multiples of 1/4. The levels lie off that grid, so rounding can't tip a comparison.
    levels = pixels.new_tensor(
        [[12.0 * step - 41.9375 for step in range(12)]] * 4 + [[20.0 * step + 10.0625 for step in range(12)]]
    )
    flat = planes.flatten(2)
    shares = (flat[:, :, None] > levels[..., None]).float().mean(3)
    roughness = (planes[..., 1:] - planes[..., :-1]).abs().mean((2, 3))
    return torch.cat([shares.flatten(1), flat.amax(2), flat.amin(2), roughness], 1)


class BoostedClassifier(nn.Module):
    """Oblivious trees, whose nodes ask one question per level, so that the answers are a leaf's bits."""

    features: Tensor
    borders: Tensor

    def __init__(self, classes: int) -> None:
        super().__init__()
        self._catboost()  # A missing CatBoost is reported before the tiles are cut.
        # The buffers are flat, since matrices are stored in half precision, which would move the borders.
        self.register_buffer("features", torch.zeros(_TREES * _DEPTH, dtype=torch.long))
        self.register_buffer("borders", torch.full((_TREES * _DEPTH,), _NEVER))
        self.leaves = nn.Parameter(torch.zeros(_TREES * 2**_DEPTH, classes), requires_grad=False)

    @staticmethod
    def _catboost() -> Any:
        try:
            import catboost
        except ImportError:
            raise LeafgaugeError(missing_extra("catboost", "--classifier catboost")) from None
        return catboost

    def fit(self, features: np.ndarray, labels: np.ndarray, seed: int) -> Any:
        """Grow the trees with the paper's rate, plain boosting and cross-entropy. Return CatBoost's model."""
        if len(np.unique(labels)) < 2 or not np.ptp(features, axis=0).any():
            raise LeafgaugeError(
                "CatBoost needs tiles with and without lesions that differ. Add photos with healthy parts."
            )
        model = self._catboost().CatBoostClassifier(
            iterations=_TREES,
            depth=_DEPTH,
            learning_rate=0.1,
            boosting_type="Plain",
            loss_function="MultiClass",
            classes_count=self.leaves.shape[1],
            random_seed=seed,
            thread_count=torch.get_num_threads(),
            allow_writing_files=False,
            verbose=False,
        )
        model.fit(features, labels)
        with tempfile.TemporaryDirectory() as folder:
            model.save_model(f"{folder}/trees.json", format="json")
            self._adopt(
                json.loads(Path(folder, "trees.json").read_bytes())["oblivious_trees"], np.unique(labels)
            )
        return model

    def _adopt(self, trees: list[dict[str, Any]], present: np.ndarray) -> None:
        features, borders = np.zeros((_TREES, _DEPTH), int), np.full((_TREES, _DEPTH), _NEVER)
        leaves = np.zeros((_TREES, 2**_DEPTH, self.leaves.shape[1]))
        for number, tree in enumerate(trees):
            splits = tree["splits"] or []
            features[number, : len(splits)] = [split["float_feature_index"] for split in splits]
            borders[number, : len(splits)] = [split["border"] for split in splits]
            # CatBoost has values only for the classes that occur.
            leaves[number][: 2 ** len(splits), present] = np.reshape(tree["leaf_values"], (-1, len(present)))
        leaves[0][:, np.setdiff1d(range(leaves.shape[2]), present)] = -100
        for own, values in ((self.features, features), (self.borders, borders), (self.leaves, leaves)):
            own.copy_(torch.from_numpy(values).view(own.shape))

    def forward(self, tiles: Tensor) -> Tensor:
        """Map (n, S, S, 3) uint8 tiles to (n, classes) logits."""
        answers = (colour_features(tiles)[:, self.features] > self.borders).view(-1, _TREES, _DEPTH)
        places = torch.tensor([2**level for level in range(_DEPTH)], device=tiles.device)
        first_leaves = torch.arange(_TREES, device=tiles.device) * 2**_DEPTH
        return self.leaves[(answers.long() * places).sum(2) + first_leaves].sum(1)
