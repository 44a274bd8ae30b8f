"""Rewrites the generated parts of a Markdown page from the benchmarks' JSON.

A part lies between `<!-- NAME -->` and `<!-- end -->`. NAME is a group of cases, or `machine`.
"""

import argparse
import json
import re
import statistics
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

PART = re.compile(r"(<!-- (?!end )([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
MACHINE_KEYS = ("gpu", "cuda", "cuda_driver", "cublas")


class ReportError(Exception):
    """Results that must not be published."""


@dataclass(frozen=True)
class Timing:
    group: str
    case: str
    peer: str
    ours_us: float
    peer_us: float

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
            timings.append(Timing(group, case, entry["label"], entry["real_time"], entry["peer_us"]))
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
        Timing(*key, statistics.median(t.ours_us for t in same), min(t.peer_us for t in same))
        for key, same in repeats.items()
    ]


def describe_machine(runs: list[Run]) -> str:
    machines = {tuple(run.context[key] for key in MACHINE_KEYS) for run in runs}
    if len(machines) > 1:
        raise ReportError(f"the results come from different machines: {sorted(machines)}")
    gpu, cuda, driver, cublas = machines.pop()
    cccl = " and ".join(sorted({run.context["cccl"] for run in runs}))
    return f"Measured on one {gpu}, with CUDA {cuda} (driver {driver}), cuBLAS {cublas} and CCCL {cccl}.\n"


def microseconds(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}"


def table(timings: list[Timing]) -> str:
    lines = ["| Case | weft, µs | Peer | Peer, µs | Ratio |", "|---|--:|---|--:|--:|"]
    for t in timings:
        ratio = f"{t.ratio:.2f}"
        marked = f"*{ratio}*" if float(ratio) < 1 else ratio
        lines.append(f"| {t.case} | {microseconds(t.ours_us)} | {t.peer} | {microseconds(t.peer_us)} | {marked} |")
    return "\n".join(lines) + "\n"


def rewrite(page: str, runs: list[Run]) -> str:
    timings = combine(runs)
    parts = {group: table([t for t in timings if t.group == group]) for group in {t.group for t in timings}}
    parts["machine"] = describe_machine(runs)
    wanted = {match[2] for match in PART.finditer(page)}
    if wanted != parts.keys():
        raise ReportError(f"the page and the results must have the same groups: {sorted(wanted ^ parts.keys())} differ")
    return PART.sub(lambda match: match[1] + parts[match[2]] + match[3], page)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("results", type=Path, nargs="+")
    arguments = parser.parse_args()
    try:
        runs = [read_run(path) for path in arguments.results]
        arguments.page.write_text(rewrite(arguments.page.read_text(encoding="utf-8"), runs), encoding="utf-8")
    except (ReportError, OSError) as error:
        sys.exit(f"report: {error}")


if __name__ == "__main__":
    main()
