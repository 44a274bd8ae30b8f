// The distributed sort: a sample sort by regular sampling (Shi and Schaeffer). Each rank sorts a copy of its shard,
// sends each rank the keys between that rank's splitters, and sorts what it receives. Keys that equal a splitter are
// divided by count, so neither duplicates nor skew can overfill a bucket. A last exchange corrects the small imbalance
// that sampling leaves, so that every shard keeps its size.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <vector>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/distributed/collective.hpp>
#include <weft/search/binary.hpp>
#include <weft/sort/sort.hpp>

namespace weft {
namespace detail {

// Returns how each rank splits its sorted shard into buckets, so that the buckets come as near to the shards' sizes as
// the splitters allow. For each rank, `bounds` has the lower bounds of the splitters, and then their upper bounds.
inline std::vector<shards> buckets_of_each_rank(const shards& key_shards, const host_vector<std::int64_t>& bounds) {
  const int ranks = key_shards.ranks();
  const int splitters = ranks - 1;
  std::vector<std::vector<std::int64_t>> sizes(ranks);
  std::vector<std::int64_t> assigned(ranks);
  for (int s = 0; s < splitters; ++s) {
    const auto ties_on = [&](int rank) {
      return extent{bounds[2 * rank * splitters + s], bounds[(2 * rank + 1) * splitters + s]};
    };
    std::int64_t missing = key_shards.offset(s + 1);
    for (int rank = 0; rank < ranks; ++rank) missing -= ties_on(rank).begin;
    for (int rank = 0; rank < ranks; ++rank) {
      const auto ties = clamp<std::int64_t>(missing, 0, ties_on(rank).size());
      missing -= ties;
      // Only a comparator that is not a strict weak order could make this size negative.
      assigned[rank] += sizes[rank].emplace_back(max<std::int64_t>(ties_on(rank).begin + ties - assigned[rank], 0));
    }
  }
  std::vector<shards> buckets;
  for (int rank = 0; rank < ranks; ++rank) {
    sizes[rank].push_back(key_shards.size(rank) - assigned[rank]);
    buckets.emplace_back(sizes[rank]);
  }
  return buckets;
}

// `Value` is `none` for keys alone.
template <bool Stable, execution_policy Policy, class Key, class Value, class Order>
class sample_sorter {
  static constexpr bool has_values = !std::same_as<Value, none>;

 public:
  sample_sorter(collective<Policy>& call, const shards& key_shards, const Order& order)
      : call_(call),
        local_(call.policy()),
        shards_(key_shards),
        order_(order),
        sample_stride_(max<std::int64_t>(key_shards.total() / samples_per_splitter / call.ranks() / call.ranks(), 1)) {}

  // Only the last exchange writes the input, so it is unchanged if any rank fails before that.
  void sort(Key* keys, Value* values) {
    const std::int64_t n = shards_.size(call_.rank());
    if (call_.ranks() == 1 || shards_.total() == 0) return call_.step([&] { sort_locally(keys, values, n); });

    items sorted;
    items samples;
    call_.exchange([&](exchange_plan& plan) {
      sorted = allocate(n);
      detail::copy_bytes(local_, sorted.keys.data(), keys, n * sizeof(Key));
      detail::copy_bytes(local_, sorted.values.data(), values, sorted.values.size() * sizeof(Value));
      sort_locally(sorted);
      samples = share_samples(sorted, plan);
    });
    const auto bounds = call_.all_gather_ranges([&] { return bounds_of_splitters(sorted, samples); });

    shards outgoing;
    shards incoming;
    shards buckets;
    items bucket;
    call_.exchange([&](exchange_plan& plan) {
      const std::vector<shards> all = detail::buckets_of_each_rank(shards_, bounds);
      outgoing = all[call_.rank()];
      incoming = detail::shards_with(call_.ranks(), [&](int rank) { return all[rank].size(call_.rank()); });
      buckets = detail::shards_with(call_.ranks(), [&](int owner) {
        std::int64_t size = 0;
        for (const shards& sharding : all) size += sharding.size(owner);
        return size;
      });
      bucket = allocate(incoming.total());
      plan.all_to_all(sorted.keys.data(), outgoing, bucket.keys.data(), incoming);
    });
    exchange_values(
        [&](exchange_plan& plan) { plan.all_to_all(sorted.values.data(), outgoing, bucket.values.data(), incoming); });

    call_.exchange([&](exchange_plan& plan) {
      sorted = {};
      sort_locally(bucket);
      plan.redistribute(bucket.keys.data(), buckets, keys, shards_);
    });
    exchange_values([&](exchange_plan& plan) { plan.redistribute(bucket.values.data(), buckets, values, shards_); });
    call_.step([] {});
  }

 private:
  // With this oversampling, a splitter misses its ideal position by at most a sixteenth of the mean shard.
  static constexpr std::int64_t samples_per_splitter = 16;

  struct items {
    scratch_t<Key, Policy> keys;
    scratch_t<Value, Policy> values;
  };

