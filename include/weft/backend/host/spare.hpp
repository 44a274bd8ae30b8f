// The second copy of keys and values that a sort on the host moves them to and from.
#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>
#include <weft/backend/host/read.hpp>
#include <weft/memory/buffer.hpp>
#include <weft/memory/host_memory.hpp>

namespace weft::detail::host {

// The element, to move from if it is stored, and a copy otherwise.
template <class View>
decltype(auto) take(const View& view, std::int64_t i) {
  if constexpr (std::is_lvalue_reference_v<decltype(read(view, i))>) {
    return std::move(read(view, i));
  } else {
    return read(view, i);
  }
}

template <template <class...> class Tuple, class... Parts, class... Earlier>
auto take(const zip_view<Tuple, Parts...>& view, std::int64_t i, Earlier&&... earlier) {
  if constexpr (sizeof...(Parts) == 0) {
    return Tuple<std::remove_cvref_t<Earlier>...>(std::forward<Earlier>(earlier)...);
  } else {
    return take(view.rest, i, std::forward<Earlier>(earlier)..., take(view.first, i));
  }
}

template <class From, class To>
void move_item(const From& from, std::int64_t i, const To& to, std::int64_t j) {
  host::at(to.keys, j) = host::take(from.keys, i);
  if constexpr (From::has_values) host::at(to.values, j) = host::take(from.values, i);
}

// Elements to assign to. They need no default constructor: each is made by borrowing an element of the view.
template <class T>
class spare_column {
 public:
  template <host_policy Policy, class View>
  spare_column(const Policy& policy, const View& view, std::int64_t n) : storage_(detail::scratch<T>(policy, n)) {
    if constexpr (!bytewise_copyable<T>) {
      for (; made_.count < n; ++made_.count) {
        host::at(view, 0) = std::move(*std::construct_at(data() + made_.count, host::take(view, 0)));
      }
    }
  }

  [[nodiscard]] T* data() const { return storage_.data(); }

 private:
  struct destroy_on_exit {
    T* first;
    std::int64_t count = 0;
    ~destroy_on_exit() { std::destroy_n(first, count); }
  };

  buffer<T, host_memory> storage_;
  destroy_on_exit made_{storage_.data()};
};

template <>
class spare_column<none> {
 public:
  spare_column(const host_policy auto& /*policy*/, none /*view*/, std::int64_t /*n*/) {}
  [[nodiscard]] static none data() { return {}; }
};

template <class Items>
class spare_items {
 public:
  spare_items(const host_policy auto& policy, const Items& items, std::int64_t n)
      : keys_(policy, items.keys, n), values_(policy, items.values, n) {}

  [[nodiscard]] auto view() const { return columns{keys_.data(), values_.data()}; }

 private:
  spare_column<value_t<decltype(Items::keys)>> keys_;
  spare_column<value_t<decltype(Items::values)>> values_;
};

}  // namespace weft::detail::host
