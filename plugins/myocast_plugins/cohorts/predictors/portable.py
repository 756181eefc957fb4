"""Fitted models as plain arrays, with the formulas that predict from them.

A scikit-learn estimator loads only in the version that saved it. These load in any.
"""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path

import attrs
import numpy as np
from attrs import frozen
from scipy.special import expit, softmax

from myocast.contracts import CELLS_AT_ONCE, Array

FILE = "estimator.npz"
LEAF = -1
ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "identity": np.asarray,
    "logistic": expit,
    "tanh": np.tanh,
    "relu": lambda values: np.maximum(values, 0),
}


@frozen
class Portable(ABC):
    classes_: np.ndarray  # empty for a regression

    @abstractmethod
    def outputs(self, inputs: Array) -> Array:
        """[row, output] values or [row, class] probabilities."""

    @abstractmethod
    def walk(self, starts: Array, end: Array, order: np.ndarray, stops: np.ndarray) -> Array:
        """As `myocast.contracts.walk`."""

    def predict(self, inputs: Array) -> np.ndarray:
        outputs = self.predict_proba(inputs)
        if len(self.classes_):
            return self.classes_[outputs.argmax(axis=1)]
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs

    def predict_proba(self, inputs: Array) -> Array:
        return np.concatenate([self.outputs(inputs[start : start + 512]) for start in range(0, len(inputs), 512)])

    def save(self, folder: Path) -> None:
        np.savez_compressed(folder / FILE, kind=type(self).__name__, **attrs.asdict(self, recurse=False))


def load(folder: Path) -> Portable:
    with np.load(folder / FILE, allow_pickle=False) as file:
        arrays = {name: values.item() if values.ndim == 0 else values for name, values in file.items()}
    kinds = {kind.__name__: kind for kind in (Network, KernelMachine, TreeEnsemble)}
    return kinds[arrays.pop("kind")](**arrays)


def _products_along(starts: Array, end: Array, order: np.ndarray, stops: np.ndarray, weights: Array) -> Array:
    """[stop, start, unit]: each mixed row times the [column, unit] weights, as a running sum."""
    changes = (end - starts).T[order, :, None] * weights[order, None, :]
    return np.concatenate([(starts @ weights)[None], changes]).cumsum(axis=0)[stops]


@frozen
class Network(Portable):
    """A multilayer perceptron. Without a hidden layer, it is a linear or logistic regression."""

    sizes: np.ndarray  # of each layer, from the inputs to the outputs
    weights: Array  # each layer's [input, unit], flattened and joined
    biases: Array
    activation: str

    def outputs(self, inputs: Array) -> Array:
        return self._from_first_layer(inputs @ self._layers()[0][0])

    def walk(self, starts: Array, end: Array, order: np.ndarray, stops: np.ndarray) -> Array:
        return self._from_first_layer(_products_along(starts, end, order, stops, self._layers()[0][0]))

    @property
    def coef_(self) -> Array:
        """Shape (outputs, columns), as in scikit-learn's linear models."""
        if len(self.sizes) > 2:
            raise AttributeError("a network with a hidden layer has no coefficients")
        return self._layers()[0][0].T

    @property
    def intercept_(self) -> Array:
        return self.biases

    def _layers(self) -> list[tuple[Array, Array]]:
        weights = np.split(self.weights, np.cumsum(self.sizes[:-1] * self.sizes[1:])[:-1])
        biases = np.split(self.biases, np.cumsum(self.sizes[1:])[:-1])
        return [(flat.reshape(-1, len(bias)), bias) for flat, bias in zip(weights, biases, strict=True)]

    def _from_first_layer(self, products: Array) -> Array:
        (_, first_bias), *later = self._layers()
        values = products + first_bias
        for weights, bias in later:
            values = ACTIVATIONS[self.activation](values) @ weights + bias
        if not len(self.classes_):
            return values
        return softmax(values, axis=-1) if values.shape[-1] > 1 else np.concatenate([expit(-values), expit(values)], -1)


