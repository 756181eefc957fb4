"""How much of a quantity's variance over some draws would go, if something else about them were known.

Each draw in turn is taken for the truth and estimated from the others alone, so few draws do not flatter the answer.
"""

import numpy as np
from scipy.special import softmax

from myocast.contracts import Array

MOST_DRAWS = 2000
NOISE_NODES = 7  # of the Gauss-Hermite rule over a measurement's error
BINS = 4  # of a parameter's ranks, between which its effect is linear


def share_removed_by_measuring(quantity: Array, measured: Array, sd: float) -> float:
    """The expected share, for a measurement with a normal error. Both arrays have the shape (draws,).

    Weighting the draws by the likelihood of a result is what refitting would do. That is averaged over the results that
    the draws predict.
    """
    quantity, measured = quantity[:MOST_DRAWS], measured[:MOST_DRAWS] / sd
    is_own = measured[:, None] == measured  # a sampler may give one draw twice
    is_own &= quantity[:, None] == quantity
    nodes, node_weights = np.polynomial.hermite_e.hermegauss(NOISE_NODES)
    errors = []
    for node in nodes:
        log_weights = np.where(is_own, -np.inf, -0.5 * (measured[:, None] + node - measured) ** 2)
        errors.append(np.mean((softmax(log_weights, axis=1) @ quantity - quantity) ** 2))
    return _share(float(np.average(errors, weights=node_weights)), quantity)


def share_removed_by_knowing(quantity: Array, parameter: Array) -> float:
    """The share that a smooth function of the parameter explains. Both arrays have the shape (draws,)."""
    knots = np.unique(np.quantile(parameter, np.linspace(0, 1, BINS + 1)))
    basis = np.column_stack([np.interp(parameter, knots, hat) for hat in np.eye(len(knots))])
    inverse = np.linalg.pinv(basis)
    leverage = np.minimum(np.einsum("ij,ji->i", basis, inverse), 0.99)
    return _share(float(np.mean(((basis @ (inverse @ quantity) - quantity) / (1 - leverage)) ** 2)), quantity)


def _share(mean_square_error: float, quantity: Array) -> float:
    """Against the error of the other draws' mean."""
    count = len(quantity)
    return max(1 - mean_square_error / float(quantity.var() * (count / (count - 1)) ** 2), 0)
