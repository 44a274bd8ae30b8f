// The options that may follow the operands of a matrix product: a precision, an epilogue, a semiring and scales.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <concepts>
#include <cstdint>
#include <weft/detail/core/linalg/byte_operands.hpp>
#include <weft/detail/core/linalg/matrix_ref.hpp>

namespace weft {

/// How a GPU multiplies matrices of floats, doubles or complex numbers; the default is `ieee`. A host policy always
/// uses `ieee`, and so does a product too small to gain from the others. Giving a precision for another element type
/// does not compile.
enum class precision : std::uint8_t {
  ieee,   ///< multiply-adds in the element's own type
  split,  ///< narrower tensor cores, on several parts of each element, with at least the accuracy of `ieee`
  tf32,   ///< for float alone: TF32 tensor cores, on elements that are rounded to 11 significant bits
};

namespace linalg {

/// An option that makes a matrix product store `function(row, column, value)` in place of each value of its output,
/// after the scale and the addend. The function is fused into the product, and is called once for each element, in no
/// particular order. For half types and FP8, `value` is a float. In a batch or a grouped product it is
/// `function(member, row, column, value)`, where `member` counts the matrices or the groups.
template <class Function>
struct epilogue {
  Function function;
};

template <class Function>
epilogue(Function) -> epilogue<Function>;

/// An option that makes a matrix product store `function(row, column, first, second)`, where `first` and `second` are
/// the product's scaled values in columns `2 * column` and `2 * column + 1`. So the output has half the columns, and
/// there must be no addend. In a batch or a grouped product, the function takes `member` first, as an `epilogue` does.
template <class Function>
struct gated {
  Function function;
};

template <class Function>
gated(Function) -> gated<Function>;

/// An option that replaces a matrix product's +, * and 0. `add` must be associative, and adding `zero` must change
/// nothing; neither operator need commute. The elements must not be complex, and the product throws
/// std::invalid_argument if an operand is scaled.
template <class Add, class Multiply, class T>
struct semiring {
  Add add;
  Multiply multiply;
  T zero;
};

template <class Add, class Multiply, class T>
semiring(Add, Multiply, T) -> semiring<Add, Multiply, T>;

}  // namespace linalg

namespace detail {

// In a shorter sum, the rounding of the operands by `precision::split` may outweigh that of the additions.
inline constexpr std::int64_t min_k_for_split_precision = 128;

// The option that `linalg::scales` returns. Each matrix has a row for each factor across the operand's lines.
struct given_scales {
  matrix_ref<const float> of_a;
  matrix_ref<const float> of_b;
  std::int64_t stride_a;
  std::int64_t stride_b;
};

template <class Option>
inline constexpr bool is_gated_epilogue = false;

template <class Function>
inline constexpr bool is_gated_epilogue<linalg::gated<Function>> = true;

template <class Option>
inline constexpr bool is_epilogue = is_gated_epilogue<Option>;

template <class Function>
inline constexpr bool is_epilogue<linalg::epilogue<Function>> = true;

// An option that was not given is `none`. So a call without a precision compiles no kernels for `split` or `tf32`.
template <class Precision = none, class Semiring = none, class Epilogue = none, class Scales = none>
struct product_options {
  Precision precision;
  Semiring semiring;
  Epilogue user_epilogue;
  Scales scales;
};

template <class... Others>
auto with_option(product_options<none, Others...> others, precision wanted) {
  return product_options<precision, Others...>{wanted, others.semiring, others.user_epilogue, others.scales};
}

template <class Precision, class Epilogue, class Scales, class... Parts>
auto with_option(product_options<Precision, none, Epilogue, Scales> others, linalg::semiring<Parts...> semiring) {
  return product_options<Precision, linalg::semiring<Parts...>, Epilogue, Scales>{others.precision, semiring,
                                                                                  others.user_epilogue, others.scales};
}

template <class Precision, class Semiring, class Scales, class Epilogue>
  requires is_epilogue<Epilogue>
auto with_option(product_options<Precision, Semiring, none, Scales> others, Epilogue user_epilogue) {
  return product_options<Precision, Semiring, Epilogue, Scales>{others.precision, others.semiring, user_epilogue,
                                                                others.scales};
}

template <class Precision, class Semiring, class Epilogue>
auto with_option(product_options<Precision, Semiring, Epilogue, none> others, given_scales scales) {
  return product_options<Precision, Semiring, Epilogue, given_scales>{others.precision, others.semiring,
                                                                      others.user_epilogue, scales};
}

template <class Option>
concept product_option = requires(Option option) { detail::with_option(product_options<>{}, option); };

template <class Option>
concept precision_option = std::same_as<Option, precision>;

template <class Option>
concept grouped_option = is_epilogue<Option> || std::same_as<Option, given_scales>;

template <class Option>
concept batch_option = precision_option<Option> || grouped_option<Option>;

// An output that holds the inputs' type, or the float in which a narrower real is summed.
template <class Out, class T>
concept vector_output_for = std::same_as<Out, T> || std::same_as<Out, widened_t<T>>;

// A product of matrices has more kinds of output.
template <class Out, class T>
concept output_for = vector_output_for<Out, T> || int8_to_int32<T, Out> || (fp8<T> && short_float<Out>);

template <class... Parts>
auto gather_options(product_options<Parts...> gathered) {
  return gathered;
}

template <class... Parts, product_option Next, product_option... Rest>
auto gather_options(product_options<Parts...> gathered, Next next, Rest... rest) {
  return detail::gather_options(detail::with_option(gathered, next), rest...);
}

}  // namespace detail
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
