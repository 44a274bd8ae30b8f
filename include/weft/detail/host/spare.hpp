// Temporary buffers on the host, which an algorithm such as a sort moves elements to and from.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/length.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/host/access.hpp>
#include <weft/detail/memory/buffer.hpp>
#include <weft/detail/memory/host_memory.hpp>

namespace weft::detail {
namespace host {

// A buffer of constructed elements that can be assigned to. `T` needs no default constructor: each element is
// move-constructed from the first element of the view, and the value is then moved back.
template <class T>
class spare_column {
 public:
  template <host_policy Policy, class View>
  spare_column(const Policy& policy, const View& view, std::int64_t n) : storage_(detail::scratch<T>(policy, n)) {
    if constexpr (!bytewise_copyable<T>) {
      while (constructed_.count != n) {
        std::construct_at(data() + constructed_.count, accessor::take(view, 0));
        accessor::write(view, 0, std::move(data()[constructed_.count++]));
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
  destroy_on_exit constructed_{storage_.data()};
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

}  // namespace host

// Returns a temporary buffer of `n` elements. Constructing them borrows the first element of `view`, and restores it.
template <class T, host_policy Policy, class View>
host::spare_column<T> spare_for(const Policy& policy, const View& view, length n) {
  return {policy, view, n.read()};
}

}  // namespace weft::detail
