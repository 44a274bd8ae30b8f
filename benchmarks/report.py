"""Rewrites the generated parts of a Markdown page from the benchmarks' JSON, and draws its plots beside it.

A part lies between `<!-- NAME -->` and `<!-- end -->`. NAME is a group of cases, `sweep-worst` or `machine`. Groups
that the results lack stay as they are.
"""

import argparse
import re
import statistics
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from plot import draw, draw_overview
from results import MACHINE_KEYS, ReportError, Run, Timing, by_series, combine, read_run

PART = re.compile(r"(<!-- (?!end )([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
SORT_SIZES = "sort-sizes"
SWEEP = "sweep"
WORST_CASES = 12


def describe_machine(runs: list[Run]) -> str:
    machines = {tuple(run.context[key] for key in MACHINE_KEYS) for run in runs}
    if len(machines) > 1:
        raise ReportError(f"the results come from different machines: {sorted(machines)}")
    gpu, cuda, driver, cublas, threads = machines.pop()
    cccl = " and ".join(sorted({run.context["cccl"] for run in runs}))
    return (
        f"Measured on one {gpu} and {threads} CPU threads,\n"
        f"with CUDA {cuda} (driver {driver}), cuBLAS {cublas} and CCCL {cccl}.\n"
    )


def microseconds(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}"


def ratio(timing: Timing) -> str:
    text = f"{timing.ratio:.2f}"
    return f"*{text}*" if float(text) < 1 else text


def markdown(heads: list[str], rows: list[list[str]]) -> str:
    rule = "|" + "".join("---|" if head in ("Case", "Family", "Peer") else "--:|" for head in heads)
    head, *body = ("| " + " | ".join(cells) + " |" for cells in (heads, *rows))
    return "\n".join((head, rule, *body)) + "\n"


def table(timings: list[Timing]) -> str:
    heads = ["Case", "weft, µs", "Peer", "Peer, µs", "Ratio"]
    rows = [[t.case, microseconds(t.ours_us), t.peer, microseconds(t.peer_us), ratio(t)] for t in timings]
    if timings[0].scratch_share is not None:
        heads.append("Scratch")
        for row, timing in zip(rows, timings, strict=True):
            row.append("" if timing.scratch_share is None else f"{timing.scratch_share:.2f}")
    return markdown(heads, rows)


def grid(corner: str, sweep: dict[str, dict[int, Timing]], columns: dict[str, Callable[[Timing], str]]) -> str:
    """A row for each length, and `columns` for each series, whose name goes in place of {}."""
    heads = [corner, *(head.format(series) for series in sweep for head in columns)]
    rows = []
    for same_length in zip(*(series.items() for series in sweep.values()), strict=True):
        cells = (cell(timing) for _, timing in same_length for cell in columns.values())
        rows.append([f"{same_length[0][0]:,}", *cells])
    return markdown(heads, rows)


def sort_sizes_table(timings: list[Timing]) -> str:
    return grid("Keys", by_series(timings), {"{}, µs": lambda t: microseconds(t.ours_us), "Ratio": ratio})


def linear_layers_table(timings: list[Timing]) -> str:
    return grid("Batch", by_series(timings), {"{}, µs": lambda t: microseconds(t.ours_us), "Ratio": ratio})


def errors(timing: Timing) -> str:
    if timing.errors is None:
        raise ReportError(f"{timing.case} has no errors to report")
    ours, peer = (float(f"{error:.2g}") for error in timing.errors)
    return f"*{ours:g}* / {peer:g}" if ours > peer else f"{ours:g} / {peer:g}"


def error_table(timings: list[Timing]) -> str:
    return grid("k", by_series(timings), {"{}": errors})


def short_calls_table(timings: list[Timing]) -> str:
    return grid("Items", by_series(timings), {"{}": ratio})


def axis_table(timings: list[Timing]) -> str:
    """The cases are named "call, shape"."""
    shapes: dict[str, dict[str, str]] = {}
    for timing in timings:
        call, shape = timing.case.split(", ", 1)
        shapes.setdefault(shape, {})[call] = f"{timing.ratio:.0%}"
    calls = list(next(iter(shapes.values())))
    return markdown(["Case", *calls], [[shape, *(cells[call] for call in calls)] for shape, cells in shapes.items()])


def by_family(timings: list[Timing]) -> dict[str, list[Timing]]:
    """The cases of a sweep, which are named "family: shape", from the worst to the best."""
    families: dict[str, list[Timing]] = {}
    for timing in timings:
        family, shape = timing.case.split(": ", 1)
        families.setdefault(family, []).append(replace(timing, case=shape))
    return {family: sorted(same, key=lambda t: t.ratio) for family, same in families.items()}


def mean_ratio(timings: list[Timing]) -> str:
    return f"{statistics.geometric_mean(t.ratio for t in timings):.2f}"


def sort_sweep_table(timings: list[Timing]) -> str:
    rows = [
        [name, str(len(same)), mean_ratio(same), ratio(same[-1]), ratio(same[0]), same[0].case]
        for name, same in by_family(timings).items()
    ]
    return markdown(["Case", "Shapes", "Geometric mean", "Best", "Worst", "Worst shape"], rows)


def sweep_table(timings: list[Timing]) -> str:
    limits = (0.9, 0.7)
    rows = []
    for name, same in {**by_family(timings), "All": sorted(timings, key=lambda t: t.ratio)}.items():
        losses = (str(sum(t.ratio < limit for t in same)) for limit in limits)
        rows.append([name, f"{len(same):,}", mean_ratio(same), *losses, ratio(same[0])])
    return markdown(["Family", "Cases", "Geometric mean", *(f"Under {limit}" for limit in limits), "Worst"], rows)


TABLES = {
    SORT_SIZES: sort_sizes_table,
    SWEEP: sweep_table,
    "axis": axis_table,
    "short-calls": short_calls_table,
    "sort-sweep": sort_sweep_table,
    "split-errors": error_table,
    "double-errors": error_table,
    "double-errors-in-units": error_table,
    "fp8-errors": error_table,
    "linear-layers": linear_layers_table,
}


def in_group(timings: list[Timing], group: str) -> list[Timing]:
    return [timing for timing in timings if timing.group == group]


def rewrite(page: str, runs: list[Run]) -> str:
    timings = combine(runs)
    groups = {t.group for t in timings}
    parts = {group: TABLES.get(group, table)(in_group(timings, group)) for group in groups}
    if SWEEP in groups:
        worst = sorted(in_group(timings, SWEEP), key=lambda t: t.ratio)[:WORST_CASES]
        parts["sweep-worst"] = table([replace(t, scratch_share=None) for t in worst])
    parts["machine"] = describe_machine(runs)
    wanted = {match[2] for match in PART.finditer(page)}
    if unplaced := sorted(parts.keys() - wanted):
        raise ReportError(f"the page has no place for the groups {unplaced}")
    return PART.sub(lambda match: match[1] + parts[match[2]] + match[3] if match[2] in parts else match[0], page)


def draw_plots(page: Path, runs: list[Run]) -> None:
    timings = combine(runs)
    if sweep := in_group(timings, SWEEP):
        ratios = {family: [t.ratio for t in same] for family, same in by_family(sweep).items()}
        draw_overview(ratios, runs[0].context["gpu"], page.with_name("speed.png"))
    if sizes := in_group(timings, SORT_SIZES):
        draw(by_series(sizes), page.with_name(f"{SORT_SIZES}.png"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("results", type=Path, nargs="+")
    arguments = parser.parse_args()
    try:
        runs = [read_run(path) for path in arguments.results]
        page = rewrite(arguments.page.read_text(encoding="utf-8"), runs)
        arguments.page.write_text(page, encoding="utf-8")
        draw_plots(arguments.page, runs)
    except (ReportError, OSError) as error:
        sys.exit(f"report: {error}")


if __name__ == "__main__":
    main()
