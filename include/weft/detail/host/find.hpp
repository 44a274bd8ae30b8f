// Finds the first true element of a view on the host, and reads little beyond it.
#pragma once

#include <cstdint>
#include <weft/common/into.hpp>
#include <weft/detail/backend.hpp>
#include <weft/detail/core/selection.hpp>
#include <weft/detail/host/access.hpp>
#include <weft/detail/host/chunks.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {
namespace host {

template <class Flags>
WEFT_HOST_DEVICE std::int64_t first_hit(const Flags& flags, std::int64_t begin, std::int64_t end) {
  while (begin < end && !host::read(flags, begin)) ++begin;
  return begin;
}

// Searches ranges that double in length, so it reads at most twice as many items as precede the hit, or one chunk.
template <host_policy Policy, class Flags>
std::int64_t first_hit_in_parallel(const Policy& policy, const Flags& flags, std::int64_t n) {
  constexpr std::int64_t min_chunk = 1 << 12;
  constexpr std::int64_t max_chunks = 256;
  for (std::int64_t begin = 0, end = 0; begin < n; begin = end) {
    end = min(n, max(2 * begin, min_chunk));
    const chunks pieces(end - begin, min_chunk, max_chunks);
    std::int64_t hits[max_chunks];
    host::run(policy, pieces,
              [&](chunk piece) { hits[piece.index] = host::first_hit(flags, begin + piece.begin, begin + piece.end); });
    for (std::int64_t c = 0; c < pieces.count(); ++c) {
      if (hits[c] < begin + pieces[c].end) return hits[c];
    }
  }
  return n;
}

}  // namespace host

template <host_policy Policy, class Flags, class Answer, destination Result>
WEFT_HOST_DEVICE auto find_first(const Policy& policy, const Flags& flags, length n, Answer answer,
                                 const Result& result) {
  if constexpr (sequential_policy<Policy>) {
    return detail::deliver_value(result, answer(host::first_hit(flags, 0, n.read()), n.read()));
  } else {
    return detail::deliver_value(result, answer(host::first_hit_in_parallel(policy, flags, n.read()), n.read()));
  }
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
