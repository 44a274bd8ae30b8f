// Checks the ranges that a public call was given, and turns them into views.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>
#include <weft/common/concepts.hpp>
#include <weft/common/into.hpp>
#include <weft/detail/core/errors.hpp>
#include <weft/detail/core/length.hpp>
#include <weft/detail/core/options.hpp>
#include <weft/detail/core/output_room.hpp>
#include <weft/detail/core/pointers.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/core/trace.hpp>
#include <weft/detail/memory/host_access.hpp>
#include <weft/detail/views/foreign_iterators.hpp>
#include <weft/detail/views/overlap.hpp>
#include <weft/detail/views/ranges.hpp>
#include <weft/detail/views/structure.hpp>
#include <weft/execution.hpp>
#include <weft/views/first.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

template <class Range>
concept integer_range =
    input_range<Range> && (word_integer<range_value_t<Range>> || std::same_as<range_value_t<Range>, none>);

// Rejects a host policy for device memory, and any policy but `seq` and `nested` in a kernel.
template <bool KnownOnDevice, execution_policy Policy>
WEFT_HOST_DEVICE void require_policy_fits(const char* call) {
  static_assert(!KnownOnDevice || !host_policy<Policy>,
                "weft: a host policy cannot reach a device container; use weft::gpu, or copy it with to_host()");
  constexpr bool is_seq = requires { requires Policy::scheduler::is_sequential; };
  if (compiling_for_device && !is_seq && !nested_policy<Policy>)
    reject({call, "policy"}, "must be weft::seq or weft::nested in a kernel");
}

// Rejects an output that may have fewer than `needed` elements.
template <input_range Range>
WEFT_HOST_DEVICE void require_min_length(argument argument_name, const Range& range, length needed) {
  const std::int64_t size = detail::length_of(range).bound;
  if (size < needed.bound && !is_unsized<Range>)
    reject(argument_name, "has ", size, " elements, but needs ", needed.bound);
  if constexpr (has_stored_length<Range>) {
    if (range.stored_length().stored != needed.stored || range.stored_length().shift < needed.shift)
      reject(argument_name, "has a count of its own in memory, so it may be too short; pass the whole range");
  }
}

template <input_range Range>
WEFT_HOST_DEVICE void require_same_length(argument argument_name, const Range& range, const char* other_name,
                                          length other) {
  const std::int64_t size = detail::length_of(range).bound;
  if (size != other.bound && !is_unsized<Range>)
    reject(argument_name, "has ", size, " elements, but `", other_name, "` has ", other.bound);
  if constexpr (has_stored_length<Range>) {
    if (range.stored_length().stored != other.stored || range.stored_length().shift != other.shift)
      reject(argument_name, "has a count in memory that `", other_name, "`, which sets the length, does not have");
  }
}

// Rejects an output of counts or indices of `n` keys whose type cannot hold `max_value`.
template <class T>
WEFT_HOST_DEVICE void require_type_holds(argument argument_name, std::int64_t max_value, length n) {
  if constexpr (word_integer<T>) {
    constexpr auto type_max = static_cast<std::uint64_t>(std::is_same_v<T, bool> ? 1 : max_value_of<T>);
    if (max_value > 0 && static_cast<std::uint64_t>(max_value) > type_max) {
      reject(argument_name, "holds numbers up to ", +type_max, ", but there are ", n.bound, " keys");
    }
  } else if constexpr (integer_pair<T>) {
    detail::require_type_holds<decltype(T::first)>(argument_name, max_value, n);
    detail::require_type_holds<decltype(T::second)>(argument_name, max_value, n);
  }
}

// One range argument of a call, after its checks.
template <class View>
struct checked_range {
  argument argument_name;
  View view;
  length n;  // how much of the range the call uses, as far as that is known

  template <class... Others>
  WEFT_HOST_DEVICE void require_disjoint_from(const checked_range<Others>&... others) const {
    (detail::require_disjoint(argument_name, view, n, others.argument_name.name, others.view, others.n), ...);
  }

  template <class... Others>
  WEFT_HOST_DEVICE void require_same_as_or_disjoint_from(const checked_range<Others>&... others) const {
    (detail::require_disjoint<aliasing::in_place>(argument_name, view, n, others.argument_name.name, others.view,
                                                  others.n),
     ...);
  }
};

// An output that needs room only for the result.
template <class View>
struct limited_range : checked_range<View> {
  output_room room;
};

// Only a call on the GPU has to track the memory that it uses.
template <execution_policy Policy>
struct call_memory {
  WEFT_HOST_DEVICE explicit call_memory(const Policy& /*policy*/) {}
};

// The union keeps the host-only constructor and destructor out of the device compilation pass, which would warn.
template <execution_policy Policy>
  requires cuda_policy<Policy>
