"""A linear probe: logistic regression on the cached features of a frozen tile classifier."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from leafgauge.core.files import replacing
from leafgauge.methods.rdm.classifier import NetworkClassifier
from leafgauge.methods.rdm.tiles import TileSet
from leafgauge.training.hardware import Hardware

_TILES_A_FILE = 16
_L2_PENALTY = 0.01
_MAX_ITERATIONS = 500


@dataclass(frozen=True)
class FeatureCache:
    """Rows that differ only in their tiles share it, and a run that was stopped loses one batch."""

    network: NetworkClassifier
    weights: str  # This says what the network starts from.
    folder: Path
    hardware: Hardware

    def of(self, tiles: TileSet, wanted: np.ndarray) -> Tensor:
        """The (n, C) features of the `wanted` tiles, which may repeat."""
        distinct = np.sort(np.concatenate([tiles.lesion, tiles.clear]))
        rows: dict[int, np.ndarray] = {}
        # A batch holds one variant, so that a row without augmentation asks for the very same batches.
        for variant in np.unique(distinct["variant"]):
            numbers = np.flatnonzero(distinct["variant"] == variant)
            for some in np.split(numbers, range(_TILES_A_FILE, len(numbers), _TILES_A_FILE)):
                pixels = np.stack([tiles.pixels(tile) for tile in distinct[some]])
                rows.update(zip(some.tolist(), self._features(pixels), strict=True))
        return torch.from_numpy(np.stack([rows[place] for place in np.searchsorted(distinct, wanted)]))

    def _features(self, pixels: np.ndarray) -> np.ndarray:
        key = hashlib.sha256(f"{self.network.name} {self.weights}".encode() + pixels.tobytes())
        path = self.folder / f"{key.hexdigest()}.npy"
        if not path.exists():
            with torch.no_grad(), self.hardware.autocast():
                features = self.network.eval().features(self.hardware.moved(torch.from_numpy(pixels)))
            self.folder.mkdir(exist_ok=True)
            # Another row's process may be writing the same file.
            with replacing(path, path.with_suffix(f".{os.getpid()}.npy")) as partial:
                np.save(partial, features.float().cpu().numpy())
        return np.load(path)


def fit_head(
    features: Tensor, labels: np.ndarray, classes: int
) -> tuple[Callable[[Tensor], np.ndarray], int]:
    """A function from features to class probabilities, and the iterations that L-BFGS took to converge.

    The features are standardised, so that one penalty means the same for every network.
    """
    mean, spread = features.double().mean(0), features.double().std(0)
    spread[spread == 0] = torch.inf  # A feature that never varies in training has no say.
    weight = torch.zeros(classes, features.shape[1], requires_grad=True)
    bias = torch.zeros(classes, requires_grad=True)
    optimizer = torch.optim.LBFGS([weight, bias], max_iter=_MAX_ITERATIONS, line_search_fn="strong_wolfe")

    def standardised(rows: Tensor) -> Tensor:
        return ((rows - mean) / spread).float()

    inputs, targets = standardised(features), torch.tensor(labels.tolist())

    def loss() -> Tensor:
        optimizer.zero_grad()
        total = functional.cross_entropy(functional.linear(inputs, weight, bias), targets)
        total = total + _L2_PENALTY * weight.square().sum()
        total.backward()
        return total.detach()

    def probabilities(rows: Tensor) -> np.ndarray:
        return functional.linear(standardised(rows), weight, bias).softmax(1).detach().numpy()

    optimizer.step(loss)
    return probabilities, optimizer.state[weight]["n_iter"]
