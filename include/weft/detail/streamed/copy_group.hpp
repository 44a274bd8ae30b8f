// A group of host threads that split each memcpy between them, for one step. Thread 0 leads, and the others follow.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <thread>
#include <weft/detail/streamed/transfers.hpp>

namespace weft::detail {

// The threads wait by spinning, since waking one takes about as long as its share of a copy.
class copy_group {
 public:
  explicit copy_group(int size) : size_(size) {}

  // Runs `work` as the leader, and then releases the followers.
  void lead(const auto& work) {
    try {
      work();
    } catch (...) {
      is_over_ = true;
      throw;
    }
    is_over_ = true;
  }

  // Copies this thread's share of each piece that the leader posts, until the leader is done.
  void follow(int thread) {
    for (std::int64_t copied = 0; !is_over_; std::this_thread::yield()) {
      if (copied == pieces_) continue;
      copy_share(thread);
      ++copied;
      ++shares_done_;
    }
  }

  // Does `piece.copy_packed(packed)` on all threads of the group, and waits for them. Only the leader calls it.
  void copy(const transfer_piece& piece, std::byte* packed) {
    piece_ = &piece;
    compact_ = packed;
    const std::int64_t shares = ++pieces_ * (size_ - 1);
    copy_share(0);
    while (shares_done_ < shares) std::this_thread::yield();
  }

 private:
  void copy_share(int thread) const {
    constexpr std::int64_t page_bytes = 4096;
    const std::int64_t share = round_up(ceil_div(piece_->bytes.size(), size_), page_bytes);
    const std::int64_t first = piece_->bytes.begin + thread * share;
    if (first < piece_->bytes.end)
      transfer_piece{piece_->whole, piece_->bytes.within({first, first + share})}.copy_packed(compact_ +
                                                                                              thread * share);
  }

  int size_;
  const transfer_piece* piece_ = nullptr;
  std::byte* compact_ = nullptr;
  std::atomic<std::int64_t> pieces_{0};
  std::atomic<std::int64_t> shares_done_{0};  // by the followers
  std::atomic<bool> is_over_{false};
};

}  // namespace weft::detail
