// Many copies in one call. Each copy is split into units and treated as a segment of them, which balances the load.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <weft/detail/backend/for_each_in_segments.hpp>
#include <weft/detail/backend/scan.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/views/arguments.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

// Units of one element, for iterators and for types that cannot be copied as bytes.
struct element_units {
  WEFT_HOST_DEVICE static std::int64_t count(const auto& /*to*/, std::int64_t size) { return size; }

  WEFT_HOST_DEVICE static void copy(auto accessor, const auto& from, const auto& to, std::int64_t /*size*/,
                                    std::int64_t unit) {
    accessor.write(to, unit, accessor.read(from, unit));
  }
};

// Units of `Bytes` bytes, aligned in the target, so that all but the first and the last are whole aligned stores.
template <class T, std::int64_t Bytes>
struct byte_units {
  static constexpr std::int64_t element_bytes = sizeof(std::conditional_t<std::is_void_v<T>, char, T>);

  WEFT_HOST_DEVICE static std::int64_t misalignment(const void* to) {
    return static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(to) % Bytes);
  }
  WEFT_HOST_DEVICE static std::int64_t count(const void* to, std::int64_t size) {
    return ceil_div(misalignment(to) + size * element_bytes, Bytes);
  }

  WEFT_HOST_DEVICE static void copy(auto accessor, const void* from, void* to, std::int64_t size, std::int64_t unit) {
    const auto begin = max<std::int64_t>(unit * Bytes - misalignment(to), 0);
    const std::int64_t end = min((unit + 1) * Bytes - misalignment(to), size * element_bytes);
    accessor.copy_bytes(static_cast<std::byte*>(to) + begin, static_cast<const std::byte*>(from) + begin,
                        static_cast<int>(end - begin));
  }

  // Copies fewer bytes than a unit has.
  WEFT_HOST_DEVICE static void copy_whole(auto accessor, const void* from, void* to, std::int64_t size) {
    accessor.copy_bytes(static_cast<std::byte*>(to), static_cast<const std::byte*>(from),
                        static_cast<int>(size * element_bytes));
  }
};

// A GPU thread copies one 128-bit vector. A host thread copies enough to pay for a call of memcpy.
template <class Policy>
inline constexpr std::int64_t copy_unit_bytes = cuda_policy<Policy> ? 16 : 1024;

template <class Policy, class From, class To>
struct copy_units : std::type_identity<element_units> {};

template <class Policy, class From, class To>
  requires std::is_same_v<const From, const To> && (std::is_void_v<To> || bytewise_copyable<To>)
struct copy_units<Policy, From*, To*> : std::type_identity<byte_units<To, copy_unit_bytes<Policy>>> {};

template <class Units, class Sources, class Targets, class Sizes>
struct copy_batch {
  using accessor_result = std::int64_t;
  Sources sources;
  Targets targets;
  Sizes sizes;
  length copies;
  fault_reporter size_faults;
  std::int64_t max_tiny_size;  // copies this small have no units

  // Returns the number of units in copy `index`.
  WEFT_HOST_DEVICE std::int64_t operator()(auto accessor, std::int64_t index) const {
    const std::int64_t size = index < copies.read() ? static_cast<std::int64_t>(accessor.read(sizes, index)) : 0;
    if (size < 0) size_faults.report(fault_kind::negative_size, size);
    return size > max_tiny_size ? Units::count(accessor.read(targets, index), size) : 0;
  }

  WEFT_HOST_DEVICE void operator()(auto accessor, std::int64_t index, std::int64_t unit,
                                   std::int64_t /*position*/) const {
    Units::copy(accessor, accessor.read(sources, index), accessor.read(targets, index),
                static_cast<std::int64_t>(accessor.read(sizes, index)), unit);
  }
};

// Gives each tiny copy a thread, which spares it the search for its units.
template <class Units, class Batch>
struct copy_if_tiny {
  using accessor_result = void;
  Batch batch;

  WEFT_HOST_DEVICE void operator()(auto accessor, std::int64_t index) const {
    const auto size = static_cast<std::int64_t>(accessor.read(batch.sizes, index));
    const auto from = accessor.read(batch.sources, index);
    const auto to = accessor.read(batch.targets, index);
    if (size > 0 && size <= batch.max_tiny_size) Units::copy_whole(accessor, from, to, size);
  }
};

}  // namespace detail

/// Copies `sizes[i]` elements from `sources[i]` to `targets[i]`, for each i. The three ranges must be equally long, and
/// the first two hold pointers or iterators. For `void` pointers, sizes are in bytes.
/// No target may overlap a source or another target; the pointers themselves are not checked.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length or unreachable memory, and std::bad_alloc
/// for scratch. A negative size is a fault, thrown as std::invalid_argument: on the GPU, by the next call that waits.
template <execution_policy Policy, input_range Sources, input_range Targets, detail::integer_range Sizes>
void batched_copy(const Policy& policy, const Sources& sources, const Targets& targets, const Sizes& sizes) {
  const detail::checks check(policy, "batched_copy");
  const auto from = check.input("sources", sources);
  const auto to = check.input("targets", targets, from);
  const auto counts = check.input("sizes", sizes, from);
  using Units = typename detail::copy_units<Policy, detail::range_value_t<const Sources>,
                                            detail::range_value_t<const Targets>>::type;
  detail::copy_batch<Units, decltype(from.view), decltype(to.view), decltype(counts.view)> batch{
      from.view, to.view, counts.view, from.n, check.faults("sizes"), 0};

  const auto offsets = detail::scratch<std::int64_t>(policy, from.n.bound + 1);
  constexpr bool may_copy_tiny = detail::cuda_policy<Policy> && requires { Units::element_bytes; };
  if constexpr (may_copy_tiny) {
    constexpr std::int64_t min_copies = 100000;  // that pay for another kernel
    if (from.n.bound >= min_copies) batch.max_tiny_size = (detail::copy_unit_bytes<Policy> - 1) / Units::element_bytes;
  }
  detail::scan<detail::scan_kind::exclusive>(policy, detail::transformed(batch, detail::index_view{0}), offsets.data(),
                                             {from.n.bound + 1}, std::int64_t{0}, std::plus<>{});
  if constexpr (may_copy_tiny) {
    if (batch.max_tiny_size > 0)
      detail::for_each_index(policy, from.n, detail::copy_if_tiny<Units, decltype(batch)>{batch});
  }
  detail::for_each_in_segments(policy, detail::own_offsets, {INT64_MAX}, offsets.data(), from.n.bound, batch);
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
