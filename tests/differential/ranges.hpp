// Random cases of the algorithms on ranges.
#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>
#include <weft/weft.hpp>

#include "differential/random_case.hpp"

namespace weft_test::differential {

template <class T>
struct is_below {
  T limit;
  WEFT_HOST_DEVICE bool operator()(T item) const { return item < limit; }
};

template <class T, class Policy>
struct range_cases {
  using Case = random_case<Policy>;
  using Items = std::vector<T>;

  static T wrapping_sum(T a, T b) { return static_cast<T>(a + b); }
  static T any_of(Case& c, const Items& items) { return items.empty() ? T() : items[c.below(std::ssize(items))]; }

  // The running sums of each segment, and the items as they are elsewhere.
  static Items scanned(Items items, const std::vector<std::int64_t>& offsets) {
    for (std::size_t s = 0; s + 1 < offsets.size(); ++s) {
      for (std::int64_t i = offsets[s] + 1; i < offsets[s + 1]; ++i) items[i] = wrapping_sum(items[i - 1], items[i]);
    }
    return items;
  }

  static Items totals(const Items& items, const std::vector<std::int64_t>& offsets) {
    Items sums;
    for (std::size_t s = 0; s + 1 < offsets.size(); ++s)
      sums.push_back(std::accumulate(items.begin() + offsets[s], items.begin() + offsets[s + 1], T(), wrapping_sum));
    return sums;
  }

  static void transform(Case& c) {
    const Items left = c.template digits<T>(c.length());
    const Items right = c.template digits<T>(std::ssize(left));
    Items expected(left.size());
    std::ranges::transform(left, right, expected.rbegin(), wrapping_sum);
    auto out = c.template poisoned<T>(left.size());
    weft::transform(c.policy(), c.upload(left), c.upload(right), out, std::plus<>{});
    weft::reverse(c.policy(), out);
    EXPECT_TRUE(same_bits(out.to_host(), expected));
  }

  static void reduce_and_scan(Case& c) {
    const Items items = c.template digits<T>(c.length());
    const std::vector<std::int64_t> whole{0, std::ssize(items)};
    auto in = c.upload(items);
    auto out = c.template poisoned<T>(items.size());
    EXPECT_EQ(weft::reduce(c.policy(), in),
              std::accumulate(items.begin(), items.end(), decltype(T{} + std::int64_t{}){}));
    weft::inclusive_scan(c.policy(), in, out);
    EXPECT_TRUE(same_bits(out.to_host(), scanned(items, whole)));
    Items expected(items.size());
    std::exclusive_scan(items.begin(), items.end(), expected.begin(), T{5}, wrapping_sum);
    weft::exclusive_scan(c.policy(), in, in, T{5});
    EXPECT_TRUE(same_bits(in.to_host(), expected));
  }

  static void select(Case& c) {
    Items items = c.template keys<T>(c.length());
    const is_below<T> keep{any_of(c, items)};
    auto in = c.upload(items);
    auto out = c.template poisoned<T>(items.size());
    const auto others = std::ranges::stable_partition(items, keep).begin();
    EXPECT_TRUE(same_bits(front_of(out, weft::copy_if(c.policy(), in, out, keep)), Items(items.begin(), others)));
    EXPECT_EQ(weft::stable_partition(c.policy(), in, keep), others - items.begin());
    EXPECT_TRUE(same_bits(in.to_host(), items));
  }

  static void by_key(Case& c) {
    const std::int64_t n = c.length();
    const Items items = c.template digits<T>(n);
    std::vector<std::int64_t> borders = c.offsets(n);
    borders.insert(borders.begin(), 0);
    borders.push_back(n);
    borders.erase(std::ranges::unique(borders).begin(), borders.end());
    std::vector<int> keys;
    std::vector<int> firsts;
    for (std::size_t run = 1; run < borders.size(); ++run) {
      firsts.push_back(static_cast<int>(run % 3));
      keys.resize(borders[run], firsts.back());
    }
    auto out_keys = c.template poisoned<int>(n);
    auto out = c.template poisoned<T>(n);
    const std::int64_t runs = weft::reduce_by_key(c.policy(), c.upload(keys), c.upload(items), out_keys, out);
    EXPECT_TRUE(same_bits(front_of(out_keys, runs), firsts));
    EXPECT_TRUE(same_bits(front_of(out, runs), totals(items, borders)));
    weft::inclusive_scan_by_key(c.policy(), c.upload(keys), c.upload(items), out);
    EXPECT_TRUE(same_bits(out.to_host(), scanned(items, borders)));
  }

  static void search(Case& c) {
    const Items items = c.template keys<T>(c.length());
    const T wanted = any_of(c, items);
    const auto in = c.upload(items);
    EXPECT_EQ(weft::find(c.policy(), in, wanted), std::ranges::find(items, wanted) - items.begin());
    EXPECT_EQ(weft::count(c.policy(), in, wanted), std::ranges::count(items, wanted));
    EXPECT_EQ(weft::max_element(c.policy(), in), std::ranges::max_element(items) - items.begin());
    EXPECT_EQ(weft::is_sorted_until(c.policy(), in), std::ranges::is_sorted_until(items) - items.begin());
  }

