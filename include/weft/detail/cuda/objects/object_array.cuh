// Element-wise work and scratch for *objects*: elements that have a copy constructor or a destructor of their own. A
// primitive's overload for objects is more constrained than its usual one, and never copies their bytes.
#pragma once

#include <cstdint>
#include <new>
#include <stdexcept>
#include <type_traits>
#include <weft/detail/cuda/map/map.cuh>

namespace weft::detail {
namespace device {

template <class In, class Out>
struct assign_object {
  In in;
  Out out;
  __device__ void operator()(std::int64_t i) const {
    if (accessor::reaches(in, i)) accessor::write(out, i, accessor::at(in, i));
  }
};

template <class T, class In>
struct construct_object {
  T* objects;
  In in;
  __device__ void operator()(std::int64_t i) const { ::new (static_cast<void*>(objects + i)) T(accessor::at(in, i)); }
};

template <class T>
struct destroy_object {
  T* objects;
  __device__ void operator()(std::int64_t i) const { objects[i].~T(); }
};

inline void require_known_length(length n) {
  if (n.stored != nullptr)
    throw std::invalid_argument(
        "weft: on the GPU, this call takes weft::first only of elements that can be copied as bytes");
}

// Scratch that holds copies of a view's elements. They are destroyed in stream order.
template <cuda_policy Policy, class T>
class object_array {
 public:
  template <class View>
  object_array(const Policy& policy, const View& view, length n)
      : policy_(policy), n_(n), storage_(detail::scratch<T>(policy, n.bound)) {
    require_known_length(n);
    detail::for_each_index(policy, n, construct_object<T, View>{data(), view});
  }

  object_array(const object_array&) = delete;
  object_array& operator=(const object_array&) = delete;

  ~object_array() {
    if constexpr (!std::is_trivially_destructible_v<T>)
      detail::ignoring_errors([&] { detail::for_each_index(policy_, n_, destroy_object<T>{data()}); });
  }

  [[nodiscard]] T* data() const { return storage_.data(); }

 private:
  Policy policy_;
  length n_;
  buffer<T, device_memory> storage_;
};

struct address_of {
  template <class T>
  WEFT_HOST_DEVICE object_ref<T> operator()(const T& object) const {
    return {__builtin_addressof(object)};
  }
};

// A view that gives an `object_ref` in place of each object. It refers to copies, unless the objects are an array that
// the call leaves as it is.
template <cuda_policy Policy, class View, bool IsOverwritten = false>
class as_references {
 public:
  as_references(const Policy& /*policy*/, const View& view, length /*n*/) : view_(view) {}

  [[nodiscard]] auto view() const {
    if constexpr (holds_objects<View>) {
      return detail::transformed(address_of{}, static_cast<const value_t<View>*>(view_));
    } else {
      return view_;
    }
  }

 private:
  View view_;
};

template <cuda_policy Policy, class View, bool IsOverwritten>
  requires(holds_objects<View> && (IsOverwritten || !std::is_pointer_v<View>))
class as_references<Policy, View, IsOverwritten> {
 public:
  as_references(const Policy& policy, const View& view, length n) : copies_(policy, view, n) {}
  [[nodiscard]] auto view() const {
    return detail::transformed(address_of{}, static_cast<const value_t<View>*>(copies_.data()));
  }

 private:
  object_array<Policy, value_t<View>> copies_;
};

template <cuda_policy Policy, class Items, bool IsOverwritten = false>
class columns_as_references {
 public:
  columns_as_references(const Policy& policy, const Items& items, length n)
      : keys_(policy, items.keys, n), values_(policy, items.values, n) {}
  [[nodiscard]] auto view() const { return columns{keys_.view(), values_.view()}; }

 private:
  as_references<Policy, decltype(Items::keys), IsOverwritten> keys_;
  as_references<Policy, decltype(Items::values), IsOverwritten> values_;
};

}  // namespace device

template <cuda_policy Policy, class In, class Out>
  requires(holds_objects<In> || holds_objects<Out>)
void map(const Policy& policy, const In& in, Out out, length n) {
  detail::for_each_index(policy, n, device::assign_object<In, Out>{in, out});
}

template <class T, cuda_policy Policy, class View>
  requires(!bytewise_copyable<T>)
auto spare_for(const Policy& policy, const View& view, length n) {
  return device::object_array<Policy, T>(policy, view, n);
}

}  // namespace weft::detail
