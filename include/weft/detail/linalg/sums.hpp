// Dot products, sums of magnitudes, and the indices of extreme elements, as reductions over views.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <weft/detail/backend/exact_sum.hpp>
#include <weft/detail/backend/map.hpp>
#include <weft/detail/backend/reduce.hpp>
#include <weft/detail/core/candidate.hpp>
#include <weft/detail/core/ordering.hpp>
#include <weft/detail/linalg/checks.hpp>
#include <weft/detail/memory/buffer.hpp>

namespace weft::detail {

template <class Option>
concept sum_option = destination<Option> || std::same_as<Option, reproducible_t>;

// The common type of `First` and the numbers among the others, which are `none` where they were not given.
template <class First, class... Others>
struct common_number {
  template <class Other>
  using given = first_given_t<Other, First>;
  using real = std::common_type_t<real_t<First>, real_t<given<Others>>...>;

  static auto identify() {
    if constexpr ((complex<First> || ... || complex<given<Others>>)) {
      return complex_number<real>();
    } else {
      return real();
    }
  }
  using type = decltype(identify());
};

template <class First, class Init, class... Options>
using total_t =
    typename common_number<First, Init, typename decltype(detail::destination_in(Options()...))::value_type>::type;

// `compute(destination)` delivers a number in the back ends' type. This returns it as a `Returned`, or has it stored
// where `weft::into` says.
template <class Returned, execution_policy Policy, class Compute, class... Options>
auto answer(const linalg_checks<Policy>& check, const Compute& compute, const Options&... options) {
  const auto result = check.template result_for<Returned>(options...);
  if constexpr (is_stored<std::remove_const_t<decltype(result)>>) {
    auto target = weft::into(detail::as_elements(result.target));
    target.overflow = result.overflow;
    compute(target);
  } else {
    return detail::number_as<Returned>(static_cast<math_t<Returned>>(compute(result)));
  }
}

template <class T>
struct address_of_element {
  matrix_ref<const T> matrix;
  WEFT_HOST_DEVICE const T* operator()(std::int64_t i) const { return &matrix[i]; }
};

// Each element takes a load of its own, as a 16-byte item would, so a thread should have no more of them than of those.
template <class T>
struct read_element {
  static constexpr std::size_t weft_item_bytes = 16;
  WEFT_HOST_DEVICE T operator()(const T* element) const { return *element; }
};

// In two steps, so that a kernel finds several addresses, which takes branches, and then has all their loads in flight.
template <class T>
auto strided_elements(matrix_ref<const T> matrix) {
  return detail::transformed(read_element<T>{}, detail::transformed(address_of_element<T>{matrix}, index_view{0}));
}

// Calls `use` with a flat view of each matrix's elements. The matrices have one shape, and are all traversed in the
// storage order of the first.
template <class Use, class T, std::same_as<matrix_ref<const T>>... Others>
auto with_elements(const Use& use, matrix_ref<const T> first, Others... others) {
  if (!first.is_row_major()) {
    first = first.transposed();
    ((others = others.transposed()), ...);
  }
  if ((first.is_flat() && ... && others.is_flat())) return use(first.data, others.data...);
  return use(detail::strided_elements(first), detail::strided_elements(others)...);
}

struct add_numbers {
  static constexpr bool is_cheap = true;
  [[nodiscard]] WEFT_HOST_DEVICE add_numbers in_any_order() const { return *this; }

  template <class V>
  WEFT_HOST_DEVICE V operator()(V a, V b) const {
    return static_cast<V>(a + b);
  }
};

struct part_of_complex {
  bool imaginary;

  template <class R>
  WEFT_HOST_DEVICE R operator()(complex_number<R> z) const {
    return imaginary ? z.im : z.re;
  }
};

template <bool Reproducible, execution_policy Policy, class View, class Sum, destination Result>
auto add_up(const Policy& policy, const View& items, length n, Sum init, const Result& result) {
  if constexpr (!Reproducible || integer<Sum>) {
    return detail::reduce(policy, items, n, init, add_numbers{}, result);
  } else if constexpr (complex<Sum>) {
    const auto parts = detail::scratch<real_t<Sum>>(policy, 2);
    for (const bool imaginary : {false, true}) {
      const part_of_complex part{imaginary};
      detail::add_up<true>(policy, detail::transformed(part, items), n, part(init),
                           weft::into(parts.data() + int{imaginary}));
    }
    return detail::front(policy, reinterpret_cast<const Sum*>(parts.data()), result);
  } else {
    static_assert(ieee_real<Sum>,
                  "weft::reproducible sums integers, float, double, half, bfloat16 and their complex kin");
    return detail::sum_exactly<Sum>(policy, items, n, init, result);
  }
}

template <class Sum, class T>
struct product_of {
  load_transform<T> left;
  load_transform<T> right;

  [[nodiscard]] WEFT_HOST_DEVICE product_of with_scales_loaded() const {
    return {left.with_scales_loaded(), right.with_scales_loaded()};
  }

