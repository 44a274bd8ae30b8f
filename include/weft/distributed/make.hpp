// Making distributed containers, and bringing one to the host.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>
#include <weft/detail/distributed/collective.hpp>

namespace weft {
namespace detail {

template <class Cut>
concept size_or_shards = std::integral<Cut> || std::same_as<Cut, shards>;

// `make(rows)` gives this rank's part.
template <execution_policy Policy, size_or_shards Cut, class Make>
auto make_distributed(collective<Policy> call, const Cut& wanted, const Make& make) {
  distributed<std::invoke_result_t<Make, std::int64_t>> whole;
  call.together([&] {
    shards cut;
    if constexpr (std::integral<Cut>) {
      detail::require_at_least({call.call(), "size"}, static_cast<std::int64_t>(wanted), 0);
      cut = shards::even(static_cast<std::int64_t>(wanted), call.ranks());
    } else {
      cut = wanted;
    }
    call.require_same_everywhere("shards", cut);
    whole = {cut, call.rank(), make(cut.size(call.rank()))};
    call.require_same_everywhere(whole.cols());
  });
  return whole;
}

}  // namespace detail

/// Runs this rank's own `work()`. If that throws on any rank, this throws on all.
template <execution_policy Policy, std::invocable Work>
void together(const distributed_policy<Policy>& all, Work work) {
  detail::collective(all, "together").together([&] { work(); });
}

/// A vector with `size` items in even shards, or with given `shards`, all of them `value`, which may be `no_init`.
template <class T, execution_policy Policy, detail::size_or_shards Cut, class Value = T>
  requires std::same_as<Value, no_init_t> || std::convertible_to<Value, T>
auto make_vector(const distributed_policy<Policy>& all, const Cut& size, const Value& value = Value()) {
  return detail::make_distributed<Policy>({all, "make_vector"}, size, [&](std::int64_t mine) {
    return weft::make_vector<T>(all.local(), static_cast<std::size_t>(mine), value);
  });
}

/// A matrix of zeros, or with `no_init` of anything. `rows` is their number or their `shards`.
template <class T, execution_policy Policy, detail::size_or_shards Cut, std::same_as<no_init_t>... Tag>
auto make_matrix(const distributed_policy<Policy>& all, const Cut& rows, std::int64_t cols, Tag... tag) {
  return detail::make_distributed<Policy>({all, "make_matrix"}, rows, [&](std::int64_t mine) {
    return weft::make_matrix<T>(all.local(), mine, cols, tag...);
  });
}

/// The vector that has a copy of each rank's range, or the matrix that has a copy of each rank's row-major matrix.
template <execution_policy Policy, input_range Part>
auto from_shards(const distributed_policy<Policy>& all, const Part& mine) {
  using T = detail::range_value_t<const Part>;
  const auto copy = [&] {
    if constexpr (detail::matrix_shard<Part>) {
      if (mine.layout() != layout::row_major) detail::reject({"from_shards", "mine"}, "is not row-major");
      return weft::make_matrix<T>(all.local(), mine.rows(), mine.cols(), mine);
    } else {
      return weft::make_vector<T>(all.local(), mine);
    }
  };
  detail::collective call(all, "from_shards");
  decltype(copy()) local;
  const auto sizes = call.gather([&] {
    local = copy();
    call.require_same_everywhere(detail::width_of_rows(local));
    return detail::rows_of(local);
  });
  distributed<decltype(local)> whole;
  call.together([&] { whole = {shards(sizes.to_host()), all.rank(), std::move(local)}; });
  return whole;
}

/// Gives every rank all the elements, a matrix's row by row. They pass through the policy's memory shard by shard.
template <execution_policy Policy, detail::any_shard Local>
auto to_host(const distributed_policy<Policy>& all, const distributed<Local>& whole) {
  using T = typename Local::value_type;
  detail::collective call(all, "to_host");
  std::vector<T> values;
  auto arrived = weft::make_vector<T>(all.local(), 0, no_init);
  const auto keep_arrived = [&] {
    const std::vector<T> part = arrived.to_host();
    values.insert(values.end(), part.begin(), part.end());
  };
  for (int owner = 0; owner < all.ranks(); ++owner) {
    call.exchange([&](detail::messages& mail) {
      const Local& mine = call.shard("whole", whole);
      values.reserve(whole.size());
      keep_arrived();
      const detail::extent items{0, whole.shards().size(owner) * whole.cols()};
      arrived = weft::make_vector<T>(all.local(), items.size(), no_init);
      mail.receive(owner, arrived.data(), items);
      for (int peer = 0; owner == all.rank() && peer < all.ranks(); ++peer) mail.send(peer, mine.data(), items);
    });
  }
  call.together(keep_arrived);
  return values;
}

}  // namespace weft
