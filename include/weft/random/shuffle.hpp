// Random permutations.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <weft/detail/backend/map.hpp>
#include <weft/detail/core/bit_counts.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/transform/map.hpp>
#include <weft/random/philox.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

// A random permutation of the integers below `n`. A Feistel network permutes those below a power of two, and is applied
// again until its result is below `n` (Black and Rogaway's cycle walking).
class permutation {
 public:
  permutation(seed source, length n) : n_(n) {
    for (int round = 0; round < rounds; ++round) keys_[round] = static_cast<std::uint32_t>(philox(source, round).first);
  }

  WEFT_HOST_DEVICE std::int64_t operator()(std::int64_t index) const {
    constexpr int min_bits = 8;  // smaller halves would need many more rounds
    const std::int64_t n = n_.read();
    const int bits = max(highest_set_bit(max<std::int64_t>(n - 1, 1)) + 1, min_bits);
    const int low_bits = bits / 2;
    const std::uint32_t low_mask = ~std::uint32_t{0} >> (32 - low_bits);
    const std::uint32_t high_mask = ~std::uint32_t{0} >> (32 - (bits - low_bits));
    auto low = static_cast<std::uint32_t>(index) & low_mask;
    auto high = static_cast<std::uint32_t>(index >> low_bits);
    do {
      // The rounds add, because with XOR the network would give only even permutations.
      for (int round = 0; round < rounds; round += 2) {
        low = (low + mixed(high ^ keys_[round])) & low_mask;
        high = (high + mixed(low ^ keys_[round + 1])) & high_mask;
      }
      index = std::int64_t{high} << low_bits | low;
    } while (index >= n);
    return index;
  }

 private:
  static constexpr int rounds = 12;

  // The round function, which is the finaliser of Appleby's MurmurHash3.
  WEFT_HOST_DEVICE static std::uint32_t mixed(std::uint32_t word) {
    word = (word ^ word >> 16) * 0x85ebca6b;
    word = (word ^ word >> 13) * 0xc2b2ae35;
    return word ^ word >> 16;
  }

  length n_;
  std::uint32_t keys_[rounds] = {};
};

// A seed, or an engine of the standard library or of Thrust.
template <class Source>
concept randomness = std::convertible_to<Source, seed> || std::unsigned_integral<std::invoke_result_t<Source&>>;

// Returns the seed, or draws one from an engine. Each word takes three draws, since a draw may have only 24 bits.
template <randomness Source>
seed seed_from(Source& source) {
  if constexpr (std::convertible_to<Source, seed>) {
    return source;
  } else {
    std::uint64_t words[2] = {};
    for (int draw = 0; draw < 6; ++draw) words[draw / 3] = words[draw / 3] * 0x1000001 + source();
    return {words[0], words[1]};
  }
}

template <class In, class Out, bool Moves>
struct permute {
  using accessor_result = void;
  In in;
  Out out;
  permutation order;

  WEFT_HOST_DEVICE void operator()(auto accessor, std::int64_t i) const {
    if constexpr (Moves) {
      accessor.write(out, i, accessor.take(in, order(i)));
    } else {
      accessor.write(out, i, accessor.read(in, order(i)));
    }
  }
};

}  // namespace detail

/// Copies `in` to `out` in a random order, which is the same on every policy. `source` is a `weft::seed`, or a random
/// engine, which it advances. `out` must be at least as long as `in`, and must not overlap it.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory.
template <execution_policy Policy, input_range In, output_range Out, detail::randomness Source>
void shuffle_copy(const Policy& policy, const In& in, Out&& out, Source&& source) {
  const detail::checks check(policy, "shuffle_copy");
  const auto from = check.input("in", in);
  const auto to = check.output("out", out, from.n);
  to.require_disjoint_from(from);
  const detail::permutation order(detail::seed_from(source), from.n);
  detail::for_each_index(policy, from.n,
                         detail::permute<decltype(from.view), decltype(to.view), false>{from.view, to.view, order});
}

/// Puts the items of `range` in a random order, which is the same on every policy. `source` is a `weft::seed`, or a
/// random engine, which it advances. Needs scratch of the range's size.
/// Does not wait for the GPU. Throws std::invalid_argument for unreachable memory, and std::bad_alloc for scratch.
template <execution_policy Policy, output_range Range, detail::randomness Source>
void shuffle(const Policy& policy, Range&& range, Source&& source) {
  const detail::checks check(policy, "shuffle");
  const auto items = check.output("range", range);
  using View = decltype(items.view);
  using T = detail::value_t<View>;
  const auto spare = detail::spare_for<T>(policy, items.view, items.n);
  const detail::permutation order(detail::seed_from(source), items.n);
  detail::for_each_index(policy, items.n, detail::permute<View, T*, true>{items.view, spare.data(), order});
  if constexpr (detail::bytewise_copyable<T> || !detail::host_policy<Policy>) {
    detail::map(policy, spare.data(), items.view, items.n);
  } else {
    detail::map(policy, std::move_iterator(spare.data()), items.view, items.n);
  }
}

// Iterator overloads, with Thrust's argument order and return values.

/// Copies [first, last) to `out` in a random order, which is the same on every policy. `source` is a `weft::seed`, or a
/// random engine, which it advances. The output must not overlap the input.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first`, forbidden overlap or unreachable
/// memory.
template <execution_policy Policy, detail::random_access In, detail::random_access Out, detail::randomness Source>
void shuffle_copy(const Policy& policy, In first, const In& last, Out out, Source&& source) {
  const auto in = detail::between("shuffle_copy", first, last);
  weft::shuffle_copy(policy, in, in.with_begin(out), source);
}

/// Puts the items of [first, last) in a random order, which is the same on every policy. `source` is a `weft::seed`, or
/// a random engine, which it advances. Needs scratch of the range's size.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first` or unreachable memory, and
/// std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access Iterator, detail::randomness Source>
void shuffle(const Policy& policy, Iterator first, const Iterator& last, Source&& source) {
  weft::shuffle(policy, detail::between("shuffle", first, last), source);
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
