// Recognises the types of other libraries by name, so that weft need not include their headers.
#pragma once

#include <weft/detail/core/config.hpp>
#include <weft/detail/core/freestanding.hpp>

#define WEFT_DETAIL_TEXT_OF(macro) WEFT_DETAIL_TEXT(macro)
#define WEFT_DETAIL_TEXT(tokens) #tokens

namespace weft::detail {

// Part of a string literal. The libcu++ that NVRTC is given may have no string_view.
class name_view {
 public:
  WEFT_HOST_DEVICE constexpr name_view(const char* first, const char* last) : first_(first), last_(last) {}

  WEFT_HOST_DEVICE constexpr name_view(const char* text) : first_(text), last_(text) {
    while (*last_ != '\0') ++last_;
  }

  [[nodiscard]] WEFT_HOST_DEVICE constexpr const char* begin() const { return first_; }
  [[nodiscard]] WEFT_HOST_DEVICE constexpr const char* end() const { return last_; }

  [[nodiscard]] WEFT_HOST_DEVICE constexpr bool starts_with(name_view prefix) const {
    const char* next = first_;
    for (const char letter : prefix) {
      if (next == last_ || *next != letter) return false;
      ++next;
    }
    return true;
  }

  // Returns where `part` first starts, or the end.
  [[nodiscard]] WEFT_HOST_DEVICE constexpr const char* find(name_view part) const {
    const char* start = first_;
    while (start != last_ && !name_view(start, last_).starts_with(part)) ++start;
    return start;
  }

  [[nodiscard]] WEFT_HOST_DEVICE constexpr bool contains(name_view part) const { return find(part) != last_; }
  WEFT_HOST_DEVICE constexpr bool operator==(name_view other) const {
    return last_ - first_ == other.last_ - other.first_ && starts_with(other);
  }

 private:
  const char* first_;
  const char* last_;
};

template <class T>
WEFT_HOST_DEVICE constexpr const char* pretty_function_of() {
  return __PRETTY_FUNCTION__;
}

// Returns the name of a type with its namespaces, and without its template arguments.
template <class T>
WEFT_HOST_DEVICE consteval name_view template_name() {
  const char* first = pretty_function_of<T>();
  while (first[0] != 'T' || first[1] != ' ' || first[2] != '=') ++first;
  first += sizeof("T =");
  const char* last = first;
  while (*last != '<' && *last != ';' && *last != ']') ++last;
  return {first, last};
}

// Whether a name lies in Thrust's namespace, which a program may wrap in one of its own.
WEFT_HOST_DEVICE consteval bool is_in_thrust(name_view name) {
#if defined(THRUST_CUB_WRAPPED_NAMESPACE)
  return name.starts_with(WEFT_DETAIL_TEXT_OF(THRUST_CUB_WRAPPED_NAMESPACE) "::thrust::");
#elif defined(THRUST_WRAPPED_NAMESPACE)
  return name.starts_with(WEFT_DETAIL_TEXT_OF(THRUST_WRAPPED_NAMESPACE) "::thrust::");
#else
  return name.starts_with("thrust::");
#endif
}

template <class T>
WEFT_HOST_DEVICE consteval bool is_cccl_type() {
  return detail::is_in_thrust(template_name<T>()) || template_name<T>().starts_with("cuda::");
}

template <class T>
WEFT_HOST_DEVICE consteval bool is_std_type() {
  return template_name<T>().starts_with("std::");
}

template <class T>
WEFT_HOST_DEVICE consteval bool has_name(name_view name) {
  const name_view full = template_name<T>();
  const char* first = full.end();
  while (first != full.begin() && first[-1] != ':') --first;
  return name_view(first, full.end()) == name;
}

// Whether `T` is an instance of the class template `name` of Thrust or libcu++.
template <class T>
WEFT_HOST_DEVICE consteval bool is_cccl_template(name_view name) {
  return is_cccl_type<T>() && has_name<T>(name);
}

// Whether `T` is an instance of the class template `name` of Thrust, libcu++ or the standard library.
template <class T>
WEFT_HOST_DEVICE consteval bool is_library_template(name_view name) {
  return (is_cccl_type<T>() || is_std_type<T>()) && has_name<T>(name);
}

}  // namespace weft::detail
