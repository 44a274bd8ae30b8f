// One value in any kind of memory.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/common/lazy.hpp>
#include <weft/memory/basic_vector.hpp>

namespace weft::detail {

/// One value: the class behind `device_scalar`, `host_scalar` and `pinned_scalar`. Pass it to `into` to receive a
/// result. Arithmetic on it gives a lazy scalar, which later calls read without the host waiting.
template <class T, class Memory>
class basic_scalar : public scalar_arithmetic {
 public:
  using value_type = T;

  /// Makes a value-initialised scalar, and waits for that. Throws std::bad_alloc.
  basic_scalar() : basic_scalar(T()) {}

  /// Makes a scalar that holds `value`, and waits for that unless `make_scalar` gave the memory. Throws std::bad_alloc.
  explicit basic_scalar(const T& value, Memory memory = {}) : storage_(memory) { storage_.assign(1, value); }

  /// Stores `value` after the work queued on the scalar. Waits, unless this is a device scalar made for a policy.
  basic_scalar& operator=(const T& value) {
    storage_.assign(1, value);
    return *this;
  }

  /// Waits for the work that weft has queued on the scalar, and returns the value. Throws any fault of that work.
  [[nodiscard]] T value() const { return storage_.front(); }

  /// Returns a raw pointer to the value. Does not wait.
  [[nodiscard]] T* data() noexcept { return storage_.data(); }

  /// Returns a raw read-only pointer to the value. Does not wait.
  [[nodiscard]] const T* data() const noexcept { return storage_.data(); }

  /// Returns an iterator to the value. Does not wait.
  [[nodiscard]] auto begin() noexcept { return storage_.begin(); }

  /// Returns a read-only iterator to the value. Does not wait.
  [[nodiscard]] auto begin() const noexcept { return storage_.begin(); }

 private:
  basic_vector<T, Memory> storage_;
};

}  // namespace weft::detail

#include <weft/detail/core/restore_macros.hpp>
