"""ln B31 by SMC² from `particles`. It runs in its own environment, and imports nothing of ours.

It reads the problem as JSON on standard input, and prints the answer and its CPU time as JSON.
"""

import json
import sys
from functools import cached_property
from math import exp, log
from time import process_time

import numpy as np
import particles
from particles import distributions, resampling, smc_samplers

REACH = 200  # Ticks of noise that are tabled.


class Prices(particles.FeynmanKac):
    """The guided filter of one parameter point. A particle is the log of the value in ticks.

    It is written in plain NumPy, since the package's distributions cost several times more.
    """

    def __init__(self, ssm, data):
        super().__init__(len(data))
        self.point, self.prices, self.random = ssm, data, ssm["random"]

    def __deepcopy__(self, _):
        return self  # SMC² copies its filters at each move, and nothing here changes.

    @cached_property
    def log_noise(self):
        """log P(price | rounded value), by kind of price and distance."""
        rho, (step, odd, even) = self.point["rho"], self.point["clustering"]
        moves = np.abs(np.arange(REACH + 1)[:, None] + np.arange(1 - step, step))
        chances = (1 - rho) * np.where(moves == 0, 1, rho**moves / 2)
        direct = chances[:, step - 1]
        near = chances.sum(axis=1) - direct
        kinds = [(1 - odd - even) * direct, direct + odd * near, direct + even * near]
        return np.log(np.maximum(kinds, np.finfo(float).tiny))

    def M0(self, N):
        """The first price places the value: a flat prior times the noise law."""
        price, kind, _, _ = self.prices[0]
        offsets = np.arange(-REACH, REACH + 1)
        chances = np.exp(self.log_noise[kind, np.abs(offsets)])
        cells = self.random.choice(offsets, N, p=chances / chances.sum())
        return np.log(price + cells + self.random.uniform(-0.5, 0.5, N))

    def M(self, t, xp):
        """As if the noise were normal with an sd of one tick, but wider, to be safe."""
        gain, variance = self._gain(t)
        sd = (variance * (1 - gain / 2)) ** 0.5
        return xp + gain * (log(self.prices[t][0]) - xp) + self.random.normal(0, sd, len(xp))

    def logG(self, t, xp, x):
        if t == 0:
            return np.zeros(len(x))
        (price, kind, _, _), (gain, variance) = self.prices[t], self._gain(t)
        move, share = x - xp, 1 - gain / 2
        squares = (move - gain * (log(price) - xp)) ** 2 / share - (move + variance / 2) ** 2
        distance = np.abs(np.rint(np.exp(x)) - price).astype(int)
        noise = self.log_noise[kind].take(distance, mode="clip")
        return noise + squares / (2 * variance) + log(share) / 2

    def _gain(self, t):
        """How far the price draws the value, and the variance of the value's own move."""
        price, _, years, side = self.prices[t]
        sigma = exp(self.point["log_sigma0"]) * (1 + self.point.get("side", 0) * side)
        variance = sigma**2 * years
        return variance / (variance + price**-2), variance


def log_evidence(problem, names, random):
    step = problem["clustering"][0]
    ticks = np.array(problem["ticks"])
    kinds = np.where(ticks % step, 0, 2 - ticks // step % 2).tolist()
    uniforms = {name: distributions.Uniform(*problem["ranges"][name]) for name in names}
    shared = {"clustering": problem["clustering"], "random": random}
    model = smc_samplers.SMC2(
        ssm_cls=lambda **point: point | shared,
        fk_cls=Prices,
        prior=distributions.StructDist(uniforms),
        data=list(zip(problem["ticks"], kinds, problem["years"], problem["side"], strict=True)),
        init_Nx=problem["values"],
        len_chain=problem["chain"],
        # The posterior is nearly normal, so this mixes faster than the default random walk.
        move=smc_samplers.MCMCSequenceWF(
            smc_samplers.ArrayIndependentMetropolis(scale=1.2), problem["chain"]
        ),
    )
    sampler = particles.SMC(fk=model, N=problem["points"] // problem["chain"], collect="off")
    sampler.run()
    return sampler.logLt


if __name__ == "__main__":
    problem = json.load(sys.stdin)
    np.random.seed(problem["seed"])  # The package draws from NumPy's global generator.
    random, plain = np.random.default_rng(problem["seed"]), ["log_sigma0", "rho"]
    resampling.systematic(np.full(2, 0.5))  # Compiles the package's one kernel.
    began = process_time()
    m1, m3 = (log_evidence(problem, names, random) for names in (plain, [*plain, "side"]))
    json.dump({"log_factor": m3 - m1, "seconds": process_time() - began}, sys.stdout)
