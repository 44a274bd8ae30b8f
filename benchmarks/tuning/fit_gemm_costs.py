#!/usr/bin/env python3
"""Fits the costs of the GEMM's kernels to their times on random shapes. Needs NumPy and SciPy.

    fit_gemm_costs.py shapes | gemm_candidates > times.csv
    fit_gemm_costs.py fit times.csv FOLDER

`gemm_candidates` must be built from the present tables. FOLDER gets copies of them with the fitted costs.
"""

import argparse
import math
import random
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares
from tables import Field, Table

Array = NDArray[np.float64]

TYPES = ("half", "half", "float", "double", "complex_float", "complex_double", "int8", "fp8")
BYTE_TYPES = ("int8", "fp8")
SHARED_COSTS = ("launch_cycles", "operand_bandwidth_share", "packing_bandwidth_share", "split_k_bandwidth_share")
MAX_ELEMENTS = 2**26
MAX_PRODUCTS = 2**36


def random_products(seed: int, types: Sequence[str]) -> Iterator[str]:
    """Draws as the benchmarks' sweep does, but with more of the large products, which the sweep draws seldom."""
    draw = random.Random(seed)
    while True:
        low = 256 if draw.random() < 0.08 else 1
        long_side = draw.randrange(4) if draw.random() < 0.2 else None
        sides = [int(low * ((2**22 if i == long_side else 2**13) / low) ** draw.random()) for i in range(4)]
        element = draw.choice(types)
        is_usual = element in BYTE_TYPES and draw.random() < 0.7  # most products of bytes are single, aligned and TN
        if is_usual:
            sides = [16 * math.ceil(sides[0] / 16), sides[1], 16 * math.ceil(sides[2] / 16), 1]
        elif draw.random() < 0.5:
            sides = [side if side <= 4 else 8 * math.ceil(side / 8) for side in sides]
        m, n, k, count = *sides[:3], sides[3] if draw.random() < 0.65 and low == 1 else 1
        if count * max(m * n, m * k, n * k) > MAX_ELEMENTS or count * m * n * k > MAX_PRODUCTS:
            continue
        if count > 1 or min(m, n) > 1:  # the others are products with a vector
            flags = " ".join(str(int(draw.random() < share)) for share in (0.4, 0.2, 0.25))
            ops = "TN" if is_usual else draw.choice(("NN", "NT", "TN", "TT"))
            yield f"{element} {m} {n} {k} {ops} {count} {flags}"


class Timings:
    """The output of gemm_candidates, with a row for each way to run each product."""

    def __init__(self, path: Path) -> None:
        self.rows = np.genfromtxt(path, delimiter=",", names=True, dtype=None, encoding="utf-8")
        self.entries, self.entry_of = np.unique(self.rows["entry"], return_inverse=True)
        _, self.starts, self.product_of = np.unique(self.rows["product"], return_index=True, return_inverse=True)
        self.cycles: Array = self.rows["cycles"]

    def least(self, values: Array) -> Array:
        """For each row, the least value among those of its product."""
        return np.minimum.reduceat(values, self.starts)[self.product_of]

    def estimates(self, costs: Mapping[str, float]) -> Array:
        """The formulas of cost_model.cuh, tiles.cuh and plans.cuh."""
        row = self.rows

        def cost(name: str) -> Array:
            return np.array([costs.get(f"{entry}.{name}", 0) for entry in self.entries])[self.entry_of]

        def moving(size: Array, share: str) -> Array:
            return np.asarray(size / (costs[f"gemm_costs.{share}_bandwidth_share"] * row["bytes_per_cycle"]))

        per_step = row["per_step"] * (1 + row["share_of_slow_loads"] * cost("slow_load_penalty"))
        busy = per_step * cost("busy_cycles") * row["slowdown"] + row["runs"] * cost("run_cycles")
        lone = per_step * cost("lone_cycles")
        block = cost("block_cycles") + row["slice_bits"] * cost("slice_cycles")
        block += row["element_passes"] * cost("store_cycles")
        fixed = cost("fixed_cycles")
        steps = np.ceil(row["steps"] / row["splits"])

        def wave_of(count: Array) -> Array:
            return np.asarray((count > 0) * (fixed + count * block + steps * np.hypot(count * busy, lone)))

        waves, rest = np.divmod(np.ceil(row["blocks"] * row["splits"] / row["sm_count"]), row["blocks_per_sm"])
        kernel = np.hypot(waves * wave_of(row["blocks_per_sm"]) + wave_of(rest), moving(row["bytes"], "operand"))
        launch = costs["gemm_costs.launch_cycles"]
        packing = (row["packed_bytes"] > 0) * (launch + 2 * moving(row["packed_bytes"], "packing"))
        adding = (row["splits"] > 1) * (launch + 2 * moving(row["splits"] * row["bytes_of_sums"], "split_k"))
        return np.asarray(kernel + packing + adding)

    def report(self, label: str, costs: Mapping[str, float]) -> None:
        estimates = self.estimates(costs)
        speeds = (self.least(self.cycles) / self.cycles)[estimates == self.least(estimates)]
        print(
            f"{label}: the choices reach {np.exp(np.log(speeds).mean()):.3f} of the fastest's speed; "
            f"{np.mean(speeds < 0.9):.1%} are under 0.9, and the worst is {speeds.min():.2f}"
        )


