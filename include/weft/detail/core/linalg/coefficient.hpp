// A scalar such as the BLAS's alpha. The host knows its value, or it is in the policy's memory and is read when the
// work runs, as in cuBLAS's device pointer mode.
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

// What to take from the number in memory. For `real_part`, only a real number is read.
enum class stored_as : std::uint8_t { itself, conjugate, real_part };

// The value `factor * *stored`, or `factor` alone if `stored` is null.
template <class V>
struct coefficient {
  V factor = V(1);
  const void* stored = nullptr;
  stored_as form = stored_as::itself;
  bool zero_skips_operand = true;  // the BLAS does not read an operand whose scale is zero, except in `scal`

  [[nodiscard]] WEFT_HOST_DEVICE V value() const {
    if (stored == nullptr || factor == V()) return factor;
    if (complex<V> && form == stored_as::real_part)
      return detail::times(factor, V(*static_cast<const real_t<V>*>(stored)));
    return detail::times(factor, detail::conjugate(*static_cast<const V*>(stored), form == stored_as::conjugate));
  }

  // A copy with the number in memory already loaded, so that a loop does not load it again.
  [[nodiscard]] WEFT_HOST_DEVICE coefficient with_scales_loaded() const {
    return {value(), nullptr, form, zero_skips_operand};
  }

  // Whether the operand is skipped, and whether it is unchanged. Neither test reads memory, so the host can call them.
  [[nodiscard]] WEFT_HOST_DEVICE bool skips_operand() const { return zero_skips_operand && factor == V(); }
  [[nodiscard]] WEFT_HOST_DEVICE bool is_one() const { return stored == nullptr && factor == V(1); }

  [[nodiscard]] coefficient conjugated(bool wanted = true) const {
    const auto flipped = form == stored_as::itself ? stored_as::conjugate : stored_as::itself;
    return {detail::conjugate(factor, wanted), stored, wanted && form != stored_as::real_part ? flipped : form,
            zero_skips_operand};
  }

  WEFT_HOST_DEVICE V operator()(V operand) const {
    const coefficient loaded = with_scales_loaded();
    return loaded.skips_operand() ? V() : detail::times(loaded.factor, operand);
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

// What a call accepts as a scale: a number, a scalar container, or a pointer to a number in the policy's memory.
template <class S>
concept scalar = stored_scalar<S> || (!lazy_scalar<S> && ring_element<plain_t<S>>);

template <class S>
inline constexpr bool is_scalar_on_device = false;

template <stored_scalar S>
inline constexpr bool is_scalar_on_device<S> = device_iterator_type<decltype(detail::iterator_of(std::declval<S>()))>;

// A scalar as the caller gave it. It converts implicitly, so that a call's signature needs no parameter for its type.
template <class V, bool ReachesDevice = true>
class scalar_argument {
 public:
  template <scalar S>
  scalar_argument(const S& given) : is_stored_(stored_scalar<S>) {
    static_assert(ReachesDevice || !is_scalar_on_device<S>,
                  "weft: a host policy cannot reach a device container; use weft::gpu, or read it with value()");
    if constexpr (stored_scalar<S>) {
      const auto* address = detail::unwrap(detail::iterator_of(given));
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
