// Making distributed containers, copying one to the host, and running user code as a collective step.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>
#include <weft/detail/distributed/collective.hpp>

namespace weft {
namespace detail {

template <class Sharding>
concept size_or_shards = std::integral<Sharding> || std::same_as<Sharding, shards>;

// `make(rows)` returns this rank's local container.
template <execution_policy Policy, size_or_shards Sharding, class Make>
auto make_distributed(collective<Policy> call, const Sharding& wanted, const Make& make) {
  distributed<std::invoke_result_t<Make, std::int64_t>> whole;
  call.step([&] {
    shards sharding;
    if constexpr (std::integral<Sharding>) {
      detail::require_at_least({call.call(), "size"}, static_cast<std::int64_t>(wanted), 0);
      sharding = shards::even(static_cast<std::int64_t>(wanted), call.ranks());
    } else {
      sharding = wanted;
    }
    call.require_same_on_all_ranks("shards", sharding);
    whole = {sharding, call.rank(), make(sharding.size(call.rank()))};
    call.require_same_on_all_ranks(whole.cols());
  });
  return whole;
}

}  // namespace detail

/// Runs this rank's own `work()`, and waits for the local policy and for all ranks. Every rank must call it. If `work`
/// throws on any rank, that rank rethrows, and the others throw std::invalid_argument or std::bad_alloc if that was its
/// type, and otherwise `distributed_error`.
template <execution_policy Policy, std::invocable Work>
void together(const distributed_policy<Policy>& all, Work work) {
  detail::collective(all, "together").step([&] { work(); });
}

/// Makes a distributed vector whose items are all `value`, or are uninitialised with `no_init`. `size` is a `shards`
/// with one size for each rank, or a total to split evenly.
/// Every rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for a bad size or ranks
/// that disagree, and std::bad_alloc for lack of memory.
template <class T, execution_policy Policy, detail::size_or_shards Sharding, class Value = T>
  requires std::same_as<Value, no_init_t> || std::convertible_to<Value, T>
auto make_vector(const distributed_policy<Policy>& all, const Sharding& size, const Value& value = Value()) {
  return detail::make_distributed<Policy>({all, "make_vector"}, size, [&](std::int64_t mine) {
    return weft::make_vector<T>(all.local(), static_cast<std::size_t>(mine), value);
  });
}

/// Makes a distributed row-major matrix of zeros, or an uninitialised one with `no_init`. `rows` is a `shards` with one
/// size for each rank, or a total to split evenly.
/// Every rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for a bad size or ranks
/// that disagree, and std::bad_alloc for lack of memory.
template <class T, execution_policy Policy, detail::size_or_shards Sharding, std::same_as<no_init_t>... Tag>
auto make_matrix(const distributed_policy<Policy>& all, const Sharding& rows, std::int64_t cols, Tag... tag) {
  return detail::make_distributed<Policy>({all, "make_matrix"}, rows, [&](std::int64_t mine) {
    return weft::make_matrix<T>(all.local(), mine, cols, tag...);
  });
}

/// Makes a distributed vector from a copy of each rank's range, or a distributed matrix from a copy of each rank's
/// matrix, in the order of the ranks. Matrices must be row-major, with the same number of columns.
/// Every rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for a matrix that is not
/// row-major or ranks that disagree, and std::bad_alloc for lack of memory.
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
  const auto sizes = call.all_gather([&] {
    local = copy();
    call.require_same_on_all_ranks(detail::width_of_rows(local));
    return detail::rows_of(local);
  });
  distributed<decltype(local)> whole;
  call.step([&] { whole = {shards(sizes.to_host()), all.rank(), std::move(local)}; });
  return whole;
}

/// Returns all elements on every rank, as a `std::vector`; a matrix comes row by row. The shards pass through the
/// policy's memory one at a time.
/// Every rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for mismatched shards or
/// ranks that disagree, and std::bad_alloc for lack of memory.
template <execution_policy Policy, detail::any_shard Local>
auto to_host(const distributed_policy<Policy>& all, const distributed<Local>& whole) {
  using T = typename Local::value_type;
  detail::collective call(all, "to_host");
  std::vector<T> values;
  auto received = weft::make_vector<T>(all.local(), 0, no_init);
  const auto append_received = [&] {
    const std::vector<T> part = received.to_host();
    values.insert(values.end(), part.begin(), part.end());
  };
  for (int owner = 0; owner < all.ranks(); ++owner) {
    call.exchange([&](detail::exchange_plan& plan) {
      const Local& mine = call.shard("whole", whole);
      values.reserve(whole.size());
      append_received();
      const detail::extent items{0, whole.shards().size(owner) * whole.cols()};
      received = weft::make_vector<T>(all.local(), items.size(), no_init);
      plan.receive(owner, received.data(), items);
      for (int peer = 0; owner == all.rank() && peer < all.ranks(); ++peer) plan.send(peer, mine.data(), items);
    });
  }
  call.step(append_received);
  return values;
}

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