  static void sort(Case& c) {
    const Items keys = c.template keys<T>(c.length());
    auto sorted = c.upload(keys);
    weft::sort(c.policy(), sorted);
    EXPECT_TRUE(same_bits(sorted.to_host(), stably_sorted(keys, std::less<>{})));
  }

  template <class Compare>
  static void sort_by_key(Case& c) {
    const Items keys = c.template keys<T>(c.length());
    const auto order = stable_order(keys, Compare{});
    auto sorted = c.upload(keys);
    auto values = c.upload(positions(keys.size()));
    weft::sort_by_key(c.policy(), sorted, values, Compare{});
    EXPECT_TRUE(same_bits(sorted.to_host(), gather(keys, order)));
    EXPECT_TRUE(same_bits(values.to_host(), order));
  }

  static void merge(Case& c) {
    const Items left = stably_sorted(c.template keys<T>(c.length()), std::less<>{});
    const Items right = stably_sorted(c.template keys<T>(c.length()), std::less<>{});
    Items expected(left.size() + right.size());
    auto out = c.template poisoned<T>(expected.size());
    std::ranges::merge(left, right, expected.begin());
    weft::merge(c.policy(), c.upload(left), c.upload(right), out);
    EXPECT_TRUE(same_bits(out.to_host(), expected));
    expected.erase(std::ranges::set_union(left, right, expected.begin()).out, expected.end());
    EXPECT_TRUE(same_bits(front_of(out, weft::set_union(c.policy(), c.upload(left), c.upload(right), out)), expected));
  }

  static void top_k(Case& c) {
    const Items keys = c.template keys<T>(c.length());
    auto order = stable_order(keys, std::greater<>{});
    order.resize(std::min(c.length(13), std::ssize(keys)));
    auto best = c.template poisoned<T>(order.size());
    auto indices = c.template poisoned<std::uint32_t>(order.size());
    weft::top_k(c.policy(), c.upload(keys), best, indices);
    EXPECT_TRUE(same_bits(best.to_host(), gather(keys, order)));
    EXPECT_TRUE(same_bits(indices.to_host(), order));
  }

  static void segmented_sums(Case& c) {
    const Items items = c.template digits<T>(c.length());
    const auto offsets = c.offsets(std::ssize(items));
    auto in = c.upload(items);
    auto out = c.template poisoned<T>(offsets.size() - 1);
    weft::segmented_reduce(c.policy(), in, c.upload(offsets), out);
    EXPECT_TRUE(same_bits(out.to_host(), totals(items, offsets)));
    weft::segmented_inclusive_scan(c.policy(), in, c.upload(offsets), in);
    EXPECT_TRUE(same_bits(in.to_host(), scanned(items, offsets)));
  }

  static void segmented_sort(Case& c) {
    const Items keys = c.template keys<T>(c.length());
    const auto offsets = c.offsets(std::ssize(keys));
    auto sorted = c.upload(keys);
    weft::segmented_sort(c.policy(), sorted, c.upload(offsets));
    EXPECT_TRUE(same_bits(sorted.to_host(), gather(keys, stable_order(keys, std::less<>{}, offsets))));
  }

  static void histogram(Case& c) {
    const auto bins = static_cast<int>(1 + c.length(15));
    Items items;
    for (const std::uint16_t key : c.template keys<std::uint16_t>(c.length()))
      items.push_back(static_cast<T>(key % (bins + 2) - 1));
    std::vector<int> expected(bins);
    for (const T item : items) {
      if (const auto bin = static_cast<int>(item); bin >= 0 && bin < bins) ++expected[bin];
    }
    auto counts = c.template poisoned<int>(bins);
    weft::histogram(c.policy(), c.upload(items), counts, 0, bins);
    EXPECT_TRUE(same_bits(counts.to_host(), expected));
  }
};

template <class T, class Policy>
void add_range_algorithms(const std::string& type, std::vector<algorithm<Policy>>& all) {
  using cases = range_cases<T, Policy>;
  all.insert(all.end(), {{"transform of " + type, cases::transform},
                         {"reduce and scan of " + type, cases::reduce_and_scan},
                         {"selection of " + type, cases::select},
                         {"runs of " + type, cases::by_key},
                         {"search of " + type, cases::search},
                         {"sort of " + type, cases::sort},
                         {"sort_by_key of " + type, cases::template sort_by_key<std::greater<>>},
                         {"merge of " + type, cases::merge},
                         {"top_k of " + type, cases::top_k},
                         {"segmented sums of " + type, cases::segmented_sums},
                         {"segmented_sort of " + type, cases::segmented_sort},
                         {"histogram of " + type, cases::histogram}});
  if constexpr (std::is_same_v<T, std::uint32_t>)
    all.push_back({"sort by a comparator", cases::template sort_by_key<by_remainder>});
}

}  // namespace weft_test::differential
