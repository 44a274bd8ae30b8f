// How weft words the errors that the host can see.
#pragma once

#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <new>
#include <stdexcept>
#include <string>
#include <weft/core/config.hpp>

WEFT_BEGIN_HOST_DEVICE
namespace weft::detail {

inline const char* to_text(const char* text) { return text; }
std::string to_text(std::integral auto number) { return std::to_string(number); }

std::string to_text(std::floating_point auto number) {
  char digits[64];
  return {digits, std::to_chars(digits, digits + sizeof(digits), number).ptr};
}

template <class... Parts>
std::string join(const Parts&... parts) {
  std::string text;
  ((text += detail::to_text(parts)), ...);
  return text;
}

// One argument of one public call.
struct argument {
  const char* call;
  const char* name;
};

#ifdef __CUDA_ARCH__
// A kernel cannot throw, so it fails an assertion that names the call and the argument.
template <class Error = void, class... Parts>
[[noreturn]] WEFT_HOST_DEVICE void reject(argument culprit, const Parts&... /*problem*/) {
  __assert_fail(culprit.name, "weft: invalid argument", 0, culprit.call);
  __builtin_unreachable();
}
#else
template <class Error = std::invalid_argument, class... Parts>
[[noreturn]] WEFT_HOST_DEVICE void reject(argument culprit, const Parts&... problem) {
  throw Error(detail::join("weft::", culprit.call, ": `", culprit.name, "` ", problem...));
}
#endif

WEFT_HOST_DEVICE inline void require_at_least(argument culprit, std::int64_t value, std::int64_t least) {
  if (value < least) reject(culprit, "is ", value, ", but must be at least ", least);
}

// One end of an interval, in the type of both. C++ would turn a negative one into a huge unsigned number.
template <class T, class Given>
WEFT_HOST_DEVICE T bound_as(argument culprit, Given bound) {
  if constexpr (std::integral<T> && std::is_arithmetic_v<Given>) {
    const auto converted = static_cast<T>(bound);
    if (static_cast<Given>(converted) != bound || (converted > 0) != (bound > 0)) {
      reject(culprit, "is ", bound, ", which the ", std::is_signed_v<T> ? "" : "unsigned ",
             "type of the interval cannot hold");
    }
  }
  return static_cast<T>(bound);
}

class out_of_memory : public std::bad_alloc {
 public:
  explicit out_of_memory(const std::string& problem) : message_("weft: " + problem) {}
  [[nodiscard]] const char* what() const noexcept override { return message_.what(); }

 private:
  std::runtime_error message_;  // unlike a string, it copies without throwing
};

template <class T>
inline constexpr std::size_t max_count = std::numeric_limits<std::ptrdiff_t>::max() / sizeof(T);

template <class T>
std::size_t bytes_for(std::size_t count) {
  if (count > max_count<T>) {
    throw out_of_memory(join(count, " elements of ", sizeof(T), " bytes exceed the address space"));
  }
  return count * sizeof(T);
}

}  // namespace weft::detail
WEFT_END_HOST_DEVICE
