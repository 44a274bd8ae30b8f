"""Times nvcc on one program with weft and with Thrust, and on each of weft's headers. Prints a table."""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from report import PART, markdown

ROOT = Path(__file__).resolve().parents[1]
OPTIONAL = {"mpi", "nccl", "nvtx", "omp", "tbb", "threads", "torch"}
FAMILIES = sorted({header.stem for header in ROOT.glob("include/weft/*.hpp")} - OPTIONAL - {"version"})


def seconds_to_compile(text: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "source.cu")
        source.write_text(text, encoding="utf-8")
        command = ["nvcc", "-std=c++20", "-O3", "-arch=sm_90", f"-I{ROOT / 'include'}", "-c", str(source)]
        start = time.perf_counter()
        subprocess.run([*command, "-o", f"{folder}/out.o"], check=True)
        return time.perf_counter() - start


def medians(sources: dict[str, str], runs: int) -> dict[str, float]:
    """The sources take turns, so that whatever slows the machine slows them alike."""
    rounds = [{name: seconds_to_compile(text) for name, text in sources.items()} for _ in range(runs)]
    return {name: statistics.median(times[name] for times in rounds) for name in sources}


def measure(runs: int) -> str:
    ours, thrust = (
        (ROOT / f"benchmarks/builds/with_{name}.cu").read_text(encoding="utf-8") for name in ("weft", "thrust")
    )
    with_everything = "#include <weft/weft.hpp>\n" + ours
    programs = medians(
        {"The program with weft": ours, "With `<weft/weft.hpp>`": with_everything, "With Thrust": thrust}, runs
    )
    headers = medians(
        {"An empty file": "", **{f"`<weft/{name}.hpp>`": f"#include <weft/{name}.hpp>\n" for name in FAMILIES}}, runs
    )
    rows = [[name, f"{seconds:.1f}", f"{seconds / programs['With Thrust']:.0%}"] for name, seconds in programs.items()]
    rows += [[name, f"{seconds:.1f}", ""] for name, seconds in headers.items()]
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
