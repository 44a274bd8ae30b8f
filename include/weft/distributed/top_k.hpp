// Distributed top-k. Each rank offers its own greatest, and every rank selects from all that are offered.
#pragma once

#include <cstdint>
#include <functional>
#include <weft/detail/distributed/collective.hpp>
#include <weft/sort/select.hpp>

namespace weft {
namespace detail {

struct index_in_whole {
  std::int64_t offset;
  WEFT_HOST_DEVICE std::int64_t operator()(std::int64_t index) const { return offset + index; }
};

struct index_of_offer {
  const std::int64_t* indices;
  WEFT_HOST_DEVICE std::int64_t operator()(std::int64_t offer) const { return indices[offer]; }
};

// Offers lie in the order of their indices wherever they tie, so ties still go to the lowest.
template <execution_policy Policy, class Local, class Compare, class OutKeys, class... OutIndices>
void distributed_top_k(collective<Policy> call, const distributed<Local>& keys, const Compare& compare,
                       OutKeys& out_keys, OutIndices&... out_indices) {
  using Key = typename Local::value_type;
  const Policy& local = call.policy();
  const std::int64_t k = detail::size_of(out_keys);
  shards offers;
  scratch_t<Key, Policy> my_keys;
  scratch_t<Key, Policy> all_keys;
  scratch_t<std::int64_t, Policy> my_indices;
  scratch_t<std::int64_t, Policy> all_indices;
  const auto select = [&](const auto& from, const auto& best, const auto& places) {
    weft::top_k(local, from, best, detail::range_over(places), compare);
  };
  call.exchange([&](messages& mail) {
    detail::check_top_k(checks(local, "top_k"), call.shard("keys", keys), {k}, out_keys, out_indices...);
    (detail::require_indices_fit<OutIndices>({"top_k", "out_indices"}, {keys.size()}), ...);
    if (k > keys.size()) reject({"top_k", "out_keys"}, "has ", k, " elements, but `keys` has only ", keys.size());
    call.require_same_everywhere(k);
    call.require_same_everywhere(sizeof...(OutIndices));
    offers = detail::shards_with(call.ranks(), [&](int rank) { return min(k, keys.shards().size(rank)); });
    my_keys = detail::scratch<Key>(local, offers.size(call.rank()));
    my_indices = detail::scratch<std::int64_t>(local, std::ssize(my_keys));
    all_keys = detail::scratch<Key>(local, offers.total());
    select(keys.local(), detail::range_over(my_keys), my_indices);
    mail.share(my_keys.data(), offers, all_keys.data());
  });
  if constexpr (sizeof...(OutIndices) > 0) {
    call.exchange([&](messages& mail) {
      detail::map(local, detail::transformed(index_in_whole{keys.offset()}, my_indices.data()), my_indices.data(),
                  {std::ssize(my_indices)});
      all_indices = detail::scratch<std::int64_t>(local, offers.total());
      mail.share(my_indices.data(), offers, all_indices.data());
    });
  }
  scratch_t<Key, Policy> best;
  scratch_t<std::int64_t, Policy> chosen;
  call.together([&] {
    best = detail::scratch<Key>(local, k);
    chosen = detail::scratch<std::int64_t>(local, k);
    select(detail::first_n<const Key*>(all_keys.data(), offers.total()), detail::range_over(best), chosen);
  });
  call.together([&] {
    const auto out = detail::check_top_k(checks(local, "top_k"), keys.local(), {k}, out_keys, out_indices...).out;
    detail::map(local, best.data(), out.keys, {k});
    if constexpr (sizeof...(OutIndices) > 0)
      detail::map(local, detail::transformed(index_of_offer{all_indices.data()}, chosen.data()), out.values, {k});
  });
}

}  // namespace detail

/// Every rank gets the greatest of all the keys, in a range of its own.
template <execution_policy Policy, detail::vector_shard Keys, output_range OutKeys,
          detail::comparator Compare = std::less<>>
void top_k(const distributed_policy<Policy>& all, const distributed<Keys>& keys, OutKeys&& out_keys,
           Compare compare = {}) {
  detail::distributed_top_k<Policy>({all, "top_k"}, keys, compare, out_keys);
}

/// The same, with their indices in the whole.
template <execution_policy Policy, detail::vector_shard Keys, output_range OutKeys, output_range OutIndices,
          detail::comparator Compare = std::less<>>
void top_k(const distributed_policy<Policy>& all, const distributed<Keys>& keys, OutKeys&& out_keys,
           OutIndices&& out_indices, Compare compare = {}) {
  detail::distributed_top_k<Policy>({all, "top_k"}, keys, compare, out_keys, out_indices);
}

}  // namespace weft
