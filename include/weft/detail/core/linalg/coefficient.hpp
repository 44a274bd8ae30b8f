// A scale that the host knows, or that lies in the policy's memory and is read when the work runs.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <weft/common/lazy.hpp>
#include <weft/detail/core/errors.hpp>
#include <weft/detail/core/linalg/numbers.hpp>
#include <weft/detail/core/pointers.hpp>

namespace weft::detail {

enum class stored_as : std::uint8_t { itself, conjugate, real_part };

// factor * *stored
template <class V>
struct coefficient {
  V factor = V(1);
  const void* stored = nullptr;
  stored_as form = stored_as::itself;
  bool zero_hides = true;  // as in the BLAS, where what a zero scales is not read, except by `scal`

  [[nodiscard]] WEFT_HOST_DEVICE V value() const {
    if (stored == nullptr || factor == V()) return factor;
    if (complex<V> && form == stored_as::real_part)
      return detail::times(factor, V(*static_cast<const real_t<V>*>(stored)));
    return detail::times(factor, detail::conjugate(*static_cast<const V*>(stored), form == stored_as::conjugate));
  }

  // The same with the stored value read, for a loop to use.
  [[nodiscard]] WEFT_HOST_DEVICE coefficient settled() const { return {value(), nullptr, form, zero_hides}; }

  // These two see only the factor, so the host can ask them.
  [[nodiscard]] WEFT_HOST_DEVICE bool hides() const { return zero_hides && factor == V(); }
  [[nodiscard]] WEFT_HOST_DEVICE bool is_one() const { return stored == nullptr && factor == V(1); }

  [[nodiscard]] coefficient conjugated(bool wanted = true) const {
    const auto flipped = form == stored_as::itself ? stored_as::conjugate : stored_as::itself;
    return {detail::conjugate(factor, wanted), stored, wanted && form != stored_as::real_part ? flipped : form,
            zero_hides};
  }

  WEFT_HOST_DEVICE V operator()(V operand) const {
    const coefficient now = settled();
    return now.hides() ? V() : detail::times(now.factor, operand);
  }
};

template <class V>
coefficient<V> product_of_scales(argument argument_name, const coefficient<V>& outer, const coefficient<V>& inner) {
  if (outer.stored != nullptr && inner.stored != nullptr) {
    reject(argument_name, "is in memory, and so is a scale that its operand already has; a view can hold only one");
  }
  coefficient<V> product = outer.stored != nullptr ? outer : inner;
  product.factor = detail::times(outer.factor, inner.factor);
  return product;
}

// A number, or a scalar container, or a pointer to a number in the policy's memory.
template <class S>
concept scalar = stored_scalar<S> || (!lazy_scalar<S> && ring_element<plain_t<S>>);

template <class S>
inline constexpr bool is_scalar_on_device = false;

template <stored_scalar S>
inline constexpr bool is_scalar_on_device<S> = device_iterator_type<decltype(detail::place_of(std::declval<S>()))>;

// A scalar as the caller gave it. It converts implicitly, so that a call's signature needs no parameter for its type.
template <class V, bool ReachesDevice = true>
class scalar_argument {
 public:
  template <scalar S>
  scalar_argument(const S& given) : is_stored_(stored_scalar<S>) {
    static_assert(ReachesDevice || !is_scalar_on_device<S>,
                  "weft: a host policy cannot reach a device container; use weft::gpu, or read it with value()");
    if constexpr (stored_scalar<S>) {
      const auto* address = detail::unwrap(detail::place_of(given));
      using Stored = element_t<std::remove_cvref_t<decltype(*address)>>;
      static_assert(std::same_as<Stored, V> || std::same_as<Stored, real_t<V>>,
                    "weft: a scalar in memory must have the elements' type, or their real type; float for half types");
      scale_ = {V(1), address, std::same_as<Stored, V> ? stored_as::itself : stored_as::real_part};
    } else {
      static_assert(!integer<V> || integer<plain_t<S>>, "weft: integers can be scaled only by an integer");
      scale_ = {detail::number_as<V>(detail::plain(given))};
    }
  }

  [[nodiscard]] coefficient<V> checked(argument argument_name) const {
    if (is_stored_ && scale_.stored == nullptr) reject(argument_name, "is a null pointer");
    return scale_;
  }

 private:
  coefficient<V> scale_;
  bool is_stored_;
};

// The real part of a coefficient that the caller gave, as a `V`.
template <class V, class Given>
coefficient<V> real_part_as(const coefficient<Given>& scale) {
  return {V(detail::real_part(scale.factor)), scale.stored, stored_as::real_part};
}

}  // namespace weft::detail
