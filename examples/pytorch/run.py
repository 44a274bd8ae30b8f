"""Builds extension.cu, checks its operators against PyTorch's own, and prints a table of their times."""

import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch.utils.cpp_extension import load

HERE = Path(__file__).resolve().parent
Operator = Callable[[torch.Tensor], Any]


@dataclass
class Case:
    name: str
    x: torch.Tensor
    ours: Operator
    theirs: Operator
    tolerance: float = 0

    def check(self, found: object) -> None:
        torch.testing.assert_close(found, self.theirs(self.x), rtol=self.tolerance, atol=self.tolerance)


def cases() -> Iterator[Case]:
    ops = torch.ops.weft

    def along(name: str, shape: tuple[int, ...], dim: int) -> tuple[str, torch.Tensor]:
        where = f", along axis {dim}" if len(shape) > 1 else ""
        return f"{name}, {' × '.join(f'{n:,}' for n in shape)}{where}", torch.rand(shape, device="cuda")

    for shape, dim in [((1 << 24,), 0), ((4096, 4096), 1), ((64, 512, 1024), 1)]:
        yield Case(*along("sort", shape, dim), partial(ops.sort, dim=dim), partial(torch.sort, dim=dim, stable=True))
    for shape, dim in [((1 << 25,), 0), ((64, 512, 1024), 0), ((64, 512, 1024), 1), ((64, 512, 1024), 2)]:
        yield Case(*along("cumsum", shape, dim), partial(ops.cumsum, dim=dim), partial(torch.cumsum, dim=dim), 1e-4)
    for shape, k in [((64, 128256), 50), ((65536, 256), 8)]:
        # PyTorch does not say which index a tie gets, so the keys are distinct.
        name, x = along(f"top {k}", shape, 1)
        yield Case(name, x.argsort(1).float(), partial(ops.topk, k=k, dim=1), partial(torch.topk, k=k, dim=1))
    weight = torch.randn(14336, 4096, device="cuda", dtype=torch.bfloat16) / 64
    bias = torch.randn(14336, device="cuda", dtype=torch.bfloat16)
    for rows in (16, 4096):
        yield Case(
            f"linear, bfloat16 {rows:,} × 4,096 to 14,336",
            torch.randn(rows, 4096, device="cuda", dtype=torch.bfloat16),
            partial(ops.linear, weight=weight, bias=bias),
            partial(torch.nn.functional.linear, weight=weight, bias=bias),
            2e-2,
        )


def record(operator: Operator, x: torch.Tensor) -> tuple[torch.cuda.CUDAGraph, Any]:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = operator(x)
    return graph, result


def microseconds(graph: torch.cuda.CUDAGraph, replays: int = 20) -> float:
    def sample() -> float:
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(replays):
            graph.replay()
        stop.record()
        stop.synchronize()
        return float(start.elapsed_time(stop)) * 1000 / replays

    return statistics.median(sample() for _ in range(5))


def check_layouts_and_errors() -> None:
    x = torch.randint(9, (7, 33, 50), device="cuda").float()
    for view in (x.permute(2, 0, 1), x[:, 1::2, 3:], x[:, :1].expand(7, 5, 50), x[:0]):
        for dim in range(-3, 3):
            torch.testing.assert_close(torch.ops.weft.cumsum(view, dim), view.cumsum(dim))
            torch.testing.assert_close(torch.ops.weft.sort(view, dim), view.sort(dim=dim, stable=True))
    try:
        torch.ops.weft.cumsum(x.double(), 0)
    except ValueError as error:
        print(f"A tensor of doubles is refused: {error}\n")
    else:
        raise AssertionError("a tensor of doubles was not refused")


def main() -> None:
    load(
        name="weft_example",
        sources=[str(HERE / "extension.cu")],
        extra_include_paths=[str(HERE.parents[1] / "include")],
        extra_cuda_cflags=["-std=c++20"],
        is_python_module=False,
    )
    check_layouts_and_errors()
    print("| Case | weft, µs | PyTorch, µs | Ratio |\n|---|--:|--:|--:|")
    for case in cases():
        case.check(case.ours(case.x))
        ours, result = record(case.ours, case.x)
        case.x.copy_(case.x.flip(-1))  # the replay must see new data
        ours.replay()
        case.check(result)
        theirs, _ = record(case.theirs, case.x)
        our_time, their_time = microseconds(ours), microseconds(theirs)
        print(f"| {case.name} | {our_time:,.0f} | {their_time:,.0f} | {their_time / our_time:.2f} |")


if __name__ == "__main__":
    main()
