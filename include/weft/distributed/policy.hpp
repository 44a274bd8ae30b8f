// The policy for data that is shared out among ranks, each of which computes with a policy of its own.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>
#include <weft/detail/distributed/agreement.hpp>
#include <weft/detail/distributed/messages.hpp>

namespace weft {
namespace detail {

// A communicator with its type erased, and the room that a call needs to agree on anything, so that even lack of
// memory can be reported.
template <execution_policy Policy>
struct link {
  int rank;
  int ranks;
  std::function<void(std::span<const std::byte>, std::byte*)> all_gather;
  std::function<void(const Policy&, outgoing_messages, incoming_messages)> exchange;
  std::vector<rank_report> reports = std::vector<rank_report>(ranks);
  messages mail{rank, ranks};
};

}  // namespace detail

/// Every rank makes the same calls in the same order, and each call waits. If one rank fails, all of them throw.
template <execution_policy Policy>
class distributed_policy {
 public:
  template <communicator_for<Policy> Communicator>
  distributed_policy(Communicator& ranks, const Policy& local)
      : local_(local),
        link_(new detail::link<Policy>{ranks.rank(), ranks.size(),
                                       [&ranks](auto... arguments) { ranks.all_gather(arguments...); },
                                       [&ranks](const auto&... arguments) { ranks.exchange(arguments...); }}) {}

  [[nodiscard]] int rank() const { return link_->rank; }
  [[nodiscard]] int ranks() const { return link_->ranks; }

  /// The policy of this rank alone.
  [[nodiscard]] const Policy& local() const { return local_; }

  /// The same policy, with this rank's scratch and containers from `resource`, which must outlive it.
  template <class Resource>
  [[nodiscard]] distributed_policy with(Resource& resource) const {
    distributed_policy policy = *this;
    policy.local_ = local_.with(resource);
    return policy;
  }

  /// Waits for this rank's policy.
  void synchronize() const { local_.synchronize(); }

  friend detail::link<Policy>& link_of(const distributed_policy& policy) { return *policy.link_; }

 private:
  Policy local_;
  std::shared_ptr<detail::link<Policy>> link_;
};

/// `local` on each rank of a communicator, which must outlive the result.
template <execution_policy Policy, communicator_for<Policy> Communicator>
distributed_policy<Policy> across(Communicator& ranks, const Policy& local) {
  return {ranks, local};
}

}  // namespace weft
