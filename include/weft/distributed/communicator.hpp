// The interface that the distributed algorithms need from a communicator.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <concepts>
#include <cstddef>
#include <cstring>
#include <exception>
#include <span>
#include <stdexcept>
#include <weft/execution.hpp>

namespace weft {

/// The bytes to send to each rank, in the order of the ranks. An empty message is not sent.
using outgoing_messages = std::span<const std::span<const std::byte>>;

/// Where to receive the bytes from each rank, in the order of the ranks. An empty span expects no message.
using incoming_messages = std::span<const std::span<std::byte>>;

/// A group of ranks. `rank()` is this rank's index, and `size()` is their number. Every rank calls
/// `all_gather(mine, all)` with equally many bytes, and gets those of all ranks, in order, at `all`. Both are in host
/// memory, and the messages are small.
template <class Communicator>
concept communicator = requires(Communicator& ranks, std::span<const std::byte> mine, std::byte* all) {
  { ranks.rank() } -> std::convertible_to<int>;
  { ranks.size() } -> std::convertible_to<int>;
  ranks.all_gather(mine, all);
};

/// A communicator that can also move data in a policy's memory. `exchange(policy, sends, receives)` is an all-to-all of
/// messages of any size. Every rank calls it with no work queued on its policy, and it waits. If it fails on one rank,
/// it must still return on the others, or else throw `distributed_error`.
template <class Communicator, class Policy>
concept communicator_for =
    communicator<Communicator> && requires(Communicator& ranks, const Policy& policy, outgoing_messages sends,
                                           incoming_messages receives) { ranks.exchange(policy, sends, receives); };

/// Thrown when the communicator fails, or when another rank throws anything but std::invalid_argument or
/// std::bad_alloc.
class distributed_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

// Holds an exception back, so that this rank still takes part in the communication that the others are waiting for.
class deferred_exception {
 public:
  // Runs `work` and keeps its exception. Does nothing if it already holds one.
  void attempt(const auto& work) noexcept {
    try {
      if (!failure_) work();
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::exception_ptr failure_;
};

template <host_policy Policy>
void copy_bytes(const Policy& /*policy*/, void* to, const void* from, std::size_t bytes) {
  if (bytes != 0) std::memcpy(to, from, bytes);
}

#ifdef WEFT_HAS_CUDA_RUNTIME
template <cuda_policy Policy>
void copy_bytes(const Policy& policy, void* to, const void* from, std::size_t bytes) {
  detail::start_copy(to, from, bytes, policy.stream());
}
#endif

}  // namespace detail
}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
