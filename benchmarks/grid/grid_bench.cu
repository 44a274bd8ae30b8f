// Calls that CUB has no match for. Each stands beside a copy of as many bytes, or beside weft's plain sum.
#include <cuda/std/mdspan>
#include <weft/grid.hpp>
#include <weft/random.hpp>
#include <weft/search.hpp>
#include <weft/views.hpp>

#include "support/harness.cuh"

namespace weft_bench {
namespace {

constexpr std::int64_t side = 1 << 14;
constexpr std::int64_t items = side * side;

// The plain answer to a case: one thread computes each element.
template <class Answer>
std::function<bool()> matches(const action& ours, const array<float>& out, Answer answer) {
  return same_output(ours, [=] { weft::tabulate(weft::gpu, out, answer); }, out);
}

struct multiply_add {
  __device__ float operator()(const weft::tuple<float, float, float>& three) const {
    return weft::get<0>(three) * weft::get<1>(three) + weft::get<2>(three);
  }
};

struct multiply_add_at {
  const float *a, *x, *y;
  __device__ float operator()(std::int64_t i) const { return a[i] * x[i] + y[i]; }
};

contest zip_contest() {
  const auto a = array<float>::random(items, 1, 0, 0);
  const auto x = array<float>::random(items, 2, 0, 0);
  const auto y = array<float>::random(items, 3, 0, 0);
  const array<float> out(items);
  const action ours = [=] { weft::transform(weft::gpu, weft::views::zip(a, x, y), out, multiply_add{}); };
  return {ours, {copy_moving(4 * out.bytes())}, matches(ours, out, multiply_add_at{a.begin(), x.begin(), y.begin()})};
}

template <class T>
struct spread_out {
  int binades;
  __device__ T operator()(T item) const { return static_cast<T>(exp2(item * binades)); }
};

// With `binades`, the logarithms are uniform, and not the values.
template <class T>
contest reproducible_contest(int binades = 0) {
  const auto in = array<T>::random(items, 1, 0, 0);
  if (binades > 0) weft::transform(weft::gpu, in, in, spread_out<T>{binades});
  const array<T> out(1);
  const action ours = [=] { weft::reduce(weft::gpu, in, weft::reproducible, weft::into(out.begin())); };
  const action plain = [=] { weft::reduce(weft::gpu, in, weft::into(out.begin())); };
  return {ours, {plain}, same_output(ours, plain, out)};
}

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

contest stencil_contest() {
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

contest axis_contest(bool rows) {
  const auto in = array<float>::random(items, 1, 0, 0);
  const array<float> sums(side);
  const action ours = [=] {
    rows ? weft::reduce_rows(weft::gpu, as_grid(in), sums) : weft::reduce_columns(weft::gpu, as_grid(in), sums);
  };
  const line_sum answer{in.begin(), rows ? side : 1, rows ? 1 : side};
  return {ours, {copy_moving(in.bytes())}, matches(ours, sums, answer)};
}

contest find_contest() {
  const auto in = array<float>::random(items, 1, 0, 0);
  const array<std::int64_t> index(1);
  const action ours = [=] { weft::find(weft::gpu, in, -1.0F, weft::into(index.begin())); };
  return {ours, {copy_moving(in.bytes())}, same_output(ours, [=] { weft::fill(weft::gpu, index, items); }, index)};
}

template <class View>
contest random_contest(View numbers, double mean) {
  const array<float> out(items);
  const action ours = [=] { weft::copy(weft::gpu, numbers, out); };
  const auto agree = [=] {
    ours();
    return std::abs(weft::reduce(weft::gpu, out) / static_cast<double>(items) - mean) < 1e-3;
  };
  return {ours, {copy_moving(out.bytes())}, agree};
}

}  // namespace

void add_streaming_cases() {
  const std::string plain = "plain sum";
  add_case({"streaming/reproducible sum, 2^28 float", plain}, [] { return reproducible_contest<float>(); });
  add_case({"streaming/reproducible sum, 2^28 double", plain}, [] { return reproducible_contest<double>(); });
  add_case({"streaming/reproducible sum, 2^28 float from 1 to 2^80", plain},
           [] { return reproducible_contest<float>(80); });

  const std::string copy = "a copy";
  add_case({"streaming/transform of three zipped views, 2^28 float", copy}, zip_contest);
  add_case({"streaming/find with no hit, 2^28 float", copy}, find_contest);
  add_case({"streaming/five-point stencil, 16384² float", copy}, stencil_contest);
  add_case({"streaming/reduce_rows, 16384² float", copy}, [] { return axis_contest(true); });
  add_case({"streaming/reduce_columns, 16384² float", copy}, [] { return axis_contest(false); });
  add_case({"streaming/store 2^28 uniform float", copy},
           [] { return random_contest(weft::views::uniform<float>(items, weft::seed{1}), 0.5); });
  add_case({"streaming/store 2^28 normal float", copy},
           [] { return random_contest(weft::views::normal<float>(items, weft::seed{1}, 3), 3); });
}

}  // namespace weft_bench