class call_memory<Policy> {
  using memory_use = typename Policy::memory_use;

 public:
  WEFT_HOST_DEVICE explicit call_memory([[maybe_unused]] const Policy& policy) {
    if constexpr (!compiling_for_device) ::new (static_cast<void*>(&use_)) memory_use(policy.stream());
  }

  call_memory(const call_memory&) = delete;
  call_memory& operator=(const call_memory&) = delete;

  WEFT_HOST_DEVICE ~call_memory() noexcept(false) {
    if constexpr (!compiling_for_device) use_.~memory_use();
  }

  memory_use* operator->() { return &use_; }

 private:
  union {
    memory_use use_;
  };
};

// Checks the arguments of one public call, each by its name. The object must live until the call has queued all its
// work, because its destructor records that work on the call's containers. Its lifetime is also the call's NVTX range.
template <execution_policy Policy>
class checks {
 public:
  WEFT_HOST_DEVICE checks(const Policy& policy, const char* call)
      : policy_(policy), call_(call), trace_(call), memory_(policy) {}

  [[nodiscard]] WEFT_HOST_DEVICE const Policy& policy() const { return policy_; }
  [[nodiscard]] WEFT_HOST_DEVICE const char* call() const { return call_; }
  [[nodiscard]] WEFT_HOST_DEVICE call_memory<Policy>& memory() const { return memory_; }

  // Returns the reporter for bad data in the argument `name`.
  [[nodiscard]] WEFT_HOST_DEVICE fault_reporter faults(const char* name) const {
    if constexpr (cuda_policy<Policy>) {
      return {{call_, name}, fault_slot_of(policy_)};
    } else {
      return {{call_, name}};
    }
  }

  // Rejects memory that the policy cannot access: at compile time if the type shows it, and otherwise by querying CUDA.
  template <bool KnownOnDevice = false>
  WEFT_HOST_DEVICE void require_reachable(const char* name, const void* address) const {
    detail::require_policy_fits<KnownOnDevice, Policy>(call_);
    if (address == nullptr) detail::reject({call_, name}, "is a null pointer");
    if constexpr (host_policy<Policy>) {
      detail::wait_for_host_access(address);
    } else if constexpr (cuda_policy<Policy> && KnownOnDevice) {
      memory_->add_if_tracked(address);
    } else if constexpr (cuda_policy<Policy>) {
      if (!memory_->add(address))
        detail::reject({call_, name}, "is in host memory that the GPU cannot reach; copy it to a weft::device_vector");
    }
  }

  template <lazy_scalar Scalar>
  void require_reachable(const char* name, const Scalar& scalar) const {
    detail::require_policy_fits<Scalar::on_device, Policy>(call_);
    scalar.for_each_address([&](const void* address) { require_reachable(name, address); });
  }

  // Returns the length of a range. A length that is stored in memory and negative is a fault.
  template <input_range Range>
  [[nodiscard]] WEFT_HOST_DEVICE length checked_length(const Range& range) const {
    length n = detail::length_of(range);
    if constexpr (has_stored_length<Range>) {
      require_reachable<Range::count_on_device>("count", n.stored);
      if (n.may_be_negative()) n.faults = faults("count");
      if constexpr (host_policy<Policy>) n.require_not_negative();
    }
    return n;
  }

  template <input_range Range>
  WEFT_HOST_DEVICE auto input(const char* name, Range& range) const {
    const length n = checked_length(range);
    return named(name, view_of(name, range, n.bound), n);
  }

  // Checks an input that must be as long as `partner`.
  template <input_range Range, class Other>
  WEFT_HOST_DEVICE auto input(const char* name, Range& range, const checked_range<Other>& partner) const {
    detail::require_same_length({call_, name}, range, partner.argument_name.name, partner.n);
    auto checked = input(name, range);
    if (!is_unsized<Range>) checked.n = partner.n;
    return checked;
  }

  // Checks an output that must have at least `needed` elements.
  template <output_range Range>
  WEFT_HOST_DEVICE auto output(const char* name, Range& range, length needed) const {
    static_assert(!std::is_same_v<iterator_t<Range>, std::vector<bool>::iterator>,
                  "weft: std::vector<bool> packs bits, so threads cannot write it; use weft::host_vector<bool>");
    detail::require_min_length({call_, name}, range, needed);
    auto checked = input(name, range);
    if (needed.stored != nullptr) {
      detail::for_each_array(
          checked.view, needed.bound, [&]<class T>(T* first, std::int64_t count, access_pattern pattern) {
            const auto distance =
                reinterpret_cast<std::uintptr_t>(needed.stored) - reinterpret_cast<std::uintptr_t>(first);
            if (pattern.is_contiguous() && distance / sizeof(T) < static_cast<std::uintptr_t>(count))
              detail::reject(checked.argument_name, "holds the count that is the call's length");
          });
    }
    if (!is_unsized<Range>) checked.n = needed;
    return checked;
  }

