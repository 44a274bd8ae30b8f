// Cuts a length into chunks and runs them on a host policy.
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

// The cut depends on the length alone, never on the threads, so all host policies round their sums alike.
class chunks {
 public:
  WEFT_HOST_DEVICE chunks(std::int64_t n, std::int64_t shortest, std::int64_t most = 1024)
      : n_(n), chunk_length_(max(shortest, ceil_div(n, most))) {}

  [[nodiscard]] WEFT_HOST_DEVICE std::int64_t count() const { return ceil_div(n_, chunk_length_); }

  WEFT_HOST_DEVICE chunk operator[](std::int64_t index) const {
    return {index, index * chunk_length_, min(n_, (index + 1) * chunk_length_)};
  }

 private:
  std::int64_t n_;
  std::int64_t chunk_length_;
};

template <host_policy Policy, class Body>
WEFT_HOST_DEVICE void run(const Policy& /*policy*/, const chunks& pieces, const Body& body) {
  Policy::scheduler::parallel_chunks(pieces.count(), [&](std::int64_t index) { body(pieces[index]); });
}

template <host_policy Policy>
std::int64_t most_per_round(std::int64_t chunk_length) {
  constexpr std::int64_t items_per_thread = 1 << 17;
  return Policy::scheduler::threads() * ceil_div(items_per_thread, chunk_length);
}

template <host_policy Policy>
std::int64_t chunks_per_round(const chunks& pieces) {
  return pieces.count() == 0 ? 0 : min(pieces.count(), host::most_per_round<Policy>(pieces[0].end));
}

// Calls `round(first, last)` for successive ranges of chunks, each as much as the threads' caches hold. Work that
// passes twice over a range then reads memory once.
template <host_policy Policy, class Round>
void in_rounds(const Policy& /*policy*/, const chunks& pieces, const Round& round) {
  for (std::int64_t first = 0, step = host::chunks_per_round<Policy>(pieces); first < pieces.count(); first += step) {
    round(first, min(first + step, pieces.count()));
  }
}

}  // namespace weft::detail::host
WEFT_DETAIL_END_HOST_DEVICE
