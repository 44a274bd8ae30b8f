// The distributed sort, by regular sampling (Shi and Schaeffer). Each rank sorts a copy of its shard, sends each rank
// the keys between that rank's splitters, and sorts what it gets. Keys that tie with a splitter are dealt out by count,
// so neither duplicates nor skew can swell a bucket. A last exchange evens out the little that sampling is off.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <functional>
#include <vector>
#include <weft/detail/distributed/collective.hpp>
#include <weft/search/binary.hpp>
#include <weft/sort/sort.hpp>

namespace weft {
namespace detail {

// Where each rank cuts its sorted shard, so that the buckets come as near to the shards' sizes as the splitters allow.
// For each rank, `bounds` has the lower bounds of the splitters, and then their upper bounds.
inline std::vector<shards> buckets_of_each_rank(const shards& home, const host_vector<std::int64_t>& bounds) {
  const int ranks = home.ranks();
  const int splitters = ranks - 1;
  std::vector<std::vector<std::int64_t>> sizes(ranks);
  std::vector<std::int64_t> dealt(ranks);
  for (int s = 0; s < splitters; ++s) {
    const auto ties_on = [&](int rank) {
      return extent{bounds[2 * rank * splitters + s], bounds[(2 * rank + 1) * splitters + s]};
    };
    std::int64_t lacking = home.offset(s + 1);
    for (int rank = 0; rank < ranks; ++rank) lacking -= ties_on(rank).begin;
    for (int rank = 0; rank < ranks; ++rank) {
      const auto ties = clamp<std::int64_t>(lacking, 0, ties_on(rank).size());
      lacking -= ties;
      // Only a comparator that is no order could make this negative.
      dealt[rank] += sizes[rank].emplace_back(max<std::int64_t>(ties_on(rank).begin + ties - dealt[rank], 0));
    }
  }
  std::vector<shards> buckets;
  for (int rank = 0; rank < ranks; ++rank) {
    sizes[rank].push_back(home.size(rank) - dealt[rank]);
    buckets.emplace_back(sizes[rank]);
  }
  return buckets;
}

// `Value` is `none` for keys alone.
template <bool Stable, execution_policy Policy, class Key, class Value, class Order>
class sample_sorter {
  static constexpr bool has_values = !std::same_as<Value, none>;

 public:
  sample_sorter(collective<Policy>& call, const shards& home, const Order& order)
      : call_(call),
        local_(call.policy()),
        home_(home),
        order_(order),
        spacing_(max<std::int64_t>(home.total() / samples_per_border / call.ranks() / call.ranks(), 1)) {}

  // The input is written only by the last exchange, so it is still whole if any rank fails before.
  void sort(Key* keys, Value* values) {
    const std::int64_t n = home_.size(call_.rank());
    if (call_.ranks() == 1 || home_.total() == 0) return call_.together([&] { sort_here(keys, values, n); });

    items sorted;
    items samples;
    call_.exchange([&](messages& mail) {
      sorted = room_for(n);
      detail::copy_bytes(local_, sorted.keys.data(), keys, n * sizeof(Key));
      detail::copy_bytes(local_, sorted.values.data(), values, sorted.values.size() * sizeof(Value));
      sort_here(sorted);
      samples = share_samples(sorted, mail);
    });
    const auto bounds = call_.gather_ranges([&] { return bounds_of_splitters(sorted, samples); });

    shards outgoing;
    shards incoming;
    shards buckets;
    items bucket;
    call_.exchange([&](messages& mail) {
      const std::vector<shards> all = detail::buckets_of_each_rank(home_, bounds);
      outgoing = all[call_.rank()];
      incoming = detail::shards_with(call_.ranks(), [&](int rank) { return all[rank].size(call_.rank()); });
      buckets = detail::shards_with(call_.ranks(), [&](int owner) {
        std::int64_t size = 0;
        for (const shards& cut : all) size += cut.size(owner);
        return size;
      });
      bucket = room_for(incoming.total());
      mail.trade(sorted.keys.data(), outgoing, bucket.keys.data(), incoming);
    });
    exchange_values(
        [&](messages& mail) { mail.trade(sorted.values.data(), outgoing, bucket.values.data(), incoming); });

    call_.exchange([&](messages& mail) {
      sorted = {};
      sort_here(bucket);
      mail.recut(bucket.keys.data(), buckets, keys, home_);
    });
    exchange_values([&](messages& mail) { mail.recut(bucket.values.data(), buckets, values, home_); });
    call_.together([] {});
  }

 private:
  // A splitter is then off by a sixteenth of the mean shard at most.
  static constexpr std::int64_t samples_per_border = 16;

  struct items {
    scratch_t<Key, Policy> keys;
    scratch_t<Value, Policy> values;
  };

