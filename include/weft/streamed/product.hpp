// The streamed product of matrices. A tile of the output stays in the policy's memory while panels of the inputs pass.
#pragma once

#include <concepts>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <weft/detail/linalg/elementwise.hpp>
#include <weft/detail/reduce/running_total.hpp>
#include <weft/linalg/level3.hpp>
#include <weft/streamed/policy.hpp>

namespace weft {
namespace detail {

// A block of a host matrix, and its copy without gaps, which has the same layout.
template <class T>
struct tile_copy {
  matrix_ref<T> host;
  std::remove_const_t<T>* resident;

  [[nodiscard]] bool by_rows() const { return host.col_stride == 1 || host.cols == 1; }
  void move(transfers& step) const { step.add(by_rows() ? host : host.transposed(), resident); }

  [[nodiscard]] matrix_ref<T> copy() const {
    return {resident, host.rows, host.cols, by_rows() ? host.cols : 1, by_rows() ? 1 : host.rows};
  }
};

struct product_tile {
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t depth;

  // Shrinks a side by a quarter. The depth goes first, since only a large output spares transfers.
  void shrink() {
    std::int64_t& longer = rows > cols ? rows : cols;
    std::int64_t& side = depth > 1 && 4 * depth > longer ? depth : longer;
    const std::int64_t unit = side > 512 ? 128 : side > 32 ? 8 : 1;
    side = side * 3 / 4 / unit * unit;
  }
};

template <execution_policy Policy, class T, class Out>
class streamed_product {
  using Sum = math_t<Out>;
  static constexpr bool sums_aside = !std::same_as<Sum, Out>;  // half types are rounded only once

 public:
  streamed_product(stage<Policy>& stage, const term<T>& a, const term<T>& b, const term<Out>& e, matrix_ref<Out> c)
      : stage_(stage),
        a_(a.settled()),
        b_(b.settled()),
        e_(e.settled()),
        c_(c),
        depth_(a_.is_zero() || b_.is_zero() ? 0 : a.matrix.cols),
        tile_(largest_tile()),
        across_(ceil_div(c.cols, tile_.cols)),
        panels_(max<std::int64_t>(ceil_div(depth_, tile_.depth), 1)),
        a_slots_(stage.local(), 2, tile_.rows * tile_.depth),
        b_slots_(stage.local(), 2, tile_.depth * tile_.cols),
        e_slots_(stage.local(), e_.is_zero() ? 0 : 2, tile_.rows * tile_.cols),
        c_slots_(stage.local(), 2, tile_.rows * tile_.cols),
        sums_(stage.local(), sums_aside ? 1 : 0, tile_.rows * tile_.cols) {}

  void run(const auto&... options) const {
    const auto load = [&](std::int64_t piece, transfers& step) {
      a_of(piece).move(step);
      b_of(piece).move(step);
      if (piece % panels_ == 0 && !e_.is_zero()) e_of(piece).move(step);
    };
    const auto store = [&](std::int64_t piece, transfers& step) {
      if (is_last_panel(piece)) c_of(piece).move(step);
    };
    stage_.pipeline(
        ceil_div(c_.rows, tile_.rows) * across_ * panels_, load,
        [&](std::int64_t piece) { multiply(piece, options...); }, store);
  }

 private:
  [[nodiscard]] product_tile largest_tile() const {
    const auto most_scratch = static_cast<double>(detail::max_gemm_workspace(stage_.local()));
    const auto bytes_for_tile = [&](product_tile tile) {
      const auto real = [](std::int64_t count) { return static_cast<double>(count); };
      const double outputs = real(tile.rows) * real(tile.cols);
      const double inputs = real(tile.rows + tile.cols) * real(tile.depth) * sizeof(T);
      const double packed = 2 * real(tile.rows + tile.cols + 64) * real(tile.depth + 64) * sizeof(T);
      const double partial_sums = min(most_scratch, outputs * sizeof(Sum) * real(tile.depth / 8 + 1));
      return 2 * inputs + packed + partial_sums +
             outputs * ((e_.is_zero() ? 2 : 4) * sizeof(Out) + (sums_aside ? sizeof(Sum) : 0));
    };
    product_tile tile{c_.rows, c_.cols, max<std::int64_t>(depth_, 1)};
    while (bytes_for_tile(tile) > static_cast<double>(stage_.room())) {
      if (tile.rows + tile.cols + tile.depth == 3) reject({"linalg::matrix_product", "budget"}, "is too small");
      tile.shrink();
    }
    return tile;
  }

  static extent part(std::int64_t index, std::int64_t length, std::int64_t n) {
    return {index * length, min((index + 1) * length, n)};
  }

  [[nodiscard]] extent rows_of(std::int64_t piece) const {
    return part(piece / panels_ / across_, tile_.rows, c_.rows);
  }
  [[nodiscard]] extent cols_of(std::int64_t piece) const {
    return part(piece / panels_ % across_, tile_.cols, c_.cols);
  }
  [[nodiscard]] extent depth_of(std::int64_t piece) const { return part(piece % panels_, tile_.depth, depth_); }
  [[nodiscard]] bool is_last_panel(std::int64_t piece) const { return (piece + 1) % panels_ == 0; }

