// One value in any kind of memory.
#pragma once

#include <weft/common/lazy.hpp>
#include <weft/memory/basic_vector.hpp>

namespace weft::detail {

template <class T, class Memory>
class basic_scalar : public scalar_arithmetic {
 public:
  using value_type = T;

  basic_scalar() : basic_scalar(T()) {}
  explicit basic_scalar(const T& value, Memory memory = {}) : slot_(memory) { slot_.assign(1, value); }

  basic_scalar& operator=(const T& value) {
    slot_.assign(1, value);
    return *this;
  }

  /// Waits for the work that weft has queued on the scalar.
  [[nodiscard]] T value() const { return slot_.front(); }

  [[nodiscard]] T* data() noexcept { return slot_.data(); }
  [[nodiscard]] const T* data() const noexcept { return slot_.data(); }
  [[nodiscard]] auto begin() noexcept { return slot_.begin(); }
  [[nodiscard]] auto begin() const noexcept { return slot_.begin(); }

 private:
  basic_vector<T, Memory> slot_;
};

}  // namespace weft::detail
