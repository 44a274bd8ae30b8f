// The product of two dense matrices: checks the operands, and then calls one primitive.
#pragma once

#include <concepts>
#include <weft/detail/backend/gemm.hpp>
#include <weft/detail/core/linalg/product_job.hpp>
#include <weft/detail/linalg/operand_scales.hpp>
#include <weft/detail/linalg/products.hpp>

namespace weft::detail {

template <class T, execution_policy Policy, product_option... Options>
auto checked_options(const linalg_checks<Policy>& check, const Options&... given) {
  const auto options = detail::gather_options(product_options<>{}, given...);
  constexpr bool is_ordinary = std::same_as<decltype(options.semiring), none>;
  if constexpr (precision_option<decltype(options.precision)>) {
    static_assert((ieee_real<T> || complex<T>) && is_ordinary,
                  "weft: a precision is only for the ordinary product of floats, doubles or complex numbers");
    check.require_one_of("precision", options.precision, precision::ieee, precision::split, precision::tf32);
    if (!std::same_as<T, float> && options.precision == precision::tf32)
      reject(check.argument_name("precision"), "is tf32, which is only for float");
  }
  static_assert(std::same_as<decltype(options.scales), none> || (fp8<T> && is_ordinary),
                "weft: `linalg::scales` is only for the ordinary product of FP8 matrices");
  static_assert(
      !is_gated_epilogue<decltype(options.user_epilogue)> ||
          (is_ordinary && !complex<T> && sizeof(math_t<T>) >= 4 && sizeof(T) <= 8),
      "weft: a gated epilogue is only for an ordinary product whose sums are reals or integers of 4 or 8 bytes");
  return options;
}

// The columns of a product that make one column of its output.
template <class... Options>
inline constexpr int columns_per_output = (is_gated_epilogue<Options> || ...) ? 2 : 1;

// The job for out = a * b + addend, on the stored elements of `out`. `Given` is the user's own type for those elements.
// `Place` is `member_place` in a batch or a grouped product.
template <class Given = none, class Place = none, class T, class Out, class Precision, class Semiring, class Epilogue,
          class Scales>
auto job_for(const term<T>& a, const term<T>& b, const term<Out>& addend, const band_ref<Out>& out,
             const product_options<Precision, Semiring, Epilogue, Scales>& options) {
  using EpilogueCall = std::conditional_t<std::same_as<Epilogue, none>, epilogue_call<none, none>,
                                          epilogue_call<widened_t<Given>, Epilogue, Place>>;
  using Output = product_output<Out, Semiring, EpilogueCall>;
  const std::int64_t k = a.is_zero() || b.is_zero() ? 0 : a.matrix.cols;
  const coefficient<math_t<T>> nothing{math_t<T>()};  // even an infinite scale adds nothing to an empty sum
  const epilogue<Out> finish{k == 0 ? nothing : a.read.scale, k == 0 ? nothing : b.read.scale, addend, out.frame()};
  const band<std::int64_t> written =
      Output::is_gated ? band<std::int64_t>{out.rows, 2 * out.cols, 1 - out.rows, 2 * out.cols - 1} : out.stored();
  return product_job<T, Output>{
      {a.matrix.first_cols(k), a.read.conjugated},
      {b.matrix.transposed().first_cols(k), b.read.conjugated},
      {finish, written, out.kind == structure::hermitian, {options.semiring}, {options.user_epilogue}}};
}

// Checks what a gated epilogue needs, and gives the job its scales, if the options have those.
template <execution_policy Policy, class T, class Output, class Options>
void apply_options([[maybe_unused]] const linalg_checks<Policy>& check, [[maybe_unused]] product_job<T, Output>& job,
                   [[maybe_unused]] const Options& options) {
  if constexpr (Output::is_gated) {
    if (job.cols() % 2 != 0)
      reject(check.argument_name("b"), "has ", job.cols(), " columns, but a gated epilogue needs an even number");
    if (!job.output.finish.addend.is_zero())
      reject(check.argument_name("c"), "has an addend or a `beta` other than 0, which a gated epilogue cannot take");
  }
  if constexpr (!std::same_as<decltype(options.scales), none>) {
    if (job.k() == 0 || job.batch_count == 0 || job.output.finish.out.empty()) return;
    job.a.scales = detail::checked_scales(check, "a", options.scales.of_a, options.scales.stride_a, job.a.matrix, job);
    job.b.scales = detail::checked_scales(check, "b", options.scales.of_b, options.scales.stride_b, job.b.matrix, job);
  }
}

// Checks out = a * b + addend, and returns whether it would change anything.
template <execution_policy Policy, class T, class Out>
bool check_matrix_product(const linalg_checks<Policy>& check, const named<term<T>>& a, const named<term<T>>& b,
                          const named<band_term<Out>>& addend, const named<band_ref<Out>>& out,
                          int columns_per_output = 1) {
  check.require_output(out);
  check.require_shape(b.name, b.value.matrix, a.value.matrix.cols, b.value.matrix.cols);
  check.require_shape(out.name, out.value, a.value.matrix.rows, b.value.matrix.cols / columns_per_output);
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

// out = a * b + addend. With no option but a precision, an output of one row or column is a matrix-vector product,
// except that bytes are read faster by tensor cores.
template <class Given, execution_policy Policy, class T, class Out, product_option... Options>
void set_to_matrix_product(const linalg_checks<Policy>& check, const named<term<T>>& a, const named<term<T>>& b,
                           const named<term<Out>>& addend, const named<matrix_ref<Out>>& out, const Options&... given) {
  const auto options = detail::checked_options<T>(check, given...);
  auto job = detail::job_for<Given>(a.value, b.value, addend.value, detail::as_band(out.value), options);
  if constexpr (!decltype(job)::is_ordinary) {
    static_assert(!complex<T>, "weft: a semiring cannot be on complex numbers");
    detail::require_unscaled(check, a);
    detail::require_unscaled(check, b);
    if (!addend.value.is_zero()) detail::require_unscaled(check, addend);
  }
  const bool changes = detail::check_matrix_product(check, a, b, detail::whole(addend), detail::whole(out),
                                                    columns_per_output<Options...>);
  detail::apply_options(check, job, options);
  if (!changes && (precision_option<Options> && ...)) return;
  if constexpr ((precision_option<Options> && ...) && !byte_operand<T>) {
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