  WEFT_HOST_DEVICE Sum operator()(T x, T y) const {
    const load_transform<T> first = left.with_scales_loaded();
    const load_transform<T> second = right.with_scales_loaded();
    const auto product = static_cast<Sum>(static_cast<Sum>(first(x)) * static_cast<Sum>(second(y)));
    return first.scale.skips_operand() || second.scale.skips_operand() ? Sum() : product;
  }
};

// The type that a dot product returns. `Given` is the element type as the caller spelled it.
template <class Given, class Init, class Sum>
using dot_result_t = std::conditional_t<std::same_as<math_t<Init>, Sum>, widened_t<Init>,
                                        std::conditional_t<std::same_as<math_t<Given>, Sum>, widened_t<Given>, Sum>>;

template <class Given, execution_policy Policy, class T, class Init, sum_option... Options>
auto dot_product(const linalg_checks<Policy>& check, const named<term<T>>& x, const named<term<T>>& y, const Init& init,
                 const Options&... options) {
  check.require_shape(y.name, y.value.matrix, x.value.matrix.rows, 1);
  check.require_input(x);
  check.require_input(y);
  using Sum = total_t<T, Init, Options...>;
  using Returned = dot_result_t<Given, Init, Sum>;
  static_assert(!complex<Sum> || library_complex<Returned> || (destination<Options> || ...),
                "weft: give a complex dot product an initial value of the type that it should return");
  const auto compute = [&](const auto& result) {
    const auto add = [&](const auto& left, const auto& right) {
      return detail::add_up<wants_reproducible<Options...>>(
          check.policy(), detail::transformed(product_of<Sum, T>{x.value.read, y.value.read}, left, right),
          {x.value.matrix.rows}, detail::number_as<Sum>(init), result);
    };
    return detail::with_elements(add, x.value.matrix, y.value.matrix);
  };
  return detail::answer<Returned>(check, compute, options...);
}

template <class Sum, class T>
struct magnitude_of {
  load_transform<T> read;

  [[nodiscard]] WEFT_HOST_DEVICE magnitude_of with_scales_loaded() const { return {read.with_scales_loaded()}; }
  WEFT_HOST_DEVICE Sum operator()(T x) const { return static_cast<Sum>(detail::magnitude(read(x))); }
};

template <execution_policy Policy, class T, class Init, sum_option... Options>
auto sum_of_magnitudes(const linalg_checks<Policy>& check, const named<term<T>>& x, const Init& init,
                       const Options&... options) {
  check.require_input(x);
  using Sum = total_t<real_t<T>, Init, Options...>;
  const auto compute = [&](const auto& result) {
    const auto add = [&](const auto& items) {
      return detail::add_up<wants_reproducible<Options...>>(
          check.policy(), detail::transformed(magnitude_of<Sum, T>{x.value.read}, items), {x.value.matrix.size()},
          detail::number_as<Sum>(init), result);
    };
    return detail::with_elements(add, x.value.matrix);
  };
  return detail::answer<Sum>(check, compute, options...);
}

// a > b, in an order where NaNs are equal to each other and greater than every number.
template <class R>
WEFT_HOST_DEVICE bool ranks_above(R a, R b) {
  if constexpr (built_in_number<R>) {
    return detail::number_before(b, a);
  } else {
    return b < a;
  }
}

template <class T>
struct indexed_magnitude {
  load_transform<T> read;

  [[nodiscard]] WEFT_HOST_DEVICE indexed_magnitude with_scales_loaded() const { return {read.with_scales_loaded()}; }
  WEFT_HOST_DEVICE candidate<real_t<T>> operator()(T x, std::int64_t index) const {
    return {detail::magnitude(read(x)), index};
  }
};

// Picks the candidate with the larger or the smaller value. Ties go to the lower index.
template <bool IsMax, bool InOrder = true>
struct more_extreme {
  static constexpr bool is_cheap = true;
  [[nodiscard]] WEFT_HOST_DEVICE more_extreme<IsMax, false> in_any_order() const { return {}; }

  template <class R>
  WEFT_HOST_DEVICE candidate<R> operator()(candidate<R> a, candidate<R> b) const {
    if (!InOrder && b.index < a.index) return more_extreme<IsMax>{}(b, a);
    return (IsMax ? detail::ranks_above(b.value, a.value) : detail::ranks_above(a.value, b.value)) ? b : a;
  }
};

// The first index of the largest or the smallest magnitude.
template <bool IsMax, execution_policy Policy, class T, destination Result>
auto index_of_extreme(const linalg_checks<Policy>& check, const named<term<T>>& x, std::int64_t if_empty,
                      const Result& destination) {
  check.require_input(x);
  const length n{x.value.matrix.rows};
  const auto compute = [&](const auto& result) {
    const auto search = [&](const auto& items) {
      return detail::reduce(check.policy(),
                            detail::transformed(indexed_magnitude<T>{x.value.read}, items, index_view{0}), n, none{},
                            more_extreme<IsMax>{}, result);
    };
    if (n.bound > 0) return detail::with_elements(search, x.value.matrix);
    return detail::front(check.policy(), repeat_view<candidate<real_t<T>>>{{{}, if_empty}}, result);
  };
  if constexpr (is_stored<Result>) {
    compute(check.count_of(n, destination));
  } else {
    return compute(destination).index;
  }
}

}  // namespace weft::detail
