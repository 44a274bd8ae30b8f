// The out-of-core GEMM. A tile of the output stays in the policy's memory while panels of the inputs stream through.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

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

// A block of a host matrix, and its packed copy in the policy's memory, which has the same layout.
template <class T>
struct tile_copy {
  matrix_ref<T> host;
  std::remove_const_t<T>* local;

  [[nodiscard]] bool by_rows() const { return host.col_stride == 1 || host.cols == 1; }
  void queue_transfer(transfer_queue& step) const { step.add(by_rows() ? host : host.transposed(), local); }

  [[nodiscard]] matrix_ref<T> packed() const {
    return {local, host.rows, host.cols, by_rows() ? host.cols : 1, by_rows() ? 1 : host.rows};
  }
};

struct product_tile {
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t k;

  // Shrinks one dimension by a quarter. It prefers k, since only a large output tile reduces the transfers.
  void shrink() {
    std::int64_t& longer = rows > cols ? rows : cols;
    std::int64_t& dimension = k > 1 && 4 * k > longer ? k : longer;
    const std::int64_t unit = dimension > 512 ? 128 : dimension > 32 ? 8 : 1;
    dimension = dimension * 3 / 4 / unit * unit;
  }
};

template <execution_policy Policy, class T, class Out>
class streamed_product {
  using Sum = math_t<Out>;
  static constexpr bool has_wider_sums = !std::same_as<Sum, Out>;  // so that half types are rounded only once

 public:
  streamed_product(streaming_context<Policy>& context, const term<T>& a, const term<T>& b, const term<Out>& e,
                   matrix_ref<Out> c, bool is_split)
      : context_(context),
        a_(a.with_scales_loaded()),
        b_(b.with_scales_loaded()),
        e_(e.with_scales_loaded()),
        c_(c),
        k_(a_.is_zero() || b_.is_zero() ? 0 : a.matrix.cols),
        tile_(largest_tile(is_split)),
        tiles_per_row_(ceil_div(c.cols, tile_.cols)),
        panels_(max<std::int64_t>(ceil_div(k_, tile_.k), 1)),
        a_slots_(context.local(), 2, tile_.rows * tile_.k),
        b_slots_(context.local(), 2, tile_.k * tile_.cols),
        e_slots_(context.local(), e_.is_zero() ? 0 : 2, tile_.rows * tile_.cols),
        c_slots_(context.local(), 2, tile_.rows * tile_.cols),
        sums_(context.local(), has_wider_sums ? 1 : 0, tile_.rows * tile_.cols) {}

  void run(const auto&... options) const {
    const auto load = [&](std::int64_t chunk, transfer_queue& step) {
      a_of(chunk).queue_transfer(step);
      b_of(chunk).queue_transfer(step);
      if (chunk % panels_ == 0 && !e_.is_zero()) e_of(chunk).queue_transfer(step);
    };
    const auto store = [&](std::int64_t chunk, transfer_queue& step) {
      if (is_last_panel(chunk)) c_of(chunk).queue_transfer(step);
    };
    context_.pipeline(
        ceil_div(c_.rows, tile_.rows) * tiles_per_row_ * panels_, load,
        [&](std::int64_t chunk) { multiply(chunk, options...); }, store);
  }

