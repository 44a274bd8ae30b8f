// The options that may follow the operands of a matrix product: a precision, an epilogue and a semiring.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <concepts>
#include <cstdint>
#include <weft/detail/core/linalg/numbers.hpp>

namespace weft {

/// How a GPU multiplies matrices of floats; the default is `ieee`. A host policy always uses `ieee`, and so does a
/// product too small to gain from the others. Giving a precision for another element type does not compile.
enum class precision : std::uint8_t {
  ieee,   ///< FP32 multiply-adds
  split,  ///< FP16 tensor cores, on a high and a low half of each element, with float's accuracy
  tf32,   ///< TF32 tensor cores, on elements that are rounded to 11 significant bits
};

namespace linalg {

/// An option that makes a matrix product store `function(row, column, value)` in place of each value of its output,
/// after the scale and the addend. The function is fused into the product, and is called once for each element, in no
/// particular order. For half types, `value` is a float.
template <class Function>
struct epilogue {
  Function function;
};

template <class Function>
epilogue(Function) -> epilogue<Function>;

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

// An option that was not given is `none`. So a call without a precision compiles no kernels for `split` or `tf32`.
template <class Precision = none, class Semiring = none, class Epilogue = none>
struct product_options {
  Precision precision;
  Semiring semiring;
  Epilogue user_epilogue;
};

template <class Semiring, class Epilogue>
auto with_option(product_options<none, Semiring, Epilogue> others, precision wanted) {
  return product_options<precision, Semiring, Epilogue>{wanted, others.semiring, others.user_epilogue};
}

template <class Precision, class Epilogue, class... Parts>
auto with_option(product_options<Precision, none, Epilogue> others, linalg::semiring<Parts...> semiring) {
  return product_options<Precision, linalg::semiring<Parts...>, Epilogue>{others.precision, semiring,
                                                                          others.user_epilogue};
}

template <class Precision, class Semiring, class Function>
auto with_option(product_options<Precision, Semiring, none> others, linalg::epilogue<Function> user_epilogue) {
  return product_options<Precision, Semiring, linalg::epilogue<Function>>{others.precision, others.semiring,
                                                                          user_epilogue};
}

template <class Option>
concept product_option = requires(Option option) { detail::with_option(product_options<>{}, option); };

template <class Option>
concept precision_option = std::same_as<Option, precision>;

// An output that holds the inputs' type, or the float in which a half type is summed.
template <class Out, class T>
concept output_for = std::same_as<Out, T> || std::same_as<Out, widened_t<T>>;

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