  [[nodiscard]] items allocate(std::int64_t n) const {
    return {detail::scratch<Key>(local_, n), detail::scratch<Value>(local_, has_values ? n : 0)};
  }

  void exchange_values(const auto& prepare) {
    if (has_values) call_.exchange(prepare);
  }

  void sort_locally(const items& some) const {
    sort_locally(some.keys.data(), some.values.data(), std::ssize(some.keys));
  }

  void sort_locally(Key* keys, [[maybe_unused]] Value* values, std::int64_t n) const {
    if constexpr (has_values) {
      detail::sort_columns<Stable>(call_, checked_columns<columns<Key*, Value*>>{{keys, values}, {n}}, order_);
    } else {
      detail::sort_columns<Stable>(call_, checked_columns<columns<Key*>>{{keys}, {n}}, order_);
    }
  }

  // Plans an all-gather of the samples. They get dummy values, so that only one sort has to be compiled.
  items share_samples(const items& sorted, exchange_plan& plan) {
    const shards sharding =
        detail::shards_with(call_.ranks(), [&](int rank) { return shards_.size(rank) / sample_stride_; });
    my_samples_ = detail::scratch<Key>(local_, sharding.size(call_.rank()));
    if (my_samples_.size() > 0) {
      detail::map(local_, stride_view<Key*>{sorted.keys.data() + sample_stride_ - 1, sample_stride_},
                  my_samples_.data(), {std::ssize(my_samples_)});
    }
    items samples = allocate(sharding.total());
    samples.values.memory().fill(samples.values.data(), samples.values.size(), zero_bytes<Value>());
    plan.all_gather(my_samples_.data(), sharding, samples.keys.data());
    return samples;
  }

  [[nodiscard]] host_vector<std::int64_t> bounds_of_splitters(const items& sorted, const items& samples) const {
    sort_locally(samples);
    const int count = call_.ranks() - 1;
    const auto splitters = detail::scratch<Key>(local_, count);
    for (int s = 0; s < count; ++s) {
      const std::int64_t nth = min(shards_.offset(s + 1) / sample_stride_, std::ssize(samples.keys) - 1);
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
      auto digits = detail::key_order_for<Key, true>(call_.call(), order_);
      return by_ordered_bits<decltype(digits)>{digits};
    } else {
      return order_;
    }
  }

  collective<Policy>& call_;
  const Policy& local_;
  const shards& shards_;
  Order order_;
  std::int64_t sample_stride_;
  scratch_t<Key, Policy> my_samples_;
};

template <bool Stable, execution_policy Policy, class Keys, class Order>
void distributed_sort(collective<Policy> call, distributed<Keys>& keys, const Order& order) {
  call.step([&] { call.output("keys", call.shard("keys", keys)); });
  sample_sorter<Stable, Policy, typename Keys::value_type, none, Order>(call, keys.shards(), order)
      .sort(keys.local().data(), nullptr);
}

}  // namespace detail

/// Sorts the keys of all ranks by `order`, a comparator or `weft::bits`. Each rank keeps as many keys as it had, and
/// they follow those of the rank before. Needs scratch of about 2.4 shards; without it, the keys stay as they were.
/// Every rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for mismatched shards or
/// ranks that disagree, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::vector_shard Keys, detail::operation Order = std::less<>>
void sort(const distributed_policy<Policy>& all, distributed<Keys>& keys, Order order = {}) {
  detail::distributed_sort<false, Policy>({all, "sort"}, keys, order);
}

/// Sorts the keys of all ranks by `order`, a comparator or `weft::bits`, and keeps the order of ties. Each rank keeps
/// as many keys as it had, and they follow those of the rank before. Needs scratch of about 2.4 shards; without it, the
/// keys stay as they were.
/// Every rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for mismatched shards or
/// ranks that disagree, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::vector_shard Keys, detail::operation Order = std::less<>>
void stable_sort(const distributed_policy<Policy>& all, distributed<Keys>& keys, Order order = {}) {
  detail::distributed_sort<true, Policy>({all, "stable_sort"}, keys, order);
}

/// Sorts the keys of all ranks stably by `order`, and moves `values`, which must be another container with the same
/// shards, with them. Each rank keeps as many keys as it had, and they follow those of the rank before. Needs scratch
/// of about 2.4 shards; without it, the input stays as it was.
/// Every rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for forbidden overlap,
/// mismatched shards or ranks that disagree, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::vector_shard Keys, detail::vector_shard Values,
          detail::operation Order = std::less<>>
void sort_by_key(const distributed_policy<Policy>& all, distributed<Keys>& keys, distributed<Values>& values,
                 Order order = {}) {
  detail::collective call(all, "sort_by_key");
  call.step([&] {
    Keys& mine = call.shard("keys", keys);
    detail::columns_of(call, mine, call.shard("values", values, "keys", keys.shards()));
  });
  detail::sample_sorter<true, Policy, typename Keys::value_type, typename Values::value_type, Order>(
      call, keys.shards(), order)
      .sort(keys.local().data(), values.local().data());
}

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
