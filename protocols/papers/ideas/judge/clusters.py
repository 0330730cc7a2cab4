"""Seeded k-means, for the coverage metric."""

import numpy as np
from numpy.typing import NDArray

_ROUNDS = 100


def cluster_labels(vectors: NDArray[np.float32], count: int) -> tuple[int, ...]:
    """Lloyd's algorithm from a k-means++ start. Equal vectors can leave fewer than `count` clusters."""
    points = vectors.astype(np.float64)
    random = np.random.RandomState(0)

    def distances(centres: list[NDArray[np.float64]]) -> NDArray[np.float64]:
        return np.stack([((points - centre) ** 2).sum(axis=1) for centre in centres])

    centres = [points[random.randint(len(points))]]
    while len(centres) < count:
        weights = distances(centres).min(axis=0)
        if not weights.sum() > 0:
            break
        centres.append(points[random.choice(len(points), p=weights / weights.sum())])
    labels = distances(centres).argmin(axis=0)
    for _ in range(_ROUNDS):
        centres = [points[labels == label].mean(axis=0) for label in np.unique(labels)]
        before = labels
        labels = distances(centres).argmin(axis=0)
        if np.array_equal(labels, before):
            break
    return tuple(labels.tolist())
