// The three phases of a reduce-then-scan on the host, for algorithms that flag items and then need to know about all
// earlier flags.
#pragma once

#include <cstdint>
#include <weft/detail/host/chunk_flags.hpp>
#include <weft/detail/host/chunks.hpp>
#include <weft/detail/host/scratch_objects.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail::host {

// Gives each chunk a `State`, and calls three functions with (chunk, state): `upsweep` in parallel, `spine` on one
// thread in the chunks' order, and `downsweep` in parallel. A chunk is short enough for one `chunk_flags`.
template <class State, host_policy Policy, class Upsweep, class Spine, class Downsweep>
WEFT_HOST_DEVICE void reduce_then_scan(const Policy& policy, std::int64_t n, const Upsweep& upsweep, const Spine& spine,
                                       const Downsweep& downsweep) {
  const chunks pieces(n, chunk_flags::capacity, n / chunk_flags::capacity + 1);
  if constexpr (sequential_policy<Policy>) {
    host::run(policy, pieces, [&](chunk piece) {
      State state;
      upsweep(piece, state);
      spine(piece, state);
      downsweep(piece, state);
    });
  } else {
    const scratch_objects<State> states(policy, host::chunks_per_cache_block<Policy>(pieces));
    host::for_each_cache_block(policy, pieces, [&](std::int64_t first, std::int64_t last) {
      Policy::scheduler::parallel_chunks(last - first, [&](std::int64_t k) { upsweep(pieces[first + k], states[k]); });
      for (std::int64_t k = 0; k < last - first; ++k) spine(pieces[first + k], states[k]);
      Policy::scheduler::parallel_chunks(last - first,
                                         [&](std::int64_t k) { downsweep(pieces[first + k], states[k]); });
    });
  }
}

}  // namespace weft::detail::host
WEFT_DETAIL_END_HOST_DEVICE
