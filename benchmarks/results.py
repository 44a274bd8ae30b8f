"""Reads the benchmarks' JSON."""

import json
import statistics
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

MACHINE_KEYS = ("gpu", "cuda", "cuda_driver", "cublas", "host_threads")


class ReportError(Exception):
    """Results that must not be published."""


@dataclass(frozen=True)
class Timing:
    group: str
    case: str
    peer: str
    ours_us: float
    peer_us: float
    scratch_share: float | None  # of the data, if it was measured
    errors: tuple[float, float] | None = None  # weft's and the peer's

    @property
    def ratio(self) -> float:
        return self.peer_us / self.ours_us


@dataclass(frozen=True)
class Run:
    context: dict[str, str]
    timings: list[Timing]


def read_run(path: Path) -> Run:
    try:
        document = json.loads(path.read_bytes())
        timings = []
        for entry in document["benchmarks"]:
            group, case = entry["name"].split("/")[:2]
            if entry.get("error_occurred"):
                raise ReportError(f"{path}: {case}: {entry['error_message']}")
            share = entry["scratch_bytes"] / entry["data_bytes"] if "data_bytes" in entry else None
            errors = (entry["error"], entry["peer_error"]) if "error" in entry else None
            timings.append(Timing(group, case, entry["label"], entry["real_time"], entry["peer_us"], share, errors))
        return Run({key: document["context"][key] for key in (*MACHINE_KEYS, "cccl")}, timings)
    except (ValueError, KeyError, TypeError) as error:
        raise ReportError(f"{path} is not the JSON of weft's benchmarks: {error!r}") from error


def combine(runs: list[Run]) -> list[Timing]:
    """Each case once, with weft's median time and the peer's best."""
    repeats: dict[tuple[str, str, str], list[Timing]] = defaultdict(list)
    for run in runs:
        for timing in run.timings:
            repeats[timing.group, timing.case, timing.peer].append(timing)
    return [
        replace(same[0], ours_us=statistics.median(t.ours_us for t in same), peer_us=min(t.peer_us for t in same))
        for same in repeats.values()
    ]


def by_series(timings: list[Timing]) -> dict[str, dict[int, Timing]]:
    """Cases that are named "series, length"."""
    sweep: dict[str, dict[int, Timing]] = defaultdict(dict)
    for timing in timings:
        series, length = timing.case.rsplit(", ", 1)
        sweep[series][int(length)] = timing
    return sweep
