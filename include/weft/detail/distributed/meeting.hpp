// Where the threads that are the ranks of one process wait for each other, and leave what the others are to read.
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

class meeting {
 public:
  struct seat {
    std::span<const std::byte> gathered;
    outgoing_messages sends;
    int device = -1;  // of `sends`, if they are on a GPU
  };

  explicit meeting(int ranks) : seats_(ranks) {}

  [[nodiscard]] int ranks() const { return static_cast<int>(seats_.size()); }
  [[nodiscard]] seat& operator[](int rank) { return seats_[rank]; }

  // Throws if a rank has left, since that one will never come.
  void wait_for_all() {
    std::unique_lock lock(mutex_);
    const std::int64_t round = rounds_;
    if (first_to_leave_ < 0 && ++waiting_ == ranks()) {
      waiting_ = 0;
      ++rounds_;
      changed_.notify_all();
    }
    changed_.wait(lock, [&] { return rounds_ > round || first_to_leave_ >= 0; });
    if (rounds_ == round)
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
  std::vector<seat> seats_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::int64_t rounds_ = 0;
  int waiting_ = 0;
  int first_to_leave_ = -1;
  std::exception_ptr failure_;
};

}  // namespace weft::detail
