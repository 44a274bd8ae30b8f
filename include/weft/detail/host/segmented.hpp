// Reductions, scans and element-wise work on segments, on the host.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/host/scan.hpp>
#include <weft/detail/host/segments.hpp>
#include <weft/detail/views/structure.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {
namespace host {

// One thread takes a whole segment of up to this many items. All threads share a longer one.
inline constexpr std::int64_t max_serial_segment = 1 << 16;

}  // namespace host

template <host_policy Policy, class In, class Offsets, class Out, class Init, class Op>
WEFT_HOST_DEVICE void segmented_reduce(const Policy& policy, const char* call, const In& in, length n,
                                       const Offsets& offsets, std::int64_t segments, const Out& out, const Init& init,
                                       Op op) {
  using T = accumulator_t<Init, value_t<In>, value_t<Out>>;
  host::require_valid_offsets(policy, call, offsets, segments, n);
  host::for_each_segment(
      policy, offsets, segments, host::max_serial_segment,
      [&](std::int64_t s, std::int64_t begin, std::int64_t end) {
        auto total = host::initial_prefix<T>(init);
        host::fold_into(total, in, begin, end, op);
        host::accessor::write(out, s, total.value());
      },
      [&](std::int64_t s, std::int64_t begin, std::int64_t end) {
        auto total = host::initial_prefix<T>(init);
        host::accumulate(policy, total, detail::shifted(in, begin), end - begin, op);
        host::accessor::write(out, s, total.value());
      });
}

WEFT_DETAIL_DESTROYS_VALUES
template <scan_kind Kind, host_policy Policy, class In, class Offsets, class Out, class Init, class Op>
WEFT_HOST_DEVICE void segmented_scan(const Policy& policy, const char* call, const In& in, length n,
                                     const Offsets& offsets, std::int64_t segments, const Out& out, const Init& init,
                                     Op op) {
  using T = accumulator_t<Init, value_t<In>, value_t<Out>>;
  host::require_valid_offsets(policy, call, offsets, segments, n);
  const host::scanner<T, Policy> long_scanner(policy, n.bound > host::max_serial_segment ? n.bound : 0);
  host::for_each_segment(
      policy, offsets, segments, host::max_serial_segment,
      [&](std::int64_t /*segment*/, std::int64_t begin, std::int64_t end) {
        auto before = host::initial_prefix<T>(init);
        if (begin < end) host::scan_chunk<Kind>(in, out, begin, end, before, op);
      },
      [&](std::int64_t /*segment*/, std::int64_t begin, std::int64_t end) {
        long_scanner.template scan<Kind>(detail::shifted(in, begin), detail::shifted(out, begin), end - begin, init,
                                         op);
      });
}

template <host_policy Policy, class Offsets, class Body>
WEFT_HOST_DEVICE void for_each_in_segments(const Policy& policy, const char* call, length n, const Offsets& offsets,
                                           std::int64_t segments, const Body& body) {
  host::require_valid_offsets(policy, call, offsets, segments, n);
  host::for_each_segment(
      policy, offsets, segments, host::max_serial_segment,
      [&](std::int64_t s, std::int64_t begin, std::int64_t end) {
        for (std::int64_t i = begin; i < end; ++i) host::accessor::call(body, s, i - begin, i);
      },
      [&](std::int64_t s, std::int64_t begin, std::int64_t end) {
        detail::for_each_index(policy, {end - begin},
                               [&](std::int64_t rank) { host::accessor::call(body, s, rank, begin + rank); });
      });
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