 private:
  [[nodiscard]] product_tile largest_tile(bool is_split) const {
    const auto max_workspace = static_cast<double>(detail::max_gemm_workspace(context_.local()));
    const auto bytes_for_tile = [&](product_tile tile) {
      const auto real = [](std::int64_t count) { return static_cast<double>(count); };
      const double outputs = real(tile.rows) * real(tile.cols);
      const double inputs = real(tile.rows + tile.cols) * real(tile.k) * sizeof(T);
      const double repacked = 2 * real(tile.rows + tile.cols + 64) * real(tile.k + 64) * sizeof(T);
      const double partial_sums = min(max_workspace, outputs * sizeof(Sum) * real(tile.k / 8 + 1));
      // Except for float, `split` keeps up to two residues for each byte of a padded tile's operands and sums.
      const double residues = is_split && !std::same_as<T, float> && tile.k >= min_k_for_split_precision
                                  ? 2 * sizeof(T) *
                                        (real(tile.rows + tile.cols + 512) * real(tile.k + 256) +
                                         real(tile.rows + 256) * real(tile.cols + 256))
                                  : 0;
      return 2 * inputs + repacked + max(partial_sums, residues) +
             outputs * ((e_.is_zero() ? 2 : 4) * sizeof(Out) + (has_wider_sums ? sizeof(Sum) : 0));
    };
    product_tile tile{c_.rows, c_.cols, max<std::int64_t>(k_, 1)};
    while (bytes_for_tile(tile) > static_cast<double>(context_.available_bytes())) {
      if (tile.rows + tile.cols + tile.k == 3) reject({"linalg::matrix_product", "budget"}, "is too small");
      tile.shrink();
    }
    return tile;
  }

  static extent part(std::int64_t index, std::int64_t length, std::int64_t n) {
    return {index * length, min((index + 1) * length, n)};
  }

  [[nodiscard]] extent rows_of(std::int64_t chunk) const {
    return part(chunk / panels_ / tiles_per_row_, tile_.rows, c_.rows);
  }
  [[nodiscard]] extent cols_of(std::int64_t chunk) const {
    return part(chunk / panels_ % tiles_per_row_, tile_.cols, c_.cols);
  }
  [[nodiscard]] extent k_of(std::int64_t chunk) const { return part(chunk % panels_, tile_.k, k_); }
  [[nodiscard]] bool is_last_panel(std::int64_t chunk) const { return (chunk + 1) % panels_ == 0; }

  [[nodiscard]] tile_copy<const T> a_of(std::int64_t chunk) const {
    return {a_.matrix.block(rows_of(chunk), k_of(chunk)), a_slots_[chunk]};
  }

  [[nodiscard]] tile_copy<const T> b_of(std::int64_t chunk) const {
    return {b_.matrix.block(k_of(chunk), cols_of(chunk)), b_slots_[chunk]};
  }

  [[nodiscard]] tile_copy<const Out> e_of(std::int64_t chunk) const {
    return {e_.matrix.block(rows_of(chunk), cols_of(chunk)), e_slots_[chunk / panels_]};
  }

  [[nodiscard]] tile_copy<Out> c_of(std::int64_t chunk) const {
    return {c_.block(rows_of(chunk), cols_of(chunk)), c_slots_[chunk / panels_]};
  }

  void multiply(std::int64_t chunk, const auto&... options) const {
    const Policy& local = context_.local();
    const matrix_ref<Out> out = c_of(chunk).packed();
    matrix_ref<Sum> sums{sums_[0], out.rows, out.cols, out.row_stride, out.col_stride};
    if constexpr (!has_wider_sums) sums = out;

    term<Sum> addend{sums, {}};
    if (chunk % panels_ == 0) {
      addend.read = {e_.read.scale, e_.read.conjugated};
      if (!e_.is_zero()) addend.matrix = as_sums(e_of(chunk).packed(), sums);
    }
    detail::set_to_matrix_product<Sum, Policy, T, Sum>(
        {local, "linalg::matrix_product"}, {"a", {a_of(chunk).packed(), a_.read}},
        {"b", {b_of(chunk).packed(), b_.read}}, {"e", addend}, {"c", sums}, options...);
    if constexpr (has_wider_sums) {
      if (is_last_panel(chunk)) detail::map(local, static_cast<const Sum*>(sums.data), out.data, {out.size()});
    }
  }

  [[nodiscard]] matrix_ref<const Sum> as_sums(matrix_ref<const Out> addend, matrix_ref<Sum> sums) const {
    if constexpr (has_wider_sums) {
      const element_at<Out> in_order{sums.col_stride == 1 ? addend : addend.transposed()};
      detail::map(context_.local(), detail::transformed(in_order, index_view{0}), sums.data, {sums.size()});
      return sums;
    } else {
      return addend;
    }
  }

