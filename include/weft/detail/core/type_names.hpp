// Recognises the types of other libraries by name, so that weft need not include their headers.
#pragma once

#include <string_view>
#include <weft/detail/core/config.hpp>

namespace weft::detail {

template <class T>
constexpr std::string_view pretty_function_of() {
  return __PRETTY_FUNCTION__;
}

// Returns the name of a type with its namespaces, and without its template arguments.
template <class T>
consteval std::string_view template_name() {
  std::string_view type = pretty_function_of<T>();
  type.remove_prefix(type.find("T = ") + 4);
  return type.substr(0, type.find_first_of("<;]"));
}

template <class T>
consteval bool is_cccl_type() {
  return template_name<T>().starts_with("thrust::") || template_name<T>().starts_with("cuda::");
}

template <class T>
consteval bool is_std_type() {
  return template_name<T>().starts_with("std::");
}

template <class T>
consteval bool has_name(std::string_view name) {
  return template_name<T>().substr(template_name<T>().rfind(':') + 1) == name;
}

// Whether `T` is an instance of the class template `name` of Thrust or libcu++.
template <class T>
consteval bool is_cccl_template(std::string_view name) {
  return is_cccl_type<T>() && has_name<T>(name);
}

// Whether `T` is an instance of the class template `name` of Thrust, libcu++ or the standard library.
template <class T>
consteval bool is_library_template(std::string_view name) {
  return (is_cccl_type<T>() || is_std_type<T>()) && has_name<T>(name);
}

}  // namespace weft::detail
