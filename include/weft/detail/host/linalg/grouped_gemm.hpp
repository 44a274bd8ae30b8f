// The host's grouped GEMM: one product for each group, each on all the threads.
#pragma once

#include <cstdint>
#include <weft/detail/host/linalg/gemm.hpp>
#include <weft/detail/host/segments.hpp>

namespace weft::detail {

template <host_policy Policy, class T, class Output>
void grouped_gemm(const Policy& policy, const product_job<T, Output>& job, const row_groups& groups) {
  host::require_valid_offsets(policy, groups.call, detail::transformed(groups, index_view{0}), job.batch_count,
                              {job.rows()});
  const auto for_each_group = [&](const auto& use) {
    for (std::int64_t group = 0; group < job.batch_count; ++group) {
      const extent rows{groups(group), groups(group + 1)};
      if (rows.size() == 0) continue;
      product_job<T, Output> one = job.sub_batch(group, 1);
      auto& finish = one.output.finish;
      one.a.matrix = one.a.matrix.some_rows(rows);
      if constexpr (may_have_scales<T>) one.a.scales.first_line = rows.begin;
      finish.out = finish.out.some_rows(rows);
      finish.addend.matrix = finish.addend.matrix.some_rows(rows);
      one.output.written = {rows.size(), job.cols(), 1 - rows.size(), job.cols() - 1};
      one.output.user_epilogue.advance({0, rows.begin});
      use(one);
    }
  };
  std::int64_t bytes = 0;
  for_each_group([&](const auto& one) { bytes = max(bytes, detail::gemm_scratch_bytes(policy, one, none{})); });
  detail::with_reserved_scratch(policy, bytes, [&](const Policy& supplied) {
    for_each_group([&](const auto& one) { detail::gemm(supplied, one, none{}); });
  });
}

}  // namespace weft::detail
