"""Maximum likelihood on one pack of lanes.

One lane holds the present guess and the others a step along each parameter, so one pass gives every
trade's score, and their outer products stand in for the curvature (BHHH).
"""

from collections.abc import Callable, Mapping

import numpy as np

from .priors import Floats

_STEP, _LONGEST_STEP, _SETTLED = 0.02, 1.0, 0.5


def climb(
    log_chances: Callable[[dict[str, Floats]], Floats],
    start: dict[str, float],
    bounds: Mapping[str, tuple[float, float]],
    rounds: int,
) -> tuple[float, dict[str, float]]:
    """The highest log likelihood found, and where. Parameters with bounds are free, in logs."""
    free, (low, high) = list(bounds), np.log(list(bounds.values())).T

    def measure(at: Floats) -> tuple[float, Floats]:
        lanes = np.exp(np.vstack([at, at + _STEP * np.eye(len(free))]))
        chances = log_chances(
            {n: np.array(v) for n, v in start.items()} | dict(zip(free, lanes.T, strict=True))
        )
        return chances[:, 0].sum(), (chances[:, 1 : 1 + len(free)] - chances[:, :1]) / _STEP

    at, damping = np.clip(np.log([start[name] for name in free]), low, high), 1.0
    height, scores = measure(at)
    for _ in range(rounds):
        # A lone wild trade would otherwise pass for curvature, and shorten every step.
        tame = np.clip(scores, -5, 5)
        curvature = np.einsum("ti,tj->ij", tame, tame) + np.eye(len(free))
        slope = scores.sum(axis=0) + 0.5 * _STEP * np.diag(curvature)  # Undoes the one-sided step.
        movable = ~((at <= low) & (slope < 0) | (at >= high) & (slope > 0))
        step = np.zeros(len(free))
        step[movable] = np.linalg.solve(curvature[np.ix_(movable, movable)], slope[movable])
        step /= damping * max(1.0, np.abs(step).max() / _LONGEST_STEP)
        if slope @ step < _SETTLED:
            break
        trial = np.clip(at + step, low, high)
        trial_height, trial_scores = measure(trial)
        if trial_height > height:
            # Go further after a step that kept its promise.
            kept = (trial_height - height) / (slope @ step)
            damping = max(0.5, damping / 2) if kept > 0.7 else damping * (1 if kept > 0.2 else 1.5)
            at, height, scores = trial, trial_height, trial_scores
        else:
            damping *= 3
    return height, start | dict(zip(free, np.exp(at).tolist(), strict=True))