def fit(times: Timings, start: Mapping[str, float]) -> dict[str, float]:
    """Least squares on the logarithms. A row weighs more the closer it is, or is thought, to being the fastest."""
    # The costs that all types share stay as they are unless every type was timed.
    has_all_types = all(f"gemm_{element}.direct" in times.entries for element in TYPES)
    names = [name for name, value in start.items() if value > 0 and (has_all_types or "gemm_costs." not in name)]
    empty_call = 0.8 * times.cycles.min()

    def costs_at(logarithms: Array) -> dict[str, float]:
        return {**start, **dict(zip(names, np.exp(logarithms), strict=True))}

    def errors(logarithms: Array, weights: Array) -> Array:
        error = np.log((times.estimates(costs_at(logarithms)) + empty_call) / times.cycles)
        # An error that all of a product's rows share does not change the choice.
        shared = np.bincount(times.product_of, weights**2 * error) / np.bincount(times.product_of, weights**2)
        return np.concatenate([weights * (error - 0.8 * shared[times.product_of]), 0.02 * (logarithms - first)])

    first = found = np.log([start[name] for name in names])
    weights = (times.least(times.cycles) / times.cycles) ** 3
    for _ in range(4):
        found = least_squares(errors, found, args=(weights,), loss="soft_l1", f_scale=0.2, max_nfev=10).x
        estimates = times.estimates(costs_at(found))
        weights = weights + (estimates == times.least(estimates)) * 3 * np.log(times.cycles / times.least(times.cycles))
    return {name: float(f"{value:.3g}") for name, value in costs_at(found).items()}


def costs_in(table: Table, times: Timings) -> dict[str, Field]:
    prefixes = (*(f"{entry}." for entry in times.entries), *(f"gemm_costs.{name}" for name in SHARED_COSTS))
    fields = {f"{section}.{name}": field for section, of in table.sections.items() for name, field in of.items()}
    return {name: field for name, field in fields.items() if name.startswith(prefixes) and field.type == "double"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    shapes = commands.add_parser("shapes", help="print random products")
    shapes.add_argument("--count", type=int, default=2000)
    shapes.add_argument("--seed", type=int, default=1)
    shapes.add_argument("--types", nargs="+", choices=TYPES, default=TYPES)
    fitting = commands.add_parser("fit", help="fit the costs")
    fitting.add_argument("times", type=Path)
    fitting.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    if arguments.command == "shapes":
        for _, product in zip(range(arguments.count), random_products(arguments.seed, arguments.types), strict=False):
            print(product)
        return

    table = Table(Path(__file__).resolve().parents[2] / "include", 90)
    times = Timings(arguments.times)
    fields = costs_in(table, times)
    start = {name: field.value for name, field in fields.items()}
    if not np.allclose(times.estimates(start), times.rows["estimate"], rtol=1e-3):
        parser.error("the estimates in the file differ from this script's: the tables or the formulas have changed")
    times.report("Before", start)
    fitted = fit(times, start)
    times.report("After", fitted)
    table.write_variant(arguments.folder, {fields[name]: value for name, value in fitted.items()})


if __name__ == "__main__":
    main()
