// Element-wise work on the host.
#pragma once

#include <cstdint>
#include <weft/backend/host/chunks.hpp>
#include <weft/backend/host/read.hpp>
#include <weft/core/length.hpp>

namespace weft::detail {

// body(i). Any length is shared out, since one call of a user's function may take long.
template <host_policy Policy, class Body>
void for_each_index(const Policy& policy, length n, const Body& body) {
  host::run(policy, host::chunks(n.read(), 1), [&](host::chunk piece) {
    for (std::int64_t i = piece.begin; i < piece.end; ++i) body(i);
  });
}

template <host_policy Policy, class View, class Function>
void for_each(const Policy& policy, View view, length n, Function function) {
  detail::for_each_index(policy, n, [&](std::int64_t i) { function(host::at(view, i)); });
}

// out[i] = in[i]
template <host_policy Policy, class In, class Out>
void map(const Policy& policy, const In& in, Out out, length n) {
  detail::for_each_index(policy, n, [&](std::int64_t i) { host::at(out, i) = host::read(in, i); });
}

}  // namespace weft::detail
