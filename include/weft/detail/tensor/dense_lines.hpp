// Presents a tensor's lines end to end, as the segmented primitives need them.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/backend/lines.hpp>
#include <weft/detail/tensor/arguments.hpp>

namespace weft::detail {

// It is the operand itself if that already has the shape `dense`, and otherwise scratch of `T`.
template <execution_policy Policy, class View, class T = value_t<View>>
class dense_lines {
  static_assert(bytewise_copyable<T>,
                "weft: calls along an axis copy elements as bytes, which this type does not allow");

 public:
  dense_lines(const axis_checks<Policy>& check, const checked_tensor<View>& operand, const tensor_shape& dense)
      : check_(check),
        operand_(operand),
        dense_(dense),
        copy_(detail::scratch<T>(check.policy(),
                                 std::is_pointer_v<View> && operand.shape.has_strides_of(dense) ? 0 : dense.size())) {}

  [[nodiscard]] auto* data() const {
    if constexpr (std::is_pointer_v<View>) {
      return copy_.size() == 0 ? operand_.view : copy_.data();
    } else {
      return copy_.data();
    }
  }

  void load() const {
    if (copy_.size() > 0)
      detail::copy_lines(check_.policy(), detail::lines_of(operand_.shape, dense_, check_.axis_index()),
                         read_only_view(), copy_.data());
  }

  void store() const {
    if (copy_.size() > 0) {
      detail::copy_lines(check_.policy(), detail::lines_of(dense_, operand_.shape, check_.axis_index()),
                         static_cast<const T*>(copy_.data()), operand_.view);
    }
  }

 private:
  // Loads and stores then share a kernel.
  [[nodiscard]] auto read_only_view() const {
    return static_cast<std::conditional_t<std::is_pointer_v<View>, const T*, View>>(operand_.view);
  }

  const axis_checks<Policy>& check_;
  const checked_tensor<View>& operand_;
  tensor_shape dense_;
  buffer<T, typename Policy::memory_type> copy_;
};

}  // namespace weft::detail
