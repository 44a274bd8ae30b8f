// The product of two matrices: check the operands, then call one primitive.
#pragma once

#include <weft/backend/host/linalg/gemm.hpp>
#include <weft/linalg/products.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/backend/cuda/linalg/gemm.cuh>
#endif

namespace weft::detail {

// out = a * b + addend
template <execution_policy Policy, class T>
void set_to_matrix_product(const linalg_checks<Policy>& check, const named<term<T>>& a, const named<term<T>>& b,
                           const named<term<T>>& addend, const named<matrix_ref<T>>& out) {
  static_assert(real<T>, "weft: the product of two matrices takes float or double");
  if (!detail::prepare_product(check, a, b, addend, out)) return;
  check.require_input_apart(b, out);

  const Policy& policy = check.policy();
  const epilogue<T> finish{a.value.read.scale, b.value.read.scale, addend.value, out.value};
  if (out.value.cols == 1) {
    detail::sum_rows(policy, detail::dense_product(a.value, b.value, addend.value, out.value));
  } else if (out.value.rows == 1) {
    detail::sum_rows(policy, detail::dense_product(b.value.transposed(), a.value.transposed(),
                                                   addend.value.transposed(), out.value.transposed()));
  } else if (out.value.runs_along_rows()) {
    detail::gemm(policy, a.value.matrix, b.value.matrix, finish);
  } else {
    detail::gemm(policy, b.value.matrix.transposed(), a.value.matrix.transposed(), finish.transposed());
  }
}

}  // namespace weft::detail
