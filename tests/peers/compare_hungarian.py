"""The matcher's total cost is SciPy's.

usage: compare_hungarian.py PROGRAMS
"""

import tempfile
from pathlib import Path

import numpy as np
from programs import run
from safetensors.numpy import load_file, save_file
from scipy.optimize import linear_sum_assignment


def main(folder):
    random = np.random.default_rng(0)
    matrices = {}
    for number in range(600):
        shape = random.integers(1, 300 if number % 20 == 0 else 30, 2)
        costs = random.normal(size=shape) * 10.0 ** random.integers(-6, 7)
        if number % 3 == 1:  # full of ties
            costs = random.integers(-1, 3, shape)
        elif number % 3 == 2:  # every row wants the same columns
            costs = np.outer(random.random(shape[0]), random.random(shape[1]))
        matrices[str(number)] = costs.astype(np.float32)
    save_file(matrices, folder / "costs")
    run("../tests/hungarian", folder / "costs", folder / "matches")
    matches = load_file(folder / "matches")
    for name, matrix in matrices.items():
        costs = matrix.astype(np.float64)
        [queries] = np.nonzero(matches[name] >= 0)
        objects = matches[name][queries]
        assert len(set(objects)) == len(objects) == min(costs.shape), name
        gap = costs[objects, queries].sum() - costs[linear_sum_assignment(costs)].sum()
        assert abs(gap) <= 1e-12 * np.abs(costs).sum(), name


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
