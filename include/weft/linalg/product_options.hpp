// What may follow the operands of a product of matrices.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/core/linalg/numbers.hpp>

namespace weft {

/// How a GPU multiplies floats. A host policy always uses `ieee`, and so does a product too small to gain from the
/// others.
enum class precision : std::uint8_t {
  ieee,   ///< Float multiply-adds
  split,  ///< Tensor cores, on a high and a low part of each operand, with float's accuracy
  tf32,   ///< Tensor cores, on operands that are rounded to 11 significant bits
};

namespace linalg {

/// Stores `function(row, column, value)` in place of each value of the output.
template <class Function>
struct epilogue {
  Function function;
};

template <class Function>
epilogue(Function) -> epilogue<Function>;

/// Stands in for +, * and 0. `add` must be associative, and adding `zero` must change nothing.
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

// A call that was given no precision compiles no kernels for the others.
template <class Precision = none, class Ring = none, class Epilogue = none>
struct product_options {
  Precision precision;
  Ring ring;
  Epilogue then;
};

template <class Ring, class Epilogue>
auto with_option(product_options<none, Ring, Epilogue> others, precision wanted) {
  return product_options<precision, Ring, Epilogue>{wanted, others.ring, others.then};
}

template <class Precision, class Epilogue, class... Parts>
auto with_option(product_options<Precision, none, Epilogue> others, linalg::semiring<Parts...> ring) {
  return product_options<Precision, linalg::semiring<Parts...>, Epilogue>{others.precision, ring, others.then};
}

template <class Precision, class Ring, class Function>
auto with_option(product_options<Precision, Ring, none> others, linalg::epilogue<Function> then) {
  return product_options<Precision, Ring, linalg::epilogue<Function>>{others.precision, others.ring, then};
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
