"""From one-step errors to regrets, and from regrets to the next policy."""

from libc.stdint cimport int16_t

from lost_cities_engine.policy.features cimport NO_CELL

import numpy as np


def trace_back(
    const float[:, ::1] errors, const float[:, ::1] signs, const float[:, ::1] ratios, float trace
):
    cdef Py_ssize_t step, game, n_steps = errors.shape[0], n_games = errors.shape[1]
    if not np.shape(errors) == np.shape(signs) == np.shape(ratios):
        raise ValueError("the arrays must have one shape")
    result = np.array(errors)
    cdef float[:, ::1] total = result
    with nogil:
        for step in range(n_steps - 2, -1, -1):
            for game in range(n_games):
                total[step, game] += (
                    trace * signs[step, game] * min(ratios[step + 1, game], <float>1)
                ) * total[step + 1, game]
    return result


def match_regrets(
    const float[:, ::1] policy, const float[:, ::1] regrets, const int16_t[:, ::1] cells, float mass
):
    if not np.shape(policy) == np.shape(regrets) == np.shape(cells):
        raise ValueError("the arrays must have one shape")
    result = np.zeros(np.shape(policy), np.float32)
    cdef float[:, ::1] matched = result
    cdef Py_ssize_t sample, action
    cdef float total
    with nogil:
        for sample in range(policy.shape[0]):
            total = 0
            for action in range(policy.shape[1]):
                if cells[sample, action] != NO_CELL:
                    matched[sample, action] = max(
                        policy[sample, action] + regrets[sample, action] / mass, <float>1e-12
                    )
                    total += matched[sample, action]
            for action in range(policy.shape[1]):
                matched[sample, action] /= total
    return result
