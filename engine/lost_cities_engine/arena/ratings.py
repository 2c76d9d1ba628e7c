"""Bradley-Terry ratings on the Elo scale: one fit over all games, whatever their order."""

from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import optimize, sparse, special
from scipy.sparse.linalg import splu

_ELO = 400 / log(10)  # points per unit of log-odds
# A normal prior this wide, in Elo, keeps an unbeaten player finite and moves others little.
_PRIOR = 1_000
_BLOCK = 256  # columns of the covariance in memory at a time

_Vector = NDArray[np.float64]


class Fit(NamedTuple):
    """For each player, relative to player 0."""

    ratings: _Vector
    standard_errors: _Vector


def fit_ratings(players: int, results: ArrayLike) -> Fit:
    """Each row of `results` has two players, the first's points and their games."""
    rows = np.asarray(results, np.float64).reshape(-1, 4)
    if players == 1:
        return Fit(np.zeros(1), np.zeros(1))
    points, games = rows[:, 2], rows[:, 3]
    where = np.repeat(np.arange(len(rows)), 2), rows[:, :2].astype(np.intp).ravel()
    signs = np.tile([1.0, -1.0], len(rows))
    # From strengths to each pair's difference. Player 0 has no column, which pins it.
    versus = sparse.csr_array((signs, where), shape=(len(rows), players))[:, 1:]
    precision = (_ELO / _PRIOR) ** 2

    def loss(strengths: _Vector) -> tuple[float, _Vector]:
        lead = versus @ strengths
        value = games @ np.logaddexp(0, lead) - points @ lead
        slope = versus.T @ (games * special.expit(lead) - points)
        return value + precision * (strengths @ strengths) / 2, slope + precision * strengths

    def information(strengths: _Vector) -> _Vector:
        chance: _Vector = special.expit(versus @ strengths)
        return games * chance * (1 - chance)

    def curvature(strengths: _Vector, step: _Vector) -> _Vector:
        bend: _Vector = versus.T @ (information(strengths) * (versus @ step))
        return bend + precision * step

    start = np.zeros(players - 1)
    best = optimize.minimize(loss, start, method="trust-ncg", jac=True, hessp=curvature).x
    hessian = versus.T @ sparse.diags_array(information(best)) @ versus
    hessian += precision * sparse.eye_array(players - 1)
    errors = np.sqrt(_inverse_diagonal(sparse.csc_array(hessian)))
    return Fit(_ELO * np.append(0, best), _ELO * np.append(0, errors))


def _inverse_diagonal(matrix: sparse.csc_array) -> _Vector:
    size = matrix.shape[0]
    factors = splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    return np.concatenate(
        [
            factors.solve(np.eye(size, min(_BLOCK, size - at), -at, order="F")).diagonal(-at).copy()
            for at in range(0, size, _BLOCK)
        ]
    )
