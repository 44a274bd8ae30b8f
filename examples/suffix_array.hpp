// Builds a suffix array by prefix doubling (Manber and Myers).
#pragma once

#include <cstdint>
#include <functional>
#include <weft/scan.hpp>
#include <weft/sort/sort.hpp>
#include <weft/transform.hpp>
#include <weft/vector.hpp>
#include <weft/views.hpp>

using position = std::uint32_t;

// Orders a suffix by its first 2 * reach bytes, given ranks that order the first `reach`. Ranks start at 1, so a suffix
// that ends sooner comes first.
struct pair_of_ranks {
  const position* ranks;
  std::uint64_t n;
  std::uint64_t reach;

  WEFT_HOST_DEVICE std::uint64_t operator()(position suffix) const {
    return std::uint64_t{ranks[suffix]} << 32 | (suffix + reach < n ? ranks[suffix + reach] : 0);
  }
};

struct first_rank {
  WEFT_HOST_DEVICE position operator()(std::uint8_t byte) const { return byte + 1U; }
};

struct take_group_as_rank {
  const position* suffixes;
  const position* groups;
  position* ranks;

  WEFT_HOST_DEVICE void operator()(position i) const { ranks[suffixes[i]] = groups[i]; }
};

// `text` is in the policy's memory, and is not empty.
template <weft::execution_policy Policy, weft::input_range Text>
auto build_suffix_array(const Policy& policy, const Text& text) {
  const auto n = static_cast<position>(text.size());
  auto ranks = weft::make_vector<position>(policy, n, weft::no_init);
  auto suffixes = weft::make_vector<position>(policy, n, weft::no_init);
  auto keys = weft::make_vector<std::uint64_t>(policy, n, weft::no_init);
  auto groups = weft::make_vector<position>(policy, n, weft::no_init);
  weft::transform(policy, text, ranks, first_rank{});
  weft::copy(policy, weft::views::iota(n), suffixes);

  for (std::uint64_t reach = 1;; reach *= 2) {
    weft::transform(policy, suffixes, keys, pair_of_ranks{ranks.data(), n, reach});
    weft::sort_by_key(policy, keys, suffixes);

    // Number the groups of equal keys. When each suffix has its own, the order is final.
    weft::fill(policy, groups.begin(), groups.begin() + 1, 1U);
    weft::transform(policy, keys.begin() + 1, keys.end(), keys.begin(), groups.begin() + 1, std::not_equal_to<>{});
    weft::inclusive_scan(policy, groups, groups);
    if (groups.back() == n) return suffixes;
    weft::for_each(policy, weft::views::iota(n), take_group_as_rank{suffixes.data(), groups.data(), ranks.data()});
  }
}
