// The product of two dense matrices: checks the operands, and then calls one primitive.
#pragma once

#include <concepts>
#include <weft/detail/backend/gemm.hpp>
#include <weft/detail/core/linalg/product_job.hpp>
#include <weft/detail/linalg/products.hpp>

namespace weft::detail {

template <class T, execution_policy Policy, product_option... Options>
auto checked_options(const linalg_checks<Policy>& check, const Options&... given) {
  const auto options = detail::gather_options(product_options<>{}, given...);
  if constexpr (precision_option<decltype(options.precision)>) {
    static_assert(std::same_as<T, float> && std::same_as<decltype(options.semiring), none>,
                  "weft: a precision is only for the ordinary product of floats");
    check.require_one_of("precision", options.precision, precision::ieee, precision::split, precision::tf32);
  }
  return options;
}

// The job for out = a * b + addend, on the stored elements of `out`. `Given` is the user's own type for those elements.
template <class Given = none, class T, class Out, class Precision, class Semiring, class Epilogue>
auto job_for(const term<T>& a, const term<T>& b, const term<Out>& addend, const band_ref<Out>& out,
             const product_options<Precision, Semiring, Epilogue>& options) {
  using EpilogueCall =
      epilogue_call<std::conditional_t<std::same_as<Epilogue, none>, none, widened_t<Given>>, Epilogue>;
  using Output = product_output<Out, Semiring, EpilogueCall>;
  const std::int64_t k = a.is_zero() || b.is_zero() ? 0 : a.matrix.cols;
  const coefficient<math_t<T>> nothing{math_t<T>()};  // even an infinite scale adds nothing to an empty sum
  const epilogue<Out> finish{k == 0 ? nothing : a.read.scale, k == 0 ? nothing : b.read.scale, addend, out.frame()};
  return product_job<T, Output>{
      {a.matrix.first_cols(k), a.read.conjugated},
      {b.matrix.transposed().first_cols(k), b.read.conjugated},
      {finish, out.stored(), out.kind == structure::hermitian, {options.semiring}, {options.user_epilogue}}};
}

// Checks out = a * b + addend, and returns whether it would change anything.
template <execution_policy Policy, class T, class Out>
bool check_matrix_product(const linalg_checks<Policy>& check, const named<term<T>>& a, const named<term<T>>& b,
                          const named<band_term<Out>>& addend, const named<band_ref<Out>>& out) {
  check.require_output(out);
  check.require_shape(b.name, b.value.matrix, a.value.matrix.cols, b.value.matrix.cols);
  check.require_shape(out.name, out.value, a.value.matrix.rows, b.value.matrix.cols);
  check.require_addend(addend, out);
  if (out.value.empty()) return false;
  if (a.value.is_zero() || b.value.is_zero() || a.value.matrix.cols == 0) {
    return !(addend.value.read.is_identity() && check.is_in_place(addend.value, out.value));
  }
  check.require_disjoint_input(a, out);
  check.require_disjoint_input(b, out);
  return true;
}

// A semiring has no multiplication by a scalar.
template <execution_policy Policy, class T>
void require_unscaled(const linalg_checks<Policy>& check, const named<term<T>>& in) {
  if (!in.value.read.scale.is_one())
    reject(check.argument_name(in.name), "is scaled, which has no meaning in a semiring");
}

// out = a * b + addend. With no epilogue or semiring, an output of one row or column is a matrix-vector product.
template <class Given, execution_policy Policy, class T, class Out, product_option... Options>
void set_to_matrix_product(const linalg_checks<Policy>& check, const named<term<T>>& a, const named<term<T>>& b,
                           const named<term<Out>>& addend, const named<matrix_ref<Out>>& out, const Options&... given) {
  const auto options = detail::checked_options<T>(check, given...);
  const auto job = detail::job_for<Given>(a.value, b.value, addend.value, detail::as_band(out.value), options);
  if constexpr (!job.is_ordinary) {
    static_assert(!complex<T>, "weft: a semiring cannot be on complex numbers");
    detail::require_unscaled(check, a);
    detail::require_unscaled(check, b);
    if (!addend.value.is_zero()) detail::require_unscaled(check, addend);
  }
  const bool changes = detail::check_matrix_product(check, a, b, detail::whole(addend), detail::whole(out));
  if constexpr ((precision_option<Options> && ...)) {
    if (!changes) return;
    if (job.k() > 0 && out.value.cols == 1) {
      return detail::sum_rows(check.policy(), detail::dense_product(a.value, b.value, addend.value, out.value));
    }
    if (job.k() > 0 && out.value.rows == 1) {
      return detail::sum_rows(check.policy(), detail::dense_product(b.value.transposed(), a.value.transposed(),
                                                                    addend.value.transposed(), out.value.transposed()));
    }
  }
  if (!out.value.empty()) detail::gemm(check.policy(), job.as_row_major(), options.precision);
}

}  // namespace weft::detail
