// Matrix-vector products on the host, one block of the output at a time.
#pragma once

#include <array>
#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/linalg/jobs.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/host/linalg/blocks.hpp>

namespace weft::detail {
namespace host {

inline constexpr std::int64_t max_block_rows = 256;

template <class Sum>
using block_sums = std::array<Sum, max_block_rows>;

// Independent accumulators let the compiler vectorise the loop without reordering any addition.
template <class T, class X, class Add>
auto sum_along_row(const band_ref<const T>& a, std::int64_t row, extent cols, matrix_ref<const X> x, const Add& add) {
  using Sum = typename Add::sum_type;
  constexpr std::int64_t lanes = 16;
  const std::int64_t start = a.offset(row, 0);
  const auto add_column = [&](Sum sum, std::int64_t col) {
    return add(sum, a.data[start + col * a.col_stride], x(col, 0));
  };
  std::array<Sum, lanes> sums{};
  std::int64_t col = cols.begin;
  for (; col + lanes <= cols.end; col += lanes) {
    for (std::int64_t lane = 0; lane < lanes; ++lane) sums[lane] = add_column(sums[lane], col + lane);
  }
  Sum total = Sum();
  for (; col < cols.end; ++col) total = add_column(total, col);
  for (std::int64_t lane = 0; lane < lanes && cols.size() >= lanes; ++lane) total = total + sums[lane];
  return total;
}

// Sums a block of rows in one pass, which visits the matrix in storage order.
template <class T, class X, class Add>
auto sum_serially(const band_ref<const T>& a, extent rows, extent cols, matrix_ref<const X> x, const Add& add) {
  block_sums<typename Add::sum_type> sums;
  std::fill_n(sums.begin(), rows.size(), typename Add::sum_type());
  const band<std::int64_t> stored = a.stored();
  if (a.is_row_major()) {
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      sums[row - rows.begin] = host::sum_along_row(a, row, cols.within(stored.columns_of(row)), x, add);
    }
    return sums;
  }
  for (std::int64_t col = cols.begin; col < cols.end; ++col) {
    const extent stored_rows = rows.within(stored.transposed().columns_of(col));
    const std::int64_t start = a.offset(0, col);
    const X x_item = x(col, 0);
    for (std::int64_t row = stored_rows.begin; row < stored_rows.end; ++row) {
      sums[row - rows.begin] = add(sums[row - rows.begin], a.data[start + row * a.row_stride], x_item);
    }
  }
  return sums;
}

// The sums of at most `max_block_rows` rows, over the stored elements in `cols`. Long rows use pairwise summation.
template <class T, class X, class Add>
block_sums<typename Add::sum_type> sum_block(const band_ref<const T>& a, extent rows, extent cols,
                                             matrix_ref<const X> x, const Add& add) {
  cols = cols.within(a.stored().columns_of(rows));
  const std::int64_t max_serial_cols = a.is_row_major() ? 1024 : 64;  // a row-major sum has 16 accumulators
  if (cols.size() <= max_serial_cols) return host::sum_serially(a, rows, cols, x, add);
  const std::int64_t middle = cols.begin + round_up(cols.size() / 2, 32);
  auto sums = host::sum_block(a, rows, {cols.begin, middle}, x, add);
  const auto second_half = host::sum_block(a, rows, {middle, cols.end}, x, add);
  for (std::int64_t i = 0; i < rows.size(); ++i)
    sums[i] = static_cast<typename Add::sum_type>(sums[i] + second_half[i]);
  return sums;
}

// The rows in one task. A row-major matrix with long rows can be divided more finely, since each row is read by itself.
template <class T>
std::int64_t block_height(const band_ref<const T>& a) {
  constexpr std::int64_t block_items = 1 << 14;
  const std::int64_t row_length = std::max<std::int64_t>(1, std::min(a.cols, a.stored().diagonals()));
  return a.is_row_major() ? clamp<std::int64_t>(block_items / row_length, 1, max_block_rows) : max_block_rows;
}

}  // namespace host

template <host_policy Policy, class T, class Add, class Store>
void sum_rows(const Policy& policy, const row_sums<T, Add, Store>& job) {
  host::for_each_block(policy, job.batch_count, job.a.rows, 1, host::block_height(detail::as_band(job.a)),
                       [&](host::block part) {
                         const std::int64_t batch_index = part.row;
                         const auto sums = host::sum_block(detail::as_band(job.a_batch.matrix_at(job.a, batch_index)),
                                                           {part.col, part.col + part.cols}, {0, job.a.cols},
                                                           job.x_batch.matrix_at(job.x, batch_index), job.add);
                         for (std::int64_t i = 0; i < part.cols; ++i) job.store(batch_index, part.col + i, sums[i]);
                       });
}

template <host_policy Policy, class T>
bool reads_before_writing(const Policy& /*policy*/, const band_product<T>& /*job*/) {
  return false;
}

template <host_policy Policy, class T>
bool try_small_band_product(const Policy& /*policy*/, const band_product<T>& /*job*/) {
  return false;
}

template <host_policy Policy, class T>
void multiply_band(const Policy& policy, const band_product<T>& job) {
  const std::int64_t height = job.mirrored.is_zero() ? host::block_height(job.direct.matrix) : host::max_block_rows;
  host::for_each_block(policy, job.finish.out.rows, 1, height, 1, [&](host::block part) {
    const auto sums_of = [&](const band_term<T>& a) {
      return host::sum_block(a.matrix, {part.row, part.row + part.rows}, {0, a.is_zero() ? 0 : a.matrix.cols},
                             job.x.matrix, job.adder_for(a));
    };
    const auto direct = sums_of(job.direct);
    const auto mirrored = sums_of(job.mirrored);
    for (std::int64_t i = 0; i < part.rows; ++i) {
      job.store(part.row + i, job.direct.read.scale(direct[i]) + job.mirrored.read.scale(mirrored[i]));
    }
  });
}

}  // namespace weft::detail