  template <output_range Range>
  WEFT_HOST_DEVICE auto output(const char* name, Range& range) const {
    return output(name, range, checked_length(range));
  }

  // Checks an output that gets at most `most` elements, and may be shorter than that.
  template <output_range Range>
  WEFT_HOST_DEVICE auto output_up_to(const char* name, Range& range, length most) const {
    const std::int64_t size = detail::length_of(range).bound;
    const bool may_be_short = size < most.bound && !is_unsized<Range>;
    const auto checked = output(name, range, may_be_short ? most.at_most(size) : most);
    return limited_range<decltype(checked.view)>{checked,
                                                 may_be_short ? output_room{size, faults(name)} : output_room{}};
  }

  // Finds and checks the destination among a call's last arguments.
  template <class... Options>
  [[nodiscard]] WEFT_HOST_DEVICE auto result(const Options&... options) const {
    const auto found = detail::destination_in(options...);
    require_writable(found);
    return found;
  }

  // Checks the destination of a number of type `T`, which is `none` if the host cannot see the type. A value that an
  // integer target cannot hold is a fault.
  template <class T, class... Options>
  [[nodiscard]] WEFT_HOST_DEVICE auto result_for(const Options&... options) const {
    auto found = result(options...);
    if constexpr (may_overflow<typename decltype(found)::value_type, first_given_t<T, double>>)
      found.overflow = faults("into");
    return found;
  }

  // Checks the destination of a count or an index, which is at most `n`.
  template <class... Options>
  [[nodiscard]] WEFT_HOST_DEVICE auto count_of(length n, const Options&... options) const {
    auto found = result(options...);
    detail::require_type_holds<typename decltype(found)::value_type>({call_, "into"}, n.bound, n);
    return found;
  }

 private:
  template <bool KnownOnDevice>
  struct reachability_check {
    const checks& check;
    const char* name;

    WEFT_HOST_DEVICE void operator()(const auto* first, std::int64_t count, access_pattern /*pattern*/) const {
      if (count > 0) check.template require_reachable<KnownOnDevice>(name, static_cast<const void*>(first));
    }

    // Checks another library's iterator at its middle element, since a user may offset an iterator past either end of
    // its array and take care not to read there.
    template <class Iterator>
      requires cuda_policy<Policy>
    void operator()(const Iterator& first, std::int64_t count) const {
      if (count > 0)
        detail::for_each_pointer(first + count / 2,
                                 [&](const auto* pointer) { check.require_reachable_nearby(name, pointer); });
    }
  };

  // Checks a pointer that may validly be null, or lie just outside an allocation.
  template <class T>
  void require_reachable_nearby(const char* name, const T* pointer) const {
    const auto* address = reinterpret_cast<const char*>(pointer);
    if (address != nullptr && !memory_->add_if_registered(address) && !memory_->add_if_registered(address - 1) &&
        !memory_->add_if_registered(address + sizeof(T))) {
      require_reachable(name, address);
    }
  }

  template <input_range Range>
  WEFT_HOST_DEVICE auto view_of(const char* name, Range& range, std::int64_t n) const {
    constexpr bool on_device = device_iterator_type<iterator_t<Range>>;
    auto view = detail::view_at(detail::begin_of(range));
    using View = decltype(view);
    detail::require_policy_fits<on_device, Policy>(call_);
    detail::require_length_in_limit({call_, name}, static_cast<std::uint64_t>(n));
    detail::for_each_array(view, n, reachability_check < on_device && std::is_pointer_v < View >> {*this, name});
    if constexpr (cuda_policy<Policy> && is_unsized<Range> && std::is_pointer_v<View>)
      require_reachable_nearby(name, view);
    if constexpr (cuda_policy<Policy> && contains<gather_view, View>) {
      detail::for_each_part(view, [&](auto& part) {
        if constexpr (requires { part.faults.slot; }) part.faults.slot = fault_slot_of(policy_);
      });
    }
    return view;
  }

  template <class View>
  WEFT_HOST_DEVICE checked_range<View> named(const char* name, const View& view, length n) const {
    return {{call_, name}, view, n};
  }

  template <class T, bool OnDevice>
  WEFT_HOST_DEVICE void require_writable(const stored<T, OnDevice>& result) const {
    require_reachable<OnDevice>("into", result.target);
  }

  WEFT_HOST_DEVICE void require_writable(const auto& /*returned*/) const {}

  const Policy& policy_;
  const char* call_;
  traced_call trace_;
  mutable call_memory<Policy> memory_;
};

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
