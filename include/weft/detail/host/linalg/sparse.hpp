// CSR times a dense vector or matrix on the host. One thread takes each tile.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/linalg/sparse_jobs.hpp>
#include <weft/detail/host/map.hpp>

namespace weft::detail {

template <bool IsVector, class T, host_policy Policy>
std::int64_t steps_per_csr_tile(const Policy& /*policy*/, double /*steps_per_row*/, std::int64_t /*cols*/) {
  return 4096;
}

template <host_policy Policy, bool IsVector, class Csr, class Product>
void multiply_csr_tiles(const Policy& policy, const csr_tiles_product<IsVector, Csr, Product>& job) {
  if (*job.rejected != 0) return;
  detail::for_each_index(policy, {job.tile_count()}, [&](std::int64_t tile) {
    constexpr host::accessor accessor;
    const Csr& a = job.a;
    const Product product = job.product;
    const csr_tile mine = job.tiles[tile];
    const csr_tile next = job.tiles[tile + 1];
    const std::int64_t cols = IsVector ? 1 : job.cols.size();
    auto only_sum = product.output.math.zero();
    auto* const sums = IsVector ? &only_sum : &job.carries(tile, 0);
    for (std::int64_t row = mine.row, entry = mine.entry; row <= next.row; ++row) {
      for (std::int64_t j = 0; j < cols; ++j) sums[j] = product.output.math.zero();
      for (const std::int64_t end = row < next.row ? a.offset(accessor, row + 1) : next.entry; entry < end; ++entry) {
        const auto column = host::accessor::read(a.columns, entry);
        if (!detail::is_index_or_report(column, a.cols, a.column_faults)) continue;
        const auto value = product.entry_of(host::accessor::read(a.values, entry));
        const auto* const factors = &product.b(static_cast<std::int64_t>(column), job.cols.begin);
        for (std::int64_t j = 0; j < cols; ++j)
          sums[j] = product.output.math.add_product(accessor, sums[j], value, product.factor_of(factors[j]));
      }
      for (std::int64_t j = 0; j < cols && row < next.row; ++j) {
        if (row == mine.row && mine.first_tile < tile) {
          job.heads(tile, j) = sums[j];
        } else {
          product.store(accessor, row, job.cols.begin + j, sums[j]);
        }
      }
    }
    if constexpr (IsVector) job.carries(tile, 0) = only_sum;
  });
}

}  // namespace weft::detail
