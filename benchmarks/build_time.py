"""Times nvcc on one program with weft and with Thrust, and on each of weft's headers. Prints a table."""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from report import PART, markdown

ROOT = Path(__file__).resolve().parents[1]
OPTIONAL = {"mpi", "nccl", "nvtx", "omp", "tbb", "threads"}
FAMILIES = sorted({header.stem for header in ROOT.glob("include/weft/*.hpp")} - OPTIONAL - {"version"})


def seconds_to_compile(source: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        command = ["nvcc", "-std=c++20", "-O3", "-arch=sm_90", f"-I{ROOT / 'include'}", "-x", "cu", "-c", str(source)]
        start = time.perf_counter()
        subprocess.run([*command, "-o", f"{folder}/out.o"], check=True)
        return time.perf_counter() - start


def medians(sources: list[Path], runs: int) -> list[float]:
    """The sources take turns, so that whatever slows the machine slows them alike."""
    rounds = [[seconds_to_compile(source) for source in sources] for _ in range(runs)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def measure(runs: int) -> str:
    ours, thrust = medians([ROOT / f"benchmarks/builds/with_{name}.cu" for name in ("weft", "thrust")], runs)
    rows = [["The program with weft", f"{ours:.1f}", f"{ours / thrust:.0%}"], ["With Thrust", f"{thrust:.1f}", "100%"]]
    with tempfile.TemporaryDirectory() as folder:
        texts = {"An empty file": "", **{f"`<weft/{name}.hpp>`": f"#include <weft/{name}.hpp>\n" for name in FAMILIES}}
        sources = [Path(folder, f"{index}.cu") for index in range(len(texts))]
        for source, text in zip(sources, texts.values(), strict=True):
            source.write_text(text, encoding="utf-8")
        rows += [[name, f"{seconds:.1f}", ""] for name, seconds in zip(texts, medians(sources, runs), strict=True)]
    return markdown(["Case", "Seconds", "Of Thrust's"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path, nargs="?", help="a page whose build-time part the table replaces")
    parser.add_argument("--runs", type=int, default=3, choices=range(1, 10))
    arguments = parser.parse_args()
    if arguments.page and not arguments.page.is_file():
        parser.error(f"{arguments.page} is not a file")
    table = measure(arguments.runs)
    print(table)
    if arguments.page:
        page = arguments.page.read_text(encoding="utf-8")
        page = PART.sub(lambda part: part[1] + table + part[3] if part[2] == "build-time" else part[0], page)
        arguments.page.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
