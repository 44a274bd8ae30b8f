// Distributed top-k. The ranks all-gather their local top k as candidates, and each rank selects from all of those.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/distributed/collective.hpp>
#include <weft/sort/select.hpp>

namespace weft {
namespace detail {

struct global_index {
  std::int64_t offset;
  WEFT_HOST_DEVICE std::int64_t operator()(std::int64_t index) const { return offset + index; }
};

struct index_of_candidate {
  const std::int64_t* indices;
  WEFT_HOST_DEVICE std::int64_t operator()(std::int64_t position) const { return indices[position]; }
};

// Candidates that tie are in the order of their global indices, so a tie still goes to the lowest index.
template <execution_policy Policy, class Local, class Compare, class OutKeys, class... OutIndices>
void distributed_top_k(collective<Policy> call, const distributed<Local>& keys, const Compare& compare,
                       OutKeys& out_keys, OutIndices&... out_indices) {
  using Key = typename Local::value_type;
  const Policy& local = call.policy();
  const std::int64_t k = detail::size_of(out_keys);
  shards candidates;
  scratch_t<Key, Policy> my_keys;
  scratch_t<Key, Policy> all_keys;
  scratch_t<std::int64_t, Policy> my_indices;
  scratch_t<std::int64_t, Policy> all_indices;
  const auto select = [&](const auto& from, const auto& best, const auto& indices) {
    weft::top_k(local, from, best, detail::range_over(indices), compare);
  };
  call.exchange([&](exchange_plan& plan) {
    detail::check_top_k(checks(local, "top_k"), call.shard("keys", keys), {k}, out_keys, out_indices...);
    (detail::require_indices_fit<OutIndices>({"top_k", "out_indices"}, {keys.size()}), ...);
    if (k > keys.size()) reject({"top_k", "out_keys"}, "has ", k, " elements, but `keys` has only ", keys.size());
    call.require_same_on_all_ranks(k);
    call.require_same_on_all_ranks(sizeof...(OutIndices));
    candidates = detail::shards_with(call.ranks(), [&](int rank) { return min(k, keys.shards().size(rank)); });
    my_keys = detail::scratch<Key>(local, candidates.size(call.rank()));
    my_indices = detail::scratch<std::int64_t>(local, std::ssize(my_keys));
    all_keys = detail::scratch<Key>(local, candidates.total());
    select(keys.local(), detail::range_over(my_keys), my_indices);
    plan.all_gather(my_keys.data(), candidates, all_keys.data());
  });
  if constexpr (sizeof...(OutIndices) > 0) {
    call.exchange([&](exchange_plan& plan) {
      detail::map(local, detail::transformed(global_index{keys.offset()}, my_indices.data()), my_indices.data(),
                  {std::ssize(my_indices)});
      all_indices = detail::scratch<std::int64_t>(local, candidates.total());
      plan.all_gather(my_indices.data(), candidates, all_indices.data());
    });
  }
  scratch_t<Key, Policy> best;
  scratch_t<std::int64_t, Policy> chosen;
  call.step([&] {
    best = detail::scratch<Key>(local, k);
    chosen = detail::scratch<std::int64_t>(local, k);
    select(detail::first_n<const Key*>(all_keys.data(), candidates.total()), detail::range_over(best), chosen);
  });
  call.step([&] {
    const auto out = detail::check_top_k(checks(local, "top_k"), keys.local(), {k}, out_keys, out_indices...).out;
    detail::map(local, best.data(), out.keys, {k});
    if constexpr (sizeof...(OutIndices) > 0)
      detail::map(local, detail::transformed(index_of_candidate{all_indices.data()}, chosen.data()), out.values, {k});
  });
}

}  // namespace detail

/// Fills `out_keys` on every rank with the greatest keys of all ranks, greatest first. Ties go to the lowest index.
/// `out_keys` is a local range that must not overlap `keys`. Its length must be the same on every rank, and at most the
/// number of keys.
/// Every rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for a wrong length,
/// forbidden overlap, unreachable memory or ranks that disagree, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::vector_shard Keys, output_range OutKeys,
          detail::comparator Compare = std::less<>>
void top_k(const distributed_policy<Policy>& all, const distributed<Keys>& keys, OutKeys&& out_keys,
           Compare compare = {}) {
  detail::distributed_top_k<Policy>({all, "top_k"}, keys, compare, out_keys);
}

/// Fills `out_keys` on every rank with the greatest keys of all ranks, greatest first, and `out_indices` with their
/// global indices. Ties go to the lowest index. The outputs are local, and overlap nothing. `out_keys` must be equally
/// long on every rank, and no longer than `keys` or `out_indices`. Every rank must call it, and it waits. If any rank
/// fails, all throw: std::invalid_argument for a wrong length, forbidden overlap, unreachable memory, an output type
/// that is too narrow or ranks that disagree, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::vector_shard Keys, output_range OutKeys, output_range OutIndices,
          detail::comparator Compare = std::less<>>
void top_k(const distributed_policy<Policy>& all, const distributed<Keys>& keys, OutKeys&& out_keys,
           OutIndices&& out_indices, Compare compare = {}) {
  detail::distributed_top_k<Policy>({all, "top_k"}, keys, compare, out_keys, out_indices);
}

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
