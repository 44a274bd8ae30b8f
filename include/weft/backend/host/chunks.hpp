// Cuts a length into chunks and runs them on a host policy.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <weft/core/concepts.hpp>
#include <weft/core/length.hpp>

namespace weft::detail::host {

struct chunk {
  std::int64_t index;
  std::int64_t begin;
  std::int64_t end;
};

// The cut depends on the length alone, never on the threads, so all host policies round their sums alike.
class chunks {
 public:
  chunks(std::int64_t n, std::int64_t shortest, std::int64_t most = 1024)
      : n_(n), chunk_length_(std::max(shortest, ceil_div(n, most))) {}

  [[nodiscard]] std::int64_t count() const { return ceil_div(n_, chunk_length_); }

  chunk operator[](std::int64_t index) const {
    return {index, index * chunk_length_, std::min(n_, (index + 1) * chunk_length_)};
  }

 private:
  std::int64_t n_;
  std::int64_t chunk_length_;
};

template <host_policy Policy, std::invocable<chunk> Body>
void run(const Policy& /*policy*/, const chunks& pieces, const Body& body) {
  Policy::scheduler::parallel_chunks(pieces.count(), [&](std::int64_t index) { body(pieces[index]); });
}

}  // namespace weft::detail::host
