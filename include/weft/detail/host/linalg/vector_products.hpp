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

inline constexpr std::int64_t tallest_block = 256;

template <class Sum>
using block_sums = std::array<Sum, tallest_block>;

// Independent partial sums let the compiler use vector instructions without reordering anything.
template <class T, class X, class Add>
auto sum_along_row(const shaped_ref<const T>& a, std::int64_t row, extent cols, matrix_ref<const X> x, const Add& add) {
  using Sum = typename Add::sum_type;
  constexpr std::int64_t lanes = 16;
  const std::int64_t start = a.offset(row, 0);
  const auto extended = [&](Sum sum, std::int64_t col) {
    return add(sum, a.data[start + col * a.col_stride], x(col, 0));
  };
  std::array<Sum, lanes> sums{};
  std::int64_t col = cols.begin;
  for (; col + lanes <= cols.end; col += lanes) {
    for (std::int64_t lane = 0; lane < lanes; ++lane) sums[lane] = extended(sums[lane], col + lane);
  }
  Sum total = Sum();
  for (; col < cols.end; ++col) total = extended(total, col);
  for (std::int64_t lane = 0; lane < lanes && cols.size() >= lanes; ++lane) total = total + sums[lane];
  return total;
}

// It walks in the order of the memory.
template <class T, class X, class Add>
auto sum_serially(const shaped_ref<const T>& a, extent rows, extent cols, matrix_ref<const X> x, const Add& add) {
  block_sums<typename Add::sum_type> sums;
  std::fill_n(sums.begin(), rows.size(), typename Add::sum_type());
  const band<std::int64_t> stored = a.stored();
  if (a.runs_along_rows()) {
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      sums[row - rows.begin] = host::sum_along_row(a, row, cols.within(stored.columns_of(row)), x, add);
    }
    return sums;
  }
  for (std::int64_t col = cols.begin; col < cols.end; ++col) {
    const extent mine = rows.within(stored.transposed().columns_of(col));
    const std::int64_t start = a.offset(0, col);
    const X factor = x(col, 0);
    for (std::int64_t row = mine.begin; row < mine.end; ++row) {
      sums[row - rows.begin] = add(sums[row - rows.begin], a.data[start + row * a.row_stride], factor);
    }
  }
  return sums;
}

// The sums of at most `tallest_block` rows, over the stored elements among `cols`. Long ones are added pairwise.
template <class T, class X, class Add>
block_sums<typename Add::sum_type> sum_block(const shaped_ref<const T>& a, extent rows, extent cols,
                                             matrix_ref<const X> x, const Add& add) {
  cols = cols.within(a.stored().columns_of(rows));
  if (cols.size() <= (a.runs_along_rows() ? 1024 : 64)) return host::sum_serially(a, rows, cols, x, add);
  const std::int64_t middle = cols.begin + round_up(cols.size() / 2, 32);
  auto sums = host::sum_block(a, rows, {cols.begin, middle}, x, add);
  const auto later = host::sum_block(a, rows, {middle, cols.end}, x, add);
  for (std::int64_t i = 0; i < rows.size(); ++i) sums[i] = static_cast<typename Add::sum_type>(sums[i] + later[i]);
  return sums;
}

// Long rows that are read one by one can be shared out more finely.
template <class T>
std::int64_t block_height(const shaped_ref<const T>& a) {
  constexpr std::int64_t block_items = 1 << 14;
  const std::int64_t row_length = std::max<std::int64_t>(1, std::min(a.cols, a.stored().diagonals()));
  return a.runs_along_rows() ? clamp<std::int64_t>(block_items / row_length, 1, tallest_block) : tallest_block;
}

}  // namespace host

template <host_policy Policy, class T, class Add, class Store>
void sum_rows(const Policy& policy, const row_sums<T, Add, Store>& job) {
  host::for_each_block(
      policy, job.members, job.a.rows, 1, host::block_height(detail::shaped(job.a)), [&](host::block part) {
        const std::int64_t member = part.row;
        const auto sums =
            host::sum_block(detail::shaped(job.a_batch.member(job.a, member)), {part.col, part.col + part.cols},
                            {0, job.a.cols}, job.x_batch.member(job.x, member), job.add);
        for (std::int64_t i = 0; i < part.cols; ++i) job.store(member, part.col + i, sums[i]);
      });
}

template <host_policy Policy, class T>
bool reads_before_writing(const Policy& /*policy*/, const shaped_product<T>& /*job*/) {
  return false;
}

template <host_policy Policy, class T>
void multiply_shaped(const Policy& policy, const shaped_product<T>& job) {
  const std::int64_t height = job.mirrored.is_zero() ? host::block_height(job.direct.matrix) : host::tallest_block;
  host::for_each_block(policy, job.finish.out.rows, 1, height, 1, [&](host::block part) {
    const auto sums_of = [&](const shaped_term<T>& a) {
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