@frozen
class KernelMachine(Portable):
    """A support vector machine. A classifier's scores become probabilities by Platt's sigmoids."""

    vectors: Array  # [vector, column]
    coefficients: Array  # [vector, score], with a score for each pair of classes
    intercepts: Array
    kernel: str
    gamma: float
    degree: int
    coef0: float
    sigmoids: Array  # [(slope, intercept), class], or only for the second of two classes

    def outputs(self, inputs: Array) -> Array:
        return self._from_products(inputs @ self.vectors.T, (inputs**2).sum(axis=1, keepdims=True))

    def walk(self, starts: Array, end: Array, order: np.ndarray, stops: np.ndarray) -> Array:
        parts = []
        for some in np.array_split(starts, min(1 + starts.size * len(self.vectors) // CELLS_AT_ONCE, len(starts))):
            squares = _products_along(some**2, end**2, order, stops, np.ones((len(end), 1)))
            parts.append(self._from_products(_products_along(some, end, order, stops, self.vectors.T), squares))
        return np.concatenate(parts, axis=1)

    def _from_products(self, products: Array, squares: Array) -> Array:
        scores: Array = self._kernel(products, squares) @ self.coefficients + self.intercepts
        if not len(self.classes_):
            return scores
        if len(self.classes_) > 2:
            scores = one_against_rest(scores, len(self.classes_))
        probabilities = expit(self.sigmoids[0] * scores + self.sigmoids[1])
        if len(self.classes_) == 2:
            return np.concatenate([1 - probabilities, probabilities], axis=-1)
        return probabilities / probabilities.sum(axis=-1, keepdims=True)

    def _kernel(self, products: Array, squares: Array) -> Array:
        """Overwrites the products."""
        if self.kernel == "linear":
            return products
        if self.kernel == "rbf":
            products *= 2 * self.gamma
            products -= self.gamma * squares
            products -= self.gamma * (self.vectors**2).sum(axis=1)
            return np.exp(products, out=products)
        scaled = self.gamma * products + self.coef0
        return scaled**self.degree if self.kernel == "poly" else np.tanh(scaled)


def one_against_rest(pair_scores: Array, classes: int) -> Array:
    """Each class's wins over the others, with ties broken by its margins, as in scikit-learn's SVC."""
    first, second = np.eye(classes)[np.transpose(list(itertools.combinations(range(classes), 2)))]
    margins = pair_scores @ (first - second)
    return (pair_scores >= 0) @ first + (pair_scores < 0) @ second + margins / (3 * (abs(margins) + 1))


@frozen
class TreeEnsemble(Portable):
    """The nodes of all trees, one after another."""

    roots: np.ndarray
    children: np.ndarray  # [node, (left, right)]; LEAF in a leaf
    feature: np.ndarray
    threshold: Array
    values: Array  # [node, output]
    weights: Array  # of the trees
    rule: str  # "mean" for a forest; "median" or "vote" for AdaBoost

    def __attrs_post_init__(self) -> None:
        inner = np.flatnonzero(self.children[:, 0] != LEAF)
        if not ((self.children[inner] > inner[:, None]) & (self.children[inner] < len(self.children))).all():
            raise ValueError("a tree's indices are out of range")

    def outputs(self, inputs: Array) -> Array:
        values = inputs.astype(np.float32)  # as scikit-learn compares them
        return self._combined(self._leaves(len(inputs), lambda rows, columns: values[rows, columns]))

    def walk(self, starts: Array, end: Array, order: np.ndarray, stops: np.ndarray) -> Array:
        turn, parts = np.argsort(order), []
        for start in starts:
            both = np.array([start, end], np.float32)
            leaves = self._leaves(len(stops), lambda rows, columns: both[1 * (turn[columns] < stops[rows]), columns])  # noqa: B023
            parts.append(self._combined(leaves))
        return np.stack(parts, axis=1)

    def _leaves(self, count: int, value_at: Callable[[np.ndarray, np.ndarray], Array]) -> np.ndarray:
        """[row, tree]"""
        nodes = np.tile(self.roots, count)
        moving = np.flatnonzero(self.children[nodes, 0] != LEAF)
        while len(moving):
            at = nodes[moving]
            goes_right = value_at(moving // len(self.roots), self.feature[at]) > self.threshold[at]
            nodes[moving] = at = self.children[at, goes_right.astype(int)]
            moving = moving[self.children[at, 0] != LEAF]
        return nodes.reshape(count, -1)

    def _combined(self, leaves: np.ndarray) -> Array:
        values = self.values[leaves]
        if self.rule == "mean":
            return values.mean(axis=1)
        if self.rule == "median":
            return np.quantile(values, 0.5, axis=1, weights=self.weights, method="inverted_cdf")
        classes = len(self.classes_)  # SAMME (Zhu et al. 2009)
        votes = np.where(values.argmax(axis=2)[..., None] == np.arange(classes), 1, -1 / (classes - 1))
        return softmax(np.average(votes, axis=1, weights=self.weights) / (classes - 1), axis=1)