  streaming_context<Policy>& context_;
  term<T> a_;
  term<T> b_;
  term<Out> e_;
  matrix_ref<Out> c_;
  std::int64_t k_;
  product_tile tile_;
  std::int64_t tiles_per_row_;
  std::int64_t panels_;  // along k, for each output tile
  chunk_ring<T, Policy> a_slots_;
  chunk_ring<T, Policy> b_slots_;
  chunk_ring<Out, Policy> e_slots_;
  chunk_ring<Out, Policy> c_slots_;
  chunk_ring<Sum, Policy> sums_;
};

template <execution_policy Policy, class T>
void require_streamable(const streaming_context<Policy>& context, const char* name, matrix_ref<T> matrix) {
  const argument argument_name{"linalg::matrix_product", name};
  if (matrix.empty()) return;
  context.require_on_host(argument_name, matrix.data);
  if (matrix.rows > 1 && matrix.cols > 1 && matrix.row_stride != 1 && matrix.col_stride != 1) {
    reject(argument_name, "has the strides ", matrix.row_stride, " and ", matrix.col_stride,
           ", but to be streamed one must be 1");
  }
}

}  // namespace detail

namespace linalg {

/// Computes `c = e + a * b` tile by tile, for matrices in host memory that each have contiguous rows or columns. `c`
/// may be `e`, but must not overlap `a` or `b`. The only option is a `weft::precision`.
/// Waits. Throws std::invalid_argument for wrong shapes or strides, forbidden overlap, data in GPU memory or a budget
/// that is too small.
template <execution_policy Policy, detail::matrix_operand A, detail::matrix_operand B, detail::matrix_operand E,
          detail::matrix_operand C, detail::precision_option... Options>
void matrix_product(const streamed_policy<Policy>& policy, const A& a, const B& b, const E& e, C&& c,
                    Options... options) {
  using Out = detail::operand_value_t<C>;
  using In = std::conditional_t<detail::output_for<Out, detail::operand_value_t<A>>, const A, C>;
  const auto inputs = detail::call_on<In>(seq, "linalg::matrix_product");
  const auto call = detail::call_on<C>(seq, "linalg::matrix_product");
  const auto left = inputs.template factor<Out>("a", a);
  const auto right = inputs.template factor<Out>("b", b);
  const auto addend = call.in("e", e);
  const auto out = call.out("c", c);
  const bool changes = detail::check_matrix_product(call, left, right, detail::whole(addend), detail::whole(out));
  auto& context = streaming_context_of(policy);
  detail::require_streamable(context, "a", left.value.matrix);
  detail::require_streamable(context, "b", right.value.matrix);
  detail::require_streamable(context, "e", addend.value.matrix);
  detail::require_streamable(context, "c", out.value);
  context.run_call([&] {
    const bool is_split = !detail::host_policy<Policy> && ((options == precision::split) || ...);
    if (changes)
      detail::streamed_product(context, left.value, right.value, addend.value, out.value, is_split).run(options...);
  });
}

/// Computes `c = a * b` tile by tile, for matrices in host memory that each have contiguous rows or columns. `c` must
/// not overlap `a` or `b`. The only option is a `weft::precision`.
/// Waits. Throws std::invalid_argument for wrong shapes or strides, forbidden overlap, data in GPU memory or a budget
/// that is too small.
template <execution_policy Policy, detail::matrix_operand A, detail::matrix_operand B, detail::matrix_operand C,
          detail::precision_option... Options>
void matrix_product(const streamed_policy<Policy>& policy, const A& a, const B& b, C&& c, Options... options) {
  linalg::matrix_product(policy, a, b, linalg::scaled(0, c), c, options...);
}

}  // namespace linalg
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
