// The policy for data that is sharded across ranks, each of which computes with a local policy.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>
#include <weft/detail/distributed/exchange_plan.hpp>
#include <weft/detail/distributed/rank_status.hpp>

namespace weft {
namespace detail {

// A type-erased communicator, and the buffers that every call needs. They are allocated once, so that a rank that runs
// out of memory can still tell the others.
template <execution_policy Policy>
struct communicator_state {
  int rank;
  int ranks;
  std::function<void(std::span<const std::byte>, std::byte*)> all_gather;
  std::function<void(const Policy&, outgoing_messages, incoming_messages)> exchange;
  std::vector<rank_status> statuses = std::vector<rank_status>(ranks);
  exchange_plan plan{rank, ranks};
};

}  // namespace detail

/// A policy for `distributed` containers, which `weft::across` makes. Its calls are collective: every rank makes the
/// same calls in the same order, and each call waits. If one rank fails, all of them throw.
template <execution_policy Policy>
class distributed_policy {
 public:
  /// Computes with `local` on each rank of the communicator `ranks`, which must outlive the policy.
  template <communicator_for<Policy> Communicator>
  distributed_policy(Communicator& ranks, const Policy& local)
      : local_(local),
        communicator_(new detail::communicator_state<Policy>{
            ranks.rank(), ranks.size(), [&ranks](auto... arguments) { ranks.all_gather(arguments...); },
            [&ranks](const auto&... arguments) { ranks.exchange(arguments...); }}) {}

  /// The index of this rank.
  [[nodiscard]] int rank() const { return communicator_->rank; }

  /// The number of ranks.
  [[nodiscard]] int ranks() const { return communicator_->ranks; }

  /// This rank's own policy, for calls that involve no other rank.
  [[nodiscard]] const Policy& local() const { return local_; }

  /// Returns a copy that takes this rank's scratch and containers from `resource`, which must outlive them.
  template <class Resource>
  [[nodiscard]] distributed_policy with(Resource& resource) const {
    distributed_policy policy = *this;
    policy.local_ = local_.with(resource);
    return policy;
  }

  /// Waits for the work on this rank's own policy, and throws any fault that it found. Other ranks need not call it.
  void synchronize() const { local_.synchronize(); }

  // Not part of the interface: gives weft's distributed algorithms access to the communicator.
  friend detail::communicator_state<Policy>& communicator_state_of(const distributed_policy& policy) {
    return *policy.communicator_;
  }

 private:
  Policy local_;
  std::shared_ptr<detail::communicator_state<Policy>> communicator_;
};

/// Returns a distributed policy that computes with `local` on each rank of the communicator `ranks`, which must outlive
/// it. It does not communicate.
template <execution_policy Policy, communicator_for<Policy> Communicator>
distributed_policy<Policy> across(Communicator& ranks, const Policy& local) {
  return {ranks, local};
}

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
