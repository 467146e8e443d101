"""The drift model's evidence on dense fixed grids. It shares no code with the engine."""

import numpy as np
from scipy.special import logsumexp


def regression(time, x, z, sigma):
    """The moves in units of their noise, and the designs that beta0 and beta1 multiply."""
    z = (z - z.mean(axis=0)) / z.std(axis=0)
    root = np.sqrt(np.diff(time))
    terms = np.column_stack([np.ones(len(x)), z])[:-1] * (root / sigma)[:, None]
    return np.diff(x) / (sigma * root), terms, terms * x[:-1, None]


def by_levels(time, x, z, sigma, sd, levels=1500, slopes=500):
    """For N(0, sd²) priors. The second factor is slope × (X − level), summed over both.

    It works from the design's singular values, and never forms the running sums.
    """
    moves, terms, _ = regression(time, x, z, sigma)
    centre, spread = np.median(x), np.subtract(*np.percentile(x, [60, 40]))
    q, r = np.linalg.qr(np.hstack([terms, terms * (x[:-1, None] - centre)]))
    flat, steep = np.hsplit(r, 2)
    logs = []
    for level, width in zip(*_levels(centre, spread, np.abs(x).max(), levels), strict=True):
        left, singular, _ = np.linalg.svd(steep - (level - centre) * flat, full_matrices=False)
        length = np.hypot(1, level)
        fits = (left.T @ (q.T @ moves)) ** 2
        least = min(1e-4 / (sd * singular[0]), 1e-4 * sd / length)
        most = sd * (9 + np.sqrt(fits.sum())) / length
        log_slope, step = np.linspace(np.log(least), np.log(most), slopes, retstep=True)
        gain = (sd * np.exp(log_slope)[:, None] * singular) ** 2
        inner = 0.5 * (fits * gain / (1 + gain) - np.log1p(gain)).sum(axis=1)
        inner += 2 * log_slope - 0.5 * (np.exp(log_slope) * length / sd) ** 2
        logs.append(np.logaddexp.reduce(inner) + np.log(step * width))
    return logsumexp(logs) + np.log(2 / (2 * np.pi * sd**2))


def _levels(centre, spread, largest, count):
    """Nodes and weights on the whole line, dense near the data and near zero."""

    def stretch(level):
        return np.arcsinh((level - centre) / spread) + np.arcsinh(level)

    far = 1e6 * max(largest, 1)
    targets, step = np.linspace(stretch(-far), stretch(far), count, retstep=True)
    low, high = np.full(count, -far), np.full(count, far)
    for _ in range(120):
        middle = (low + high) / 2
        low, high = np.where(stretch(middle) < targets, [middle, high], [low, middle])
    return low, step / (1 / np.hypot(low - centre, spread) + 1 / np.hypot(low, 1))


def on_grid(time, x, z, sigma, sd, xi, beta, form="affine", points=201):
    """For priors centred on xi and beta, over ±8 sd of beta. Also the drift's mean and sd."""
    moves, flat, steep = regression(time, x, z, sigma)
    axis, step = np.linspace(-8, 8, points, retstep=True)
    grid = {
        "affine": np.stack(np.meshgrid(axis, axis), -1).reshape(-1, 2),
        "constant": np.outer(axis, [1, 0]),
        "proportional": np.outer(axis, [0, 1]),
    }[form]
    log_prior = -0.5 * (grid**2).sum(axis=1)
    log_prior += (2 if form == "affine" else 1) * np.log(step / np.sqrt(2 * np.pi))
    betas, designs = beta + sd * grid, np.array([flat, steep])
    gram = np.einsum("na,nb,abij->nij", betas, betas, np.einsum("ati,btj->abij", designs, designs))
    precision = gram + np.eye(len(xi)) / sd**2
    pull = betas @ (moves @ designs) + xi / sd**2
    covariance = np.linalg.inv(precision)
    mean = np.einsum("nij,nj->ni", covariance, pull)
    logs = 0.5 * ((mean * pull).sum(axis=1) - xi @ xi / sd**2)
    logs += log_prior - 0.5 * np.linalg.slogdet(precision * sd**2)[1]

    # At the last move.
    row = betas @ designs[:, -1] * (sigma / np.sqrt(time[-1] - time[-2]))
    weight, drift = np.exp(logs - logsumexp(logs)), (row * mean).sum(axis=1)
    square = weight @ (drift**2 + np.einsum("ni,nij,nj->n", row, covariance, row))
    return logsumexp(logs), weight @ drift, np.sqrt(square - (weight @ drift) ** 2)


def hard_case(kind, seed, rows=300):
    """Time, X, two covariates, sigma and a prior sd."""
    random = np.random.default_rng(seed)
    time = np.cumsum(random.uniform(0.2, 1.8, rows)) * 5 / rows
    z = random.normal(size=(rows, 2)).cumsum(axis=0)
    if kind == "nearly collinear":
        z[:, 1] = z[:, 0] + 1e-3 * random.normal(size=rows)
    if kind == "brief event":
        z[:, 1] = np.abs(np.arange(rows) - rows // 3) < 2
    start, sigma, sd, xi, beta = HARD_CASES[kind]
    factor = xi[0] + (z - z.mean(axis=0)) / z.std(axis=0) @ xi[1:]
    x = np.full(rows, float(start))
    for row, wait in enumerate(np.diff(time)):
        drift = factor[row] * (beta[0] + beta[1] * x[row])
        x[row + 1] = x[row] + drift * wait + sigma * np.sqrt(wait) * random.normal()
    return time, x, z, sigma, sd


# The start, sigma, prior sd, xi and beta.
HARD_CASES = {
    "flat": (0, 20, 0.05, (0, 0, 0), (0, 0)),
    "no drift, wide prior": (0, 1, 100, (0, 0, 0), (0, 0)),
    "sharp": (0, 0.1, 3, (1, 0.5, -0.3), (4, -0.5)),
    "prices near 1,000": (1000, 30, 3, (1, 1, 0), (1050, -1)),
    "prices near 100,000, barely moving": (1e5, 1, 10, (1, 0.5, 0), (3, 0)),
    "tiny values": (1e-4, 1e-5, 1, (1, 0.5, 0), (2e-4, -1)),
    "prior far too narrow": (0, 1, 0.3, (10, 5, 0), (8, -0.05)),
    "nearly collinear": (0, 0.5, 30, (1, 1, 0), (3, -0.3)),
    "brief event": (0, 0.5, 30, (1, 0, 0.5), (4, -0.1)),
    "explosive": (0, 20, 1, (1.2, 0.3, -0.2), (0.5, 0.9)),
}
