// A stencil and the reductions of rows and columns, beside a copy of as many bytes.
#include <cuda/std/mdspan>
#include <weft/grid.hpp>

#include "support/elementwise.cuh"

namespace weft_bench {
namespace {

constexpr std::int64_t side = 1 << 14;
constexpr std::int64_t items = side * side;

struct five_points {
  __device__ float operator()(const weft::window<float>& at) const {
    return at(0, 0) + at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1);
  }
};

struct five_points_at {
  const float* grid;
  __device__ float operator()(std::int64_t i) const {
    const float* at = grid + i;
    return *at + at[i < side ? 0 : -side] + at[i >= items - side ? 0 : side] + at[i % side == 0 ? 0 : -1] +
           at[i % side == side - 1 ? 0 : 1];
  }
};

auto as_grid(const array<float>& cells) { return cuda::std::mdspan(cells.begin(), side, side); }

comparison stencil_comparison() {
  const auto in = array<float>::random(items, 1, 0, 0);
  const array<float> out(items);
  const action ours = [=] { weft::stencil(weft::gpu, as_grid(in), as_grid(out), 1, five_points{}); };
  return {ours, {copy_moving(2 * in.bytes())}, matches(ours, out, five_points_at{in.begin()})};
}

struct line_sum {
  const float* grid;
  std::int64_t across, along;
  __device__ float operator()(std::int64_t line) const {
    double sum = 0;
    for (std::int64_t i = 0; i < side; ++i) sum += grid[line * across + i * along];
    return static_cast<float>(sum);
  }
};

comparison axis_comparison(bool rows) {
  const auto in = array<float>::random(items, 1, 0, 0);
  const array<float> sums(side);
  const action ours = [=] {
    rows ? weft::reduce_rows(weft::gpu, as_grid(in), sums) : weft::reduce_columns(weft::gpu, as_grid(in), sums);
  };
  const line_sum answer{in.begin(), rows ? side : 1, rows ? 1 : side};
  return {ours, {copy_moving(in.bytes())}, matches(ours, sums, answer)};
}

}  // namespace

void add_grid_cases() {
  add_case({"streaming/five-point stencil, 16384² float", "a copy"}, stencil_comparison);
  add_case({"streaming/reduce_rows, 16384² float", "a copy"}, [] { return axis_comparison(true); });
  add_case({"streaming/reduce_columns, 16384² float", "a copy"}, [] { return axis_comparison(false); });
}

}  // namespace weft_bench
