"""What diffusivity explains my lab's curve? docs/examples.md walks through it."""

import argparse
from functools import cache
from pathlib import Path

import matplotlib.pyplot as plt
import noyes
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

HERE = Path(__file__).parent
FIRST_GUESS = 1.5e-9

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--rough", action="store_true", help="few particles and a high speed-up")
ROUGH = {"simulation.spacing": "3.3 mm", "simulation.duration": 3.6, "dissolution.speedup": 1000}
settings = ROUGH if parser.parse_args().rough else {}
minutes, measured = np.loadtxt(HERE / "hanging-ball.csv", delimiter=",", skiprows=2, unpack=True)


@cache
def simulate(diffusivity: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Minutes of lab time, and percent dissolved."""
    changes = {**settings, "materials.drug.diffusivity": diffusivity}
    series = noyes.run(HERE / "hanging-ball.toml", set=changes).series
    return series["dissolution_time_s"] / 60, series["dissolved_percent"]


def residuals(logarithm: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(np.interp(minutes, *simulate(float(np.exp(logarithm[0])))) - measured)


# A flow is a little chaotic, so the slope is taken over a step of about 10% in the diffusivity.
fit = least_squares(residuals, [np.log(FIRST_GUESS)], diff_step=0.005, xtol=3e-4)
diffusivity = float(np.exp(fit.x[0]))
scatter = np.sqrt(2 * fit.cost / (len(minutes) - 1))
error = scatter / np.linalg.norm(fit.jac)
print(f"D = {diffusivity:.2e} m²/s ± {error:.1%}, from {simulate.cache_info().misses} runs")

plt.plot(minutes, measured, "o", label="lab")
plt.plot(*simulate(float(np.exp(np.log(FIRST_GUESS)))), "--", label="first guess")
plt.plot(*simulate(diffusivity), label=f"D = {diffusivity:.2e} m²/s")
plt.xlabel("lab time, min")
plt.ylabel("dissolved, %")
plt.legend()
plt.savefig("fit.svg")
