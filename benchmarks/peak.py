"""How near the filter's convolution comes to the processor's peak: python -m benchmarks.peak"""

import re
from time import thread_time

import numpy as np
from numba import njit

from tickbayes.filtering.kernels import STRIDE, _diffuse, _Window
from tickbayes.filtering.simd import WIDTH, aligned, row

from .table import print_header, print_row

# The old window, the new one and the taps' reach, as is typical of the integral case.
SIZES = {"3 nodes per tick": (35, 72, 26), "13 nodes per tick": (150, 312, 104)}
SUMS, ROUNDS = 12, 2000


@njit
def multiply_adds(packs, rounds):
    """Twelve independent chains, and no loads."""
    p = row(packs)
    a, b, c, d, e, f, g, h, i, j, k, m = (
        p[0],
        p[1],
        p[2],
        p[3],
        p[4],
        p[5],
        p[6],
        p[7],
        p[8],
        p[9],
        p[10],
        p[11],
    )
    x = p[12]
    for _ in range(rounds):
        a, b, c, d, e, f = a * x + x, b * x + x, c * x + x, d * x + x, e * x + x, f * x + x
        g, h, i, j, k, m = g * x + x, h * x + x, i * x + x, j * x + x, k * x + x, m * x + x
    p[0] = a + b + c + d + e + f + g + h + i + j + k + m


@njit
def convolutions(rows, old, new, reach):
    moved, mass, taps, noise = row(rows[0]), row(rows[1]), row(rows[2]) + 512, row(rows[3])
    for _ in range(ROUNDS):
        windows = _Window(-old // 2, old), _Window(-new // 2, new)
        moved[0] = _diffuse(moved, mass, taps, noise, noise[0], reach, *windows, 1e-18)


def best_seconds(work):
    def once():
        began = thread_time()
        work()
        return thread_time() - began

    return min(once() for _ in range(30))


def main():
    rows = aligned((4, 1093), np.float32)
    rows[:] = 0.5
    steps = 200_000
    peak = 2 * WIDTH * SUMS * steps / best_seconds(lambda: multiply_adds(rows[0], steps))
    print_header("Measurement", "GFLOP/s in float32", "Of the peak")
    print_row("Bare multiply-adds, one core", f"{peak / 1e9:.0f}", "")
    for name, (old, new, reach) in SIZES.items():
        sources = np.arange(0, new, STRIDE) + -new // 2 - -old // 2
        lengths = np.minimum(old, sources + reach + STRIDE) - np.maximum(0, sources - reach)
        flops = 2 * WIDTH * STRIDE * np.maximum(0, lengths).sum() * ROUNDS
        rate = flops / best_seconds(lambda sizes=(old, new, reach): convolutions(rows, *sizes))
        print_row(f"The convolution, {name}", f"{rate / 1e9:.0f}", f"{rate / peak:.0%}")
    code = convolutions.inspect_asm(convolutions.signatures[0])
    registers = set(re.findall(r"vfmadd\w+\s.*%([xyz]mm)", code))
    print(f"\nIts multiply-adds use these x86 registers: {', '.join(sorted(registers)) or 'none'}")


if __name__ == "__main__":
    main()
