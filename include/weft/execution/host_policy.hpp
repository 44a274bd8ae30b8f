// The policies that run on CPU cores. They differ only in how they run a loop over chunks.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <weft/common/concepts.hpp>
#include <weft/detail/memory/host_memory.hpp>
#include <weft/detail/memory/resource.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

// `Scheduler::parallel_chunks(count, body)` calls `body(chunk)` once for each chunk, and rethrows its exceptions.
template <class Scheduler>
class basic_host_policy {
 public:
  static constexpr memory_space space = memory_space::host;
  using memory_type = host_memory;
  using scheduler = Scheduler;

  /// Returns a copy of this policy that allocates scratch from `resource`, a `std::pmr::memory_resource` or a
  /// synchronous resource with libcu++'s interface. The resource must outlive the policy and its containers.
  template <host_resource Resource>
  [[nodiscard]] basic_host_policy with(Resource& resource) const {
    basic_host_policy policy;
    policy.memory_ = host_memory(resource_ref::synchronous(resource));
    return policy;
  }

  /// Does nothing, because a call on a host policy has finished when it returns.
  void synchronize() const {}

  friend host_memory memory_of(const basic_host_policy& policy) { return policy.memory_; }

 private:
  host_memory memory_;
};

struct sequential_scheduler {
  static constexpr bool is_sequential = true;
  static int threads() { return 1; }

  template <class Body>
  WEFT_HOST_DEVICE static void parallel_chunks(std::int64_t count, const Body& body) {
    for (std::int64_t chunk = 0; chunk < count; ++chunk) body(chunk);
  }
};

}  // namespace detail

/// The type of `weft::seq`.
using seq_policy = detail::basic_host_policy<detail::sequential_scheduler>;

/// The policy that runs on the calling thread, which may be a thread of a kernel.
#ifdef __CUDA_ARCH__
__device__ constexpr seq_policy seq{};
#else
inline constexpr seq_policy seq{};
#endif

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
