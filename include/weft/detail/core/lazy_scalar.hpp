// Expression templates for scalars in a policy's memory. The work that uses an expression evaluates it.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <type_traits>
#include <weft/detail/core/accumulator.hpp>
#include <weft/detail/core/convert.hpp>
#include <weft/detail/core/pointers.hpp>

namespace weft::detail {

template <class S>
concept scalar_container = requires(const S& scalar) { scalar.value(), scalar.begin(); };

template <class S>
concept stored_scalar = scalar_container<S> || contiguous<S>;

template <stored_scalar S>
auto iterator_of(const S& scalar) {
  if constexpr (scalar_container<S>) {
    return scalar.begin();
  } else {
    return scalar;
  }
}

template <class S>
concept lazy_scalar = S::is_lazy_scalar;

enum class scalar_op : std::uint8_t { add, subtract, multiply, divide, negate, square_root };

template <scalar_op Op, class Left, class Right>
auto combine_lazily(Left&& left, Right&& right);

template <class S, class Plain = std::remove_cvref_t<S>>
concept lazy_operand = lazy_scalar<Plain> || scalar_container<Plain>;

template <class A, class B>
concept lazy_operands = (lazy_operand<A> || lazy_operand<B>) && (lazy_operand<A> || number<std::remove_cvref_t<A>>) &&
                        (lazy_operand<B> || number<std::remove_cvref_t<B>>);

// The base class of scalar containers and their expressions. Its operators are hidden friends, so they hide no other
// `sqrt`.
struct scalar_arithmetic {
  /// Returns the lazy scalar `a + b`. It refers to its containers, which are read only when a call uses it.
  template <class A, lazy_operands<A> B>
  friend auto operator+(A&& a, B&& b) {
    return detail::combine_lazily<scalar_op::add>(static_cast<A&&>(a), static_cast<B&&>(b));
  }

  /// Returns the lazy scalar `a - b`. It refers to its containers, which are read only when a call uses it.
  template <class A, lazy_operands<A> B>
  friend auto operator-(A&& a, B&& b) {
    return detail::combine_lazily<scalar_op::subtract>(static_cast<A&&>(a), static_cast<B&&>(b));
  }

  /// Returns the lazy scalar `a * b`. It refers to its containers, which are read only when a call uses it.
  template <class A, lazy_operands<A> B>
  friend auto operator*(A&& a, B&& b) {
    return detail::combine_lazily<scalar_op::multiply>(static_cast<A&&>(a), static_cast<B&&>(b));
  }

  /// Returns the lazy scalar `a / b`. It refers to its containers, which are read only when a call uses it.
  template <class A, lazy_operands<A> B>
  friend auto operator/(A&& a, B&& b) {
    return detail::combine_lazily<scalar_op::divide>(static_cast<A&&>(a), static_cast<B&&>(b));
  }

  /// Returns the lazy scalar `-a`. It refers to its containers, which are read only when a call uses it.
  template <lazy_operand A>
  friend auto operator-(A&& a) {
    return detail::combine_lazily<scalar_op::negate>(static_cast<A&&>(a), 0);
  }

  /// Returns the square root of `a` as a lazy scalar, which is a double for an integer. It is read when a call uses it.
  template <lazy_operand A>
  friend auto sqrt(A&& a) {
    return detail::combine_lazily<scalar_op::square_root>(static_cast<A&&>(a), 0);
  }
};

// The nodes of an expression follow. `*node` evaluates one, and `for_each_address(visit)` visits the memory it reads.
template <class T>
struct constant_scalar {
  static constexpr bool on_device = false;
  T value;

  WEFT_HOST_DEVICE widened_t<T> operator*() const { return detail::convert<widened_t<T>>(value); }
  void for_each_address(const auto& /*visit*/) const {}
};

template <class T, bool OnDevice>
struct scalar_at : scalar_arithmetic {
  static constexpr bool is_lazy_scalar = true;
  static constexpr bool on_device = OnDevice;
  const T* address;

  WEFT_HOST_DEVICE widened_t<T> operator*() const { return detail::convert<widened_t<T>>(*address); }
  void for_each_address(const auto& visit) const { visit(address); }
};

template <scalar_op Op, class Left, class Right>
struct scalar_expression : scalar_arithmetic {
  static constexpr bool is_lazy_scalar = true;
  static constexpr bool on_device = Left::on_device || Right::on_device;
  Left left;
  Right right;

  WEFT_HOST_DEVICE auto operator*() const {
    if constexpr (Op == scalar_op::add) return *left + *right;
    if constexpr (Op == scalar_op::subtract) return *left - *right;
    if constexpr (Op == scalar_op::multiply) return *left * *right;
    if constexpr (Op == scalar_op::divide) return *left / *right;
    if constexpr (Op == scalar_op::negate) return -*left;
    if constexpr (Op == scalar_op::square_root) {
      return std::sqrt(static_cast<std::conditional_t<integer<decltype(*left)>, double, decltype(*left)>>(*left));
    }
  }

  void for_each_address(const auto& visit) const {
    left.for_each_address(visit);
    right.for_each_address(visit);
  }
};

template <class S>
auto as_lazy(S&& scalar) {
  using Plain = std::remove_cvref_t<S>;
  static_assert(!scalar_container<Plain> || std::is_lvalue_reference_v<S>,
                "weft: a lazy scalar refers to its container, which therefore cannot be a temporary");
  if constexpr (lazy_scalar<Plain>) {
    return scalar;
  } else if constexpr (stored_scalar<Plain>) {
    using Place = decltype(detail::iterator_of(scalar));
    const auto* address = detail::unwrap(detail::iterator_of(scalar));
    return scalar_at<std::remove_cvref_t<decltype(*address)>, device_iterator_type<Place>>{{}, address};
  } else {
    return constant_scalar<Plain>{scalar};
  }
}

template <scalar_op Op, class Left, class Right>
auto combine_lazily(Left&& left, Right&& right) {
  auto a = detail::as_lazy(static_cast<Left&&>(left));
  auto b = detail::as_lazy(static_cast<Right&&>(right));
  static_assert(number<decltype(*a)> && number<decltype(*b)>, "weft: lazy arithmetic needs real numbers or integers");
  return scalar_expression<Op, decltype(a), decltype(b)>{{}, a, b};
}

// The function of a view that has the scalar's value at every index.
template <lazy_scalar Scalar>
struct scalar_value {
  using accessor_result = decltype(*std::declval<Scalar>());
  Scalar scalar;

  WEFT_HOST_DEVICE accessor_result operator()(auto /*accessor*/, std::int64_t /*i*/) const { return *scalar; }
};

}  // namespace weft::detail
