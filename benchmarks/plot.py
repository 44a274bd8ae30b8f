"""Draws the speed of a sweep against its length, beside the peer's."""

from pathlib import Path

from matplotlib.figure import Figure
from results import Timing


def draw(sweep: dict[str, dict[int, Timing]], path: Path) -> None:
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
