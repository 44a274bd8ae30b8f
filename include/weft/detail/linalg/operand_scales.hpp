// Checks the scales of a product's FP8 operands.
#pragma once

#include <cmath>
#include <cstdint>
#include <weft/detail/core/linalg/product_job.hpp>
#include <weft/detail/linalg/checks.hpp>

namespace weft::detail {

// `operand` has a row for each line, and so has `factors` for each factor across the lines.
template <execution_policy Policy, class T, class Output>
operand_scales checked_scales(const linalg_checks<Policy>& check, const char* name, matrix_ref<const float> factors,
                              std::int64_t batch_stride, matrix_ref<const T> operand,
                              const product_job<T, Output>& job) {
  const std::int64_t line_blocks = ceil_div(operand.rows, scale_block);
  const std::int64_t k_blocks = ceil_div(operand.cols, scale_block);
  if (factors.rows != 1 && factors.rows != line_blocks && factors.rows != operand.rows) {
    reject(check.argument_name("scales"), "has ", factors.rows, " factors across the ",
           name[0] == 'a' ? "rows" : "columns", " of `", name, "`, but must have 1, ", line_blocks, " or ",
           operand.rows);
  }
  if (factors.cols != 1 && factors.cols != k_blocks) {
    reject(check.argument_name("scales"), "has ", factors.cols, " factors along the k of `", name,
           "`, but must have 1 or ", k_blocks);
  }
  const double span = std::abs(static_cast<double>(batch_stride)) * static_cast<double>(job.batch_count - 1);
  if (span * sizeof(float) > static_cast<double>(max_range_length))
    reject(check.argument_name("scales"), "makes the call span over 2^60 bytes");
  const std::int64_t line_stride = factors.rows > 1 ? factors.row_stride : 0;
  const std::int64_t k_stride = factors.cols > 1 ? factors.col_stride : 0;
  if (max(line_stride, k_stride) > INT32_MAX)
    reject(check.argument_name("scales"), "has a stride of ", max(line_stride, k_stride), ", but the most is ",
           INT32_MAX);
  if (job.batch_count == 1) batch_stride = 0;
  check.require_reachable("scales", factors.data);

  const auto& output = job.output;
  const strided_batch<typename Output::element_type> outputs{output.finish.out, output.batching.stride,
                                                             job.batch_count};
  if (output.batching.pointers == nullptr &&
      detail::overlap(strided_batch<float>{factors, batch_stride, job.batch_count}, outputs))
    reject(check.argument_name("c"), "overlaps `scales`");
  return {.data = factors.data,
          .line_stride = static_cast<int>(line_stride),
          .k_stride = static_cast<int>(k_stride),
          .batch_stride = batch_stride,
          .line_bits = factors.rows == operand.rows ? 0 : scale_block_bits};
}

}  // namespace weft::detail
