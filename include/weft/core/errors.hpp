// How weft words the errors that the host can see.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <new>
#include <stdexcept>
#include <string>

namespace weft::detail {

inline const char* to_text(const char* text) { return text; }
std::string to_text(std::integral auto number) { return std::to_string(number); }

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

template <class... Parts>
[[noreturn]] void reject(argument culprit, const Parts&... problem) {
  throw std::invalid_argument(detail::join("weft::", culprit.call, ": `", culprit.name, "` ", problem...));
}

inline void require_at_least(argument culprit, std::int64_t value, std::int64_t least) {
  if (value < least) reject(culprit, "is ", value, ", but must be at least ", least);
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