  [[nodiscard]] tile_copy<const T> a_of(std::int64_t piece) const {
    return {a_.matrix.block(rows_of(piece), depth_of(piece)), a_slots_[piece]};
  }

  [[nodiscard]] tile_copy<const T> b_of(std::int64_t piece) const {
    return {b_.matrix.block(depth_of(piece), cols_of(piece)), b_slots_[piece]};
  }

  [[nodiscard]] tile_copy<const Out> e_of(std::int64_t piece) const {
    return {e_.matrix.block(rows_of(piece), cols_of(piece)), e_slots_[piece / panels_]};
  }

  [[nodiscard]] tile_copy<Out> c_of(std::int64_t piece) const {
    return {c_.block(rows_of(piece), cols_of(piece)), c_slots_[piece / panels_]};
  }

  void multiply(std::int64_t piece, const auto&... options) const {
    const Policy& local = stage_.local();
    const matrix_ref<Out> out = c_of(piece).copy();
    matrix_ref<Sum> sums{sums_[0], out.rows, out.cols, out.row_stride, out.col_stride};
    if constexpr (!sums_aside) sums = out;

    term<Sum> addend{sums, {}};
    if (piece % panels_ == 0) {
      addend.read = {e_.read.scale, e_.read.conjugated};
      if (!e_.is_zero()) addend.matrix = as_sums(e_of(piece).copy(), sums);
    }
    detail::set_to_matrix_product<Sum, Policy, T, Sum>(
        {local, "linalg::matrix_product"}, {"a", {a_of(piece).copy(), a_.read}}, {"b", {b_of(piece).copy(), b_.read}},
        {"e", addend}, {"c", sums}, options...);
    if constexpr (sums_aside) {
      if (is_last_panel(piece)) detail::map(local, static_cast<const Sum*>(sums.data), out.data, {out.size()});
    }
  }

  [[nodiscard]] matrix_ref<const Sum> as_sums(matrix_ref<const Out> addend, matrix_ref<Sum> sums) const {
    if constexpr (sums_aside) {
      const element_at<Out> in_order{sums.col_stride == 1 ? addend : addend.transposed()};
      detail::map(stage_.local(), detail::transformed(in_order, index_view{0}), sums.data, {sums.size()});
      return sums;
    } else {
      return addend;
    }
  }

  stage<Policy>& stage_;
  term<T> a_;
  term<T> b_;
  term<Out> e_;
  matrix_ref<Out> c_;
  std::int64_t depth_;
  product_tile tile_;
  std::int64_t across_;
  std::int64_t panels_;  // for each tile
  slots<T, Policy> a_slots_;
  slots<T, Policy> b_slots_;
  slots<Out, Policy> e_slots_;
  slots<Out, Policy> c_slots_;
  slots<Sum, Policy> sums_;
};

template <execution_policy Policy, class T>
void require_streamable(const stage<Policy>& stage, const char* name, matrix_ref<T> matrix) {
  const argument argument_name{"linalg::matrix_product", name};
  if (matrix.empty()) return;
  stage.require_on_host(argument_name, matrix.data);
  if (matrix.rows > 1 && matrix.cols > 1 && matrix.row_stride != 1 && matrix.col_stride != 1) {
    reject(argument_name, "has the strides ", matrix.row_stride, " and ", matrix.col_stride,
           ", but to be streamed one must be 1");
  }
}

}  // namespace detail

namespace linalg {

/// `c = e + a * b`, for matrices in host memory. `c` may be `e`. The only option is a `weft::precision`.
template <execution_policy Policy, detail::matrix_operand A, detail::matrix_operand B, detail::matrix_operand E,
          detail::matrix_operand C, detail::precision_option... Options>
void matrix_product(const streamed_policy<Policy>& policy, const A& a, const B& b, const E& e, C&& c,
                    Options... options) {
  using In = std::conditional_t<detail::output_for<detail::operand_value_t<C>, detail::operand_value_t<A>>, const A, C>;
  const auto inputs = detail::call_on<In>(seq, "linalg::matrix_product");
  const auto call = detail::call_on<C>(seq, "linalg::matrix_product");
  const auto left = inputs.in("a", a);
  const auto right = inputs.in("b", b);
  const auto addend = call.in("e", e);
  const auto out = call.out("c", c);
  const bool changes = detail::check_matrix_product(call, left, right, detail::whole(addend), detail::whole(out));
  auto& stage = stage_of(policy);
  detail::require_streamable(stage, "a", left.value.matrix);
  detail::require_streamable(stage, "b", right.value.matrix);
  detail::require_streamable(stage, "e", addend.value.matrix);
  detail::require_streamable(stage, "c", out.value);
  stage.serve([&] {
    if (changes) detail::streamed_product(stage, left.value, right.value, addend.value, out.value).run(options...);
  });
}

/// `c = a * b`
template <execution_policy Policy, detail::matrix_operand A, detail::matrix_operand B, detail::matrix_operand C,
          detail::precision_option... Options>
void matrix_product(const streamed_policy<Policy>& policy, const A& a, const B& b, C&& c, Options... options) {
  linalg::matrix_product(policy, a, b, linalg::scaled(0, c), c, options...);
}

}  // namespace linalg
}  // namespace weft
