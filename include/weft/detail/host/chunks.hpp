// Splits a range of indices into chunks, and runs them on the threads of a host policy.
#pragma once

#include <cstdint>
#include <weft/common/concepts.hpp>
#include <weft/detail/core/length.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail::host {

struct chunk {
  std::int64_t index;
  std::int64_t begin;
  std::int64_t end;
};

// At most `max_count` chunks of at least `min_length` items, except that the last may be shorter. The split does not
// depend on the number of threads, so all host policies round their sums in the same way.
class chunks {
 public:
  WEFT_HOST_DEVICE chunks(std::int64_t n, std::int64_t min_length, std::int64_t max_count = 1024)
      : n_(n), chunk_length_(max(min_length, ceil_div(n, max_count))) {}

  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t count() const { return ceil_div(n_, chunk_length_); }

  WEFT_HOST_DEVICE chunk operator[](std::int64_t index) const {
    return {index, index * chunk_length_, min(n_, (index + 1) * chunk_length_)};
  }

 private:
  std::int64_t n_;
  std::int64_t chunk_length_;
};

// Calls `body(chunk)` for each chunk, on the policy's threads.
template <host_policy Policy, class Body>
WEFT_HOST_DEVICE void run(const Policy& /*policy*/, const chunks& pieces, const Body& body) {
  Policy::scheduler::parallel_chunks(pieces.count(), [&](std::int64_t index) { body(pieces[index]); });
}

template <host_policy Policy>
std::int64_t max_chunks_per_cache_block(std::int64_t chunk_length) {
  constexpr std::int64_t items_per_thread = 1 << 17;
  return Policy::scheduler::threads() * ceil_div(items_per_thread, chunk_length);
}

template <host_policy Policy>
std::int64_t chunks_per_cache_block(const chunks& pieces) {
  return pieces.count() == 0 ? 0 : min(pieces.count(), host::max_chunks_per_cache_block<Policy>(pieces[0].end));
}

// Cache blocking: calls `body(first, last)` for successive ranges of chunks, each about as large as the threads'
// caches. An algorithm that passes twice over each range then reads memory only once.
template <host_policy Policy, class Body>
void for_each_cache_block(const Policy& /*policy*/, const chunks& pieces, const Body& body) {
  for (std::int64_t first = 0, step = host::chunks_per_cache_block<Policy>(pieces); first < pieces.count();
       first += step) {
    body(first, min(first + step, pieces.count()));
  }
}

}  // namespace weft::detail::host
WEFT_DETAIL_END_HOST_DEVICE
