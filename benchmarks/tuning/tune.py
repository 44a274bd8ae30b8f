"""Tries other values for the tuned numbers of one section, on this machine's GPU, and prints the best.

Each field is changed alone, and the changes that helped are then tried together. A value that does not compile, fails,
hangs or changes any result is reported and left out.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tables import Field, Table

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parents[1] / "include"
MIN_GAIN = 1.02  # less than this is noise
MAX_SECONDS_PER_RUN = 60

# The sections that each workload of workloads.cu exercises.
WORKLOADS = {
    "transform": "map for_each_index",
    "reduce": "reduce",
    "exact_sum": "exact_sum grid_stride_loop",
    "find": "find",
    "histogram": "histogram",
    "scan": "scan",
    "compact": "compact",
    "segments": "scan_by_length segment_tiles segmented_reduce reduce_by_length reduce_in_parts "
    "longest_segment input_prefetch for_each_in_segments",
    "grid": "for_each_cell stencil",
    "images": "map_pixels separable_filter byte_filter window_filter integral",
    "axis": "lines",
    "radix_sort": "radix_sort radix_partition radix_gather block_sort",
    "lsd_sort": "lsd_sort choose_method rank_merge",
    "counting_sort": "counting_sort",
    "segmented_sort": "list_segments sort_short_segments sort_leaves rank_sort",
    "merge_sort": "merge",
    "sets": "select_from_sets",
    "top_k": "group_maxima radix_select top_k",
    "grouping": "grouping",
    "join": "join expand_rows",
    "gemv": "gemv split_k_reduce",
    "band_mv": "narrow_band_mv tiled_band_mv",
    "trsv": "trsv",
    "trsm": "small_triangle",
    "getrf": "panel row_swaps",
    "sparse": "csr_vector csr_matrix",
    "matrix_update": "rank_update matrix_add",
    "gemm_float": "gemm gemm_costs small_sums direct_gemm outer_products gemm_float",
    "gemm_double": "gemm_double",
    "gemm_complex_float": "gemm_complex_float",
    "gemm_complex_double": "gemm_complex_double",
    "gemm_half": "gemm_half sm90_gemm sm90_gemm_half",
    "gemm_split": "split_precision gemm_split sm90_gemm_split",
    "gemm_tf32": "gemm_tf32 sm90_gemm_tf32",
    "gemm_modular": "modular_split",
    "gemm_fp8": "gemm_fp8 sm90_gemm_fp8",
    "gemm_int8": "gemm_int8 sm90_gemm_int8",
    "gemm_int32": "gemm_other_4_bytes",
    "gemm_int64": "gemm_other_8_bytes",
}
WORKLOAD_OF = {section: workload for workload, sections in WORKLOADS.items() for section in sections.split()}

Changes = dict[Field, float]


class TuneError(Exception):
    """A request that cannot be met, or a variant that cannot be used."""


@dataclass(frozen=True)
class Result:
    checksum: str
    microseconds: list[float]

    def speedups_over(self, baseline: "Result") -> list[float]:
        return [before / after for before, after in zip(baseline.microseconds, self.microseconds, strict=True)]


def find_gpu() -> tuple[str, int]:
    """The name and the compute capability of the GPU that the workloads will run on."""
    first = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    command = ["nvidia-smi", f"--id={first}", "--query-gpu=name,compute_cap", "--format=csv,noheader"]
    try:
        name, capability = subprocess.run(command, check=True, capture_output=True, text=True).stdout.rsplit(",", 1)
    except (OSError, subprocess.CalledProcessError) as error:
        raise TuneError(f"nvidia-smi found no GPU: {error}") from error
    return name, int(capability.replace(".", ""))


def build(table: Table, section: str, changes: Changes, folder: Path) -> Path | None:
    table.write_variant(folder, changes)
    target = f"{table.capability}{'a' if table.capability == 90 else ''}"
    command = ["nvcc", "-std=c++20", "-O1", f"-gencode=arch=compute_{target},code=sm_{target}"]
    command += [f"-I{folder}", f"-I{INCLUDE}", f"-DWEFT_WORKLOAD={WORKLOAD_OF[section]}", str(HERE / "workloads.cu")]
    built = subprocess.run([*command, "-o", str(folder / "workload")], check=False, capture_output=bool(changes))
    return folder / "workload" if built.returncode == 0 else None


def run(program: Path | None) -> Result:
    if program is None:
        raise TuneError("does not compile")
    try:
        done = subprocess.run([program], check=False, capture_output=True, text=True, timeout=MAX_SECONDS_PER_RUN)
    except subprocess.TimeoutExpired as error:
        raise TuneError("does not finish") from error
    if done.returncode != 0:
        raise TuneError(f"fails: {done.stderr.strip()}")
    checksum, *times = done.stdout.split()
    return Result(checksum, [float(time) for time in times])


def report(changes: Changes, program: Path | None, baseline: Result) -> float:
    """Runs one variant, prints how it did, and returns its mean speed-up, or 0 if it cannot be used."""
    label = ", ".join(f"{field.name} = {field.literal(value)}" for field, value in changes.items())
    try:
        result = run(program)
        if result.checksum != baseline.checksum:
            raise TuneError("gives a wrong result")
    except TuneError as error:
        print(f"{label:48} {error}", flush=True)
        return 0
    speedups = result.speedups_over(baseline)
    mean = statistics.geometric_mean(speedups)
    print(f"{label:48} {mean:.3f}  (cases from {min(speedups):.2f} to {max(speedups):.2f})", flush=True)
    return mean


def variants_for(fields: dict[str, Field], requests: list[str]) -> list[Changes]:
    variants = []
    for request in requests or fields:
        name, _, listed = request.partition("=")
        if name not in fields:
            raise TuneError(f"the section has no field {name!r}; it has {', '.join(fields)}")
        field = fields[name]
        try:
            values = [float(text) for text in listed.split(",")] if listed else [field.value / 2, field.value * 2]
        except ValueError as error:
            raise TuneError(f"the values in {request!r} are not numbers") from error
        distinct = {float(field.literal(value)) for value in values} - {field.value} - (set() if listed else {0})
        variants += [{field: value} for value in sorted(distinct)]
    return variants


def sweep(table: Table, section: str, variants: list[Changes], work: Path) -> Changes:
    # All compiling ends before any timing starts, since small cases depend on the host too.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = [pool.submit(build, table, section, changes, work / str(i)) for i, changes in enumerate([{}, *variants])]
    unchanged, *programs = (job.result() for job in jobs)
    try:
        baseline = run(unchanged)
    except TuneError as error:
        raise TuneError(f"the unchanged table {error}") from error
    print("Speed-up over the current table, as the geometric mean of the workload's cases:")
    gains = [report(changes, program, baseline) for changes, program in zip(variants, programs, strict=True)]

    # Sorted by rising gain, so that the best value of each field is the one that stays.
    winners = sorted((pair for pair in zip(gains, variants, strict=True) if pair[0] >= MIN_GAIN), key=lambda p: p[0])
    if not winners:
        return {}
    best_gain, best = winners[-1]
    together = {field: value for _, changes in winners for field, value in changes.items()}
    if together != best and report(together, build(table, section, together, work / "all"), baseline) > best_gain:
        return together
    return best


def list_sections(table: Table) -> None:
    for section, fields in table.sections.items():
        if section not in WORKLOAD_OF:
            raise TuneError(f"no workload exercises the section {section!r}; add one to WORKLOADS")
        print(f"{section}: {' '.join(f'{name}={field.literal(field.value)}' for name, field in fields.items())}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/tune", description=__doc__)
    parser.add_argument("section", nargs="?", help="without one, lists all sections and their fields")
    parser.add_argument("fields", nargs="*", metavar="FIELD[=VALUE,...]", help="default: all, halved and doubled")
    parser.add_argument("--capability", type=int, help="as in 80 for sm_80; default: that of the first GPU")
    arguments = parser.parse_args()
    try:
        gpu, capability = ("this GPU", arguments.capability) if arguments.capability else find_gpu()
        table = Table(INCLUDE, capability)
        if arguments.section is None:
            return list_sections(table)
        if arguments.section not in table.sections:
            raise TuneError(f"there is no section {arguments.section!r}; there are {', '.join(table.sections)}")
        variants = variants_for(table.sections[arguments.section], arguments.fields)
        print(f"Compiling {len(variants)} variants of {arguments.section} for {gpu} (sm_{capability}).", flush=True)
        with tempfile.TemporaryDirectory() as work:
            best = sweep(table, arguments.section, variants, Path(work))
    except (TuneError, OSError) as error:
        sys.exit(f"scripts/tune: {error}")
    if not best:
        return print("The current values are the best of those tried.")
    return print(
        f"The best, for tuning_table<{capability}0> in sm{capability}.cuh:\n{table.override(arguments.section, best)}"
    )


if __name__ == "__main__":
    main()
