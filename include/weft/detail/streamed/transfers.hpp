// The uploads and downloads of one step of the pipeline, which threads take from a queue piece by piece.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <optional>
#include <type_traits>
#include <vector>
#include <weft/detail/core/length.hpp>
#include <weft/detail/core/linalg/matrix_ref.hpp>
#include <weft/detail/cuda/tuning/transfers.hpp>

namespace weft::detail {

// A 2-D copy between rows at `host`, in the caller's memory, and packed rows at `local`, in the policy's.
struct transfer {
  bool uploads;
  std::byte* host;
  std::byte* local;
  std::int64_t row_bytes;
  std::int64_t rows = 1;
  std::int64_t pitch = 0;  // bytes from one row to the next on the host

  [[nodiscard]] std::int64_t bytes() const { return rows * row_bytes; }
};

// A range of a transfer's bytes, counted in the packed rows.
struct transfer_piece {
  transfer whole;
  extent bytes;

  [[nodiscard]] std::byte* local() const { return whole.local + bytes.begin; }

  // Copies this piece between the caller's rows and the buffer `packed`, in the transfer's direction.
  void copy_packed(std::byte* packed) const {
    for (std::int64_t at = bytes.begin; at < bytes.end;) {
      const std::int64_t in_row = at % whole.row_bytes;
      const std::int64_t count = min(whole.row_bytes - in_row, bytes.end - at);
      std::byte* host = whole.host + at / whole.row_bytes * whole.pitch + in_row;
      std::memcpy(whole.uploads ? packed : host, whole.uploads ? host : packed, count);
      packed += count;
      at += count;
    }
  }
};

class transfer_queue {
 public:
  // Queues an upload if `T` is const, and otherwise a download. The rows of `host` must be contiguous.
  template <class T>
  void add(matrix_ref<T> host, std::remove_const_t<T>* local) {
    if (host.empty()) return;
    constexpr auto size = std::int64_t{sizeof(T)};
    const std::int64_t rows = host.is_flat() ? 1 : host.rows;
    auto* first = const_cast<std::byte*>(reinterpret_cast<const std::byte*>(host.data));
    queue_for(std::is_const_v<T>)
        .list.push_back({std::is_const_v<T>, first, reinterpret_cast<std::byte*>(local), host.size() / rows * size,
                         rows, host.row_stride * size});
  }

  template <class T>
  void add(T* host, std::remove_const_t<T>* local, std::int64_t count) {
    add(matrix_ref<T>{host, 1, count, count, 1}, local);
  }

  // Offers each transfer to `start`, and removes those for which it returns true.
  void start_where(const auto& start) {
    for (queue& each : queues_) std::erase_if(each.list, start);
  }

  // Takes the next piece, in the preferred direction if one is left. Any thread may call it. The first pieces are
  // short, so that the GPU's copies start soon.
  std::optional<transfer_piece> take(bool prefers_uploads, std::int64_t max_bytes, int consumers) {
    const std::scoped_lock lock(mutex_);
    for (const bool uploads : {prefers_uploads, !prefers_uploads}) {
      auto& [list, index, offset] = queue_for(uploads);
      if (index == list.size()) continue;
      const std::int64_t count = min(round_up(taken_ / consumers + 1, transfer_tuning::first_piece_bytes), max_bytes);
      const transfer_piece piece{list[index], {offset, min(offset + count, list[index].bytes())}};
      taken_ += piece.bytes.size();
      offset = piece.bytes.end % piece.whole.bytes();
      if (offset == 0) ++index;
      return piece;
    }
    return std::nullopt;
  }

 private:
  struct queue {
    std::vector<transfer> list;
    std::size_t index = 0;
    std::int64_t offset = 0;
  };

  queue& queue_for(bool uploads) { return queues_[uploads ? 1 : 0]; }

  std::mutex mutex_;
  queue queues_[2];
  std::int64_t taken_ = 0;
};

}  // namespace weft::detail
