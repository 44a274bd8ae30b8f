"""Draws the measured figures."""

import statistics
from pathlib import Path

from matplotlib.figure import Figure
from results import Timing


def draw(sweep: dict[str, dict[int, Timing]], path: Path) -> None:
    """The speed of a sweep against its length, beside the peer's."""
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    panels = figure.subplots(1, len(sweep), sharey=True, squeeze=False)[0]
    for panel, (series, timings) in zip(panels, sweep.items(), strict=True):
        lengths = sorted(timings)
        peer = timings[lengths[0]].peer
        panel.semilogx(lengths, [n / timings[n].ours_us / 1e3 for n in lengths], "o-", markersize=3, label="weft")
        panel.semilogx(lengths, [n / timings[n].peer_us / 1e3 for n in lengths], "s--", markersize=3, label=peer)
        panel.set(title=series, xlabel="Keys")
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("Billion keys a second")
    panels[0].legend()
    figure.savefig(path, dpi=110, metadata={"Software": None})


def draw_overview(ratios: dict[str, list[float]], gpu: str, path: Path) -> None:
    """One dot for each case, in a row for each family."""
    ticks = [0.5, 0.7, 1, 2, 4, 8, 16]
    figure = Figure(figsize=(9, 4.4), layout="constrained")
    panel = figure.subplots()
    for row, found in enumerate(ratios.values()):
        shown = [min(ratio, ticks[-1]) for ratio in found]
        heights = [row + (i * 0.618 % 1 - 0.5) / 2 for i in range(len(found))]
        colours = ["tab:red" if ratio < 1 else "tab:blue" for ratio in found]
        panel.scatter(shown, heights, s=5, c=colours, alpha=0.5, linewidths=0)
        panel.vlines(statistics.median(found), row - 0.4, row + 0.4, color="black")
    panel.axvline(1, color="grey", linewidth=1, zorder=0)
    panel.set_xscale("log")
    panel.set_xticks(ticks, [f"{tick:g}×" for tick in ticks[:-1]] + [f"≥ {ticks[-1]}×"])
    panel.set_yticks(range(len(ratios)), [f"{family} ({len(found)})" for family, found in ratios.items()])
    panel.minorticks_off()
    panel.invert_yaxis()
    panel.grid(axis="x", alpha=0.3)
    figure.suptitle(f"weft's speed over that of CUB, cuBLAS or cuRAND, on an {gpu}", size=11)
    panel.set_xlabel("Each dot is a random case, red ones are losses, and bars are medians", size=9)
    figure.savefig(path, dpi=110, metadata={"Software": None})
