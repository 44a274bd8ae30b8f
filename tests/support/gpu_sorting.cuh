// Checks the GPU's radix sorts on inputs too long to sort again on the host.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>
#include <weft/sort.hpp>

#include "support/fixture.hpp"
#include "support/sorting.hpp"

namespace weft_test {

// The first position at which pairs are not a stable sort of `keys`, or -1. Rising pairs of key and origin make the
// origins distinct, so they are a permutation.
template <class Key>
std::int64_t first_mistake(const std::vector<Key>& keys, const std::vector<Key>& sorted,
                           const std::vector<std::uint32_t>& origins) {
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const bool rises = i == 0 || std::pair(sorted[i - 1], origins[i - 1]) < std::pair(sorted[i], origins[i]);
    if (!rises || origins[i] >= keys.size() || keys[origins[i]] != sorted[i]) return static_cast<std::int64_t>(i);
  }
  return -1;
}

class gpu_sort_test : public policy_test<weft::gpu_policy> {
 protected:
  using tuning = weft::detail::device::tuning_for<weft::gpu_policy>;

  // Sorts with values and without, from arrays that are aligned differently.
  template <class Key>
  void check(const std::vector<Key>& keys) const {
    auto items = upload(keys);
    auto origins = upload(positions(keys.size()), 3);
    weft::sort_by_key(policy(), items, origins);
    const auto sorted = items.to_host();
    EXPECT_EQ(first_mistake(keys, sorted, origins.to_host()), -1) << "n = " << keys.size();
    items = upload(keys, 1);
    weft::sort(policy(), items);
    EXPECT_TRUE(same_bits(items.to_host(), sorted)) << "n = " << keys.size();
  }

  // A segment always gets one leaf or the MSD sort, where a whole input of its length might get another method.
  // The empty segments after it are too many for the rank sort.
  template <class Key>
  void check_as_segment(const std::vector<Key>& keys) const {
    std::vector<std::int64_t> ends(tuning::rank_sort::max_segments + 2, std::ssize(keys));
    ends.front() = 0;
    const auto offsets = upload(ends);
    auto items = upload(keys);
    auto origins = upload(positions(keys.size()), 3);
    weft::segmented_sort_by_key(policy(), items, origins, offsets);
    const auto sorted = items.to_host();
    EXPECT_EQ(first_mistake(keys, sorted, origins.to_host()), -1) << "n = " << keys.size();
    items = upload(keys, 1);
    weft::segmented_sort(policy(), items, offsets);
    EXPECT_TRUE(same_bits(items.to_host(), sorted)) << "n = " << keys.size();
  }

  // Sorts the first `count` keys, where only the GPU knows that count.
  template <class Key>
  void check_first(const std::vector<Key>& keys, std::int64_t count) const {
    auto items = upload(keys);
    auto origins = upload(positions(keys.size()));
    const auto length = weft::make_scalar(policy(), count);
    weft::sort_by_key(policy(), weft::first(items, length), weft::first(origins, length));
    const auto order = stable_order(keys, std::less<>{}, {0, count});
    EXPECT_TRUE(same_bits(origins.to_host(), order)) << count;
    EXPECT_TRUE(same_bits(items.to_host(), gather(keys, order))) << count;
  }
};

}  // namespace weft_test
