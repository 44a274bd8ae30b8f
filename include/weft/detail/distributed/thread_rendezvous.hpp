// The state that ranks share when they are threads of one process: a barrier, and a slot that each rank publishes.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <mutex>
#include <span>
#include <vector>
#include <weft/distributed/communicator.hpp>

namespace weft::detail {

class thread_rendezvous {
 public:
  struct rank_slot {
    std::span<const std::byte> gathered;
    outgoing_messages sends;
    int device = -1;  // the GPU that holds `sends`, or -1 for host memory
  };

  explicit thread_rendezvous(int ranks) : slots_(ranks) {}

  [[nodiscard]] int ranks() const { return static_cast<int>(slots_.size()); }
  [[nodiscard]] rank_slot& operator[](int rank) { return slots_[rank]; }

  // Waits for all ranks. Throws if one has ended, since it will never arrive.
  void barrier() {
    std::unique_lock lock(mutex_);
    const std::int64_t generation = generation_;
    if (first_to_leave_ < 0 && ++waiting_ == ranks()) {
      waiting_ = 0;
      ++generation_;
      changed_.notify_all();
    }
    changed_.wait(lock, [&] { return generation_ > generation || first_to_leave_ >= 0; });
    if (generation_ == generation)
      throw distributed_error(join("weft: rank ", first_to_leave_, " ended while others still need it"));
  }

  void leave(int rank, const std::exception_ptr& failure) {
    const std::scoped_lock lock(mutex_);
    if (first_to_leave_ < 0) first_to_leave_ = rank;
    if (!failure_) failure_ = failure;
    changed_.notify_all();
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::vector<rank_slot> slots_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::int64_t generation_ = 0;
  int waiting_ = 0;
  int first_to_leave_ = -1;
  std::exception_ptr failure_;
};

}  // namespace weft::detail
