// Threads that copy each piece together, for the length of one step. The first leads, and the others follow.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <thread>
#include <weft/detail/streamed/transfers.hpp>

namespace weft::detail {

// They wait by spinning, since waking a thread takes about as long as its share of a piece.
class copy_team {
 public:
  explicit copy_team(int size) : size_(size) {}

  // Runs `work` as the first member, and then lets the others go.
  void lead(const auto& work) {
    try {
      work();
    } catch (...) {
      is_over_ = true;
      throw;
    }
    is_over_ = true;
  }

  void follow(int member) {
    for (std::int64_t served = 0; !is_over_; std::this_thread::yield()) {
      if (served == pieces_) continue;
      copy_share(member);
      ++served;
      ++shares_done_;
    }
  }

  // For the leader: as `piece.copy_through(compact)`.
  void copy(const transfer_piece& piece, std::byte* compact) {
    piece_ = &piece;
    compact_ = compact;
    const std::int64_t shares = ++pieces_ * (size_ - 1);
    copy_share(0);
    while (shares_done_ < shares) std::this_thread::yield();
  }

 private:
  void copy_share(int member) const {
    constexpr std::int64_t page_bytes = 4096;
    const std::int64_t share = round_up(ceil_div(piece_->bytes.size(), size_), page_bytes);
    const std::int64_t first = piece_->bytes.begin + member * share;
    if (first < piece_->bytes.end)
      transfer_piece{piece_->whole, piece_->bytes.within({first, first + share})}.copy_through(compact_ +
                                                                                               member * share);
  }

  int size_;
  const transfer_piece* piece_ = nullptr;
  std::byte* compact_ = nullptr;
  std::atomic<std::int64_t> pieces_{0};
  std::atomic<std::int64_t> shares_done_{0};  // by the followers
  std::atomic<bool> is_over_{false};
};

}  // namespace weft::detail