  [[nodiscard]] items room_for(std::int64_t n) const {
    return {detail::scratch<Key>(local_, n), detail::scratch<Value>(local_, has_values ? n : 0)};
  }

  void exchange_values(const auto& prepare) {
    if (has_values) call_.exchange(prepare);
  }

  void sort_here(const items& some) const { sort_here(some.keys.data(), some.values.data(), std::ssize(some.keys)); }

  void sort_here(Key* keys, [[maybe_unused]] Value* values, std::int64_t n) const {
    if constexpr (has_values) {
      detail::sort_columns<Stable>(call_, checked_columns<columns<Key*, Value*>>{{keys, values}, {n}}, order_);
    } else {
      detail::sort_columns<Stable>(call_, checked_columns<columns<Key*>>{{keys}, {n}}, order_);
    }
  }

  // The samples get values too, so that one sort is compiled and not two.
  items share_samples(const items& sorted, messages& mail) {
    const shards cut = detail::shards_with(call_.ranks(), [&](int rank) { return home_.size(rank) / spacing_; });
    my_samples_ = detail::scratch<Key>(local_, cut.size(call_.rank()));
    if (my_samples_.size() > 0) {
      detail::map(local_, stride_view<Key*>{sorted.keys.data() + spacing_ - 1, spacing_}, my_samples_.data(),
                  {std::ssize(my_samples_)});
    }
    items samples = room_for(cut.total());
    samples.values.memory().fill(samples.values.data(), samples.values.size(), zero_bytes<Value>());
    mail.share(my_samples_.data(), cut, samples.keys.data());
    return samples;
  }

  [[nodiscard]] host_vector<std::int64_t> bounds_of_splitters(const items& sorted, const items& samples) const {
    sort_here(samples);
    const int count = call_.ranks() - 1;
    const auto splitters = detail::scratch<Key>(local_, count);
    for (int s = 0; s < count; ++s) {
      const std::int64_t nth = min(home_.offset(s + 1) / spacing_, std::ssize(samples.keys) - 1);
      detail::copy_bytes(local_, splitters.data() + s, samples.keys.data() + nth, sizeof(Key));
    }
    auto bounds = weft::make_vector<std::int64_t>(local_, 2 * count, no_init);
    const auto keys = detail::range_over(sorted.keys);
    weft::lower_bound(local_, keys, detail::range_over(splitters), detail::first_n(bounds.data(), count), comparator());
    weft::upper_bound(local_, keys, detail::range_over(splitters), detail::first_n(bounds.data() + count, count),
                      comparator());
    return bounds;
  }

  [[nodiscard]] auto comparator() const {
    if constexpr (std::same_as<Order, bits>) {
      auto digits = detail::key_order_for<Key, true, columns<Key*, none>>(call_.call(), order_);
      return by_ordinal<decltype(digits)>{digits};
    } else {
      return order_;
    }
  }

  collective<Policy>& call_;
  const Policy& local_;
  const shards& home_;
  Order order_;
  std::int64_t spacing_;  // of the samples
  scratch_t<Key, Policy> my_samples_;
};

template <bool Stable, execution_policy Policy, class Keys, class Order>
void distributed_sort(collective<Policy> call, distributed<Keys>& keys, const Order& order) {
  call.together([&] { call.output("keys", call.shard("keys", keys)); });
  sample_sorter<Stable, Policy, typename Keys::value_type, none, Order>(call, keys.shards(), order)
      .sort(keys.local().data(), nullptr);
}

}  // namespace detail

// Each rank keeps as many keys as it had, and they follow those of the rank before.

template <execution_policy Policy, detail::vector_shard Keys, detail::operation Order = std::less<>>
void sort(const distributed_policy<Policy>& all, distributed<Keys>& keys, Order order = {}) {
  detail::distributed_sort<false, Policy>({all, "sort"}, keys, order);
}

template <execution_policy Policy, detail::vector_shard Keys, detail::operation Order = std::less<>>
void stable_sort(const distributed_policy<Policy>& all, distributed<Keys>& keys, Order order = {}) {
  detail::distributed_sort<true, Policy>({all, "stable_sort"}, keys, order);
}

/// It is stable. `keys` and `values` must have the same shards.
template <execution_policy Policy, detail::vector_shard Keys, detail::vector_shard Values,
          detail::operation Order = std::less<>>
void sort_by_key(const distributed_policy<Policy>& all, distributed<Keys>& keys, distributed<Values>& values,
                 Order order = {}) {
  detail::collective call(all, "sort_by_key");
  call.together([&] {
    Keys& mine = call.shard("keys", keys);
    detail::columns_of(call, mine, call.shard("values", values, "keys", keys.shards()));
  });
  detail::sample_sorter<true, Policy, typename Keys::value_type, typename Values::value_type, Order>(
      call, keys.shards(), order)
      .sort(keys.local().data(), values.local().data());
}

}  // namespace weft
