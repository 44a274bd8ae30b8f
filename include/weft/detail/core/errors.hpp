// Builds the messages of the errors that the host detects, and throws them.
#pragma once

#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <new>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <weft/common/number_traits.hpp>
#include <weft/detail/core/config.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// One part of a message. Its type is erased, so that the many places that can fail share one copy of the formatting
// code.
class message_part {
 public:
  message_part(const char* text) : text_(text) {}

  template <built_in_number Number>
  message_part(const Number& number) : text_(&number), append_(append_number<Number>) {}

  void append_to(std::string& message) const {
    append_ != nullptr ? append_(message, text_) : static_cast<void>(message += static_cast<const char*>(text_));
  }

 private:
  template <class Number>
  [[gnu::cold]] static void append_number(std::string& message, const void* number) {
    // std::to_chars takes 128 bits only in GNU's dialect.
    using Printed = std::conditional_t<integer<Number> && !word_integer<Number>, long double, decltype(+Number())>;
    char digits[64];
    const auto value = static_cast<Printed>(*static_cast<const Number*>(number));
    message.append(digits, std::to_chars(digits, digits + sizeof(digits), value).ptr);
  }

  const void* text_;
  void (*append_)(std::string&, const void*) = nullptr;
};

[[gnu::cold, gnu::noinline]] inline std::string join_parts(std::initializer_list<message_part> parts) {
  std::string message;
  for (const message_part& part : parts) part.append_to(message);
  return message;
}

template <class... Parts>
std::string join(const Parts&... parts) {
  return detail::join_parts({parts...});
}

template <class Error>
[[noreturn, gnu::cold, gnu::noinline]] void raise(std::initializer_list<message_part> parts) {
  throw Error(join_parts(parts));
}

// One argument of one public call.
struct argument {
  const char* call;
  const char* name;
};

#ifdef __CUDA_ARCH__
// A kernel cannot throw, so it fails an assertion that names the call and the argument.
template <class Error = void, class... Parts>
[[noreturn]] WEFT_HOST_DEVICE void reject(argument argument_name, const Parts&... /*problem*/) {
  __assert_fail(argument_name.name, "weft: invalid argument", 0, argument_name.call);
  __builtin_unreachable();
}
#else
// Throws an `Error` that names the call and the argument, followed by the parts of `problem`.
template <class Error = std::invalid_argument, class... Parts>
[[noreturn]] WEFT_HOST_DEVICE void reject(argument argument_name, const Parts&... problem) {
  detail::raise<Error>({"weft::", argument_name.call, ": `", argument_name.name, "` ", problem...});
}
#endif

WEFT_HOST_DEVICE inline void require_at_least(argument argument_name, std::int64_t value, std::int64_t min_value) {
  if (value < min_value) reject(argument_name, "is ", value, ", but must be at least ", min_value);
}

// Converts one end of an interval to the common type of both, and rejects a value that this changes. C++ would turn a
// negative end into a huge unsigned number.
template <class T, class Given>
WEFT_HOST_DEVICE T bound_as(argument argument_name, Given bound) {
  if constexpr (integer<T> && built_in_number<Given>) {
    const auto converted = static_cast<T>(bound);
    if (static_cast<Given>(converted) != bound || (converted > 0) != (bound > 0)) {
      reject(argument_name, "is ", bound, ", which the ", is_signed<T> ? "" : "unsigned ",
             "type of the interval cannot hold");
    }
  }
  return static_cast<T>(bound);
}

class out_of_memory : public std::bad_alloc {
 public:
  [[gnu::cold, gnu::noinline]] explicit out_of_memory(const std::string& problem)
      : message_(join_parts({"weft: ", problem.c_str()})) {}
  [[nodiscard]] const char* what() const noexcept override { return message_.what(); }

 private:
  std::runtime_error message_;  // unlike a string, it copies without throwing
};

template <class T>
inline constexpr std::size_t max_count = std::numeric_limits<std::ptrdiff_t>::max() / sizeof(T);

template <class T>
std::size_t bytes_for(std::size_t count) {
  if (count > max_count<T>)
    raise<out_of_memory>({count, " elements of ", sizeof(T), " bytes exceed the address space"});
  return count * sizeof(T);
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
