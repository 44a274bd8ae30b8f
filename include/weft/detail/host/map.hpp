// Element-wise work on the host.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/common/into.hpp>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/length.hpp>
#include <weft/detail/host/access.hpp>
#include <weft/detail/host/chunks.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// Even a short range is split among the threads, because one call of a user's function may take a long time.
template <host_policy Policy, class Body>
WEFT_HOST_DEVICE void for_each_index(const Policy& policy, length n, const Body& body) {
  const std::int64_t count = n.read();
  host::run(policy, host::chunks(count, sequential_policy<Policy> ? count + 1 : 1), [&](host::chunk piece) {
    for (std::int64_t i = piece.begin; i < piece.end; ++i) host::accessor::call(body, i);
  });
}

template <host_policy Policy, class View, class Function>
WEFT_HOST_DEVICE void for_each(const Policy& policy, View view, length n, Function function) {
  detail::for_each_index(policy, n, [&](std::int64_t i) {
    host::require_next_call_to_exist();
    function(host::accessor::at(view, i));
  });
}

template <host_policy Policy, class In, class Out>
WEFT_HOST_DEVICE void map(const Policy& policy, const In& in, Out out, length n) {
  detail::for_each_index(policy, n, [&](std::int64_t i) { host::accessor::write(out, i, host::read(in, i)); });
}

WEFT_DETAIL_DESTROYS_VALUES
template <host_policy Policy, class View, destination Result, std::invocable... Work>
WEFT_HOST_DEVICE auto front(const Policy& /*policy*/, const View& view, const Result& result, const Work&... work) {
  (work(), ...);
  return detail::deliver_value(result, host::read(view, 0));
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
