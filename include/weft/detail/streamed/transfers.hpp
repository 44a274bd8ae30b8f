// The copies of one step between the caller's memory and the policy's, which threads take piece by piece.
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

namespace weft::detail {

// Lines of the caller's memory, which lie end to end in the policy's.
struct transfer {
  bool uploads;
  std::byte* host;
  std::byte* resident;
  std::int64_t line_bytes;
  std::int64_t lines = 1;
  std::int64_t pitch = 0;  // from line to line on the host

  [[nodiscard]] std::int64_t bytes() const { return lines * line_bytes; }
};

// Some bytes of a transfer, as the policy's memory counts them.
struct transfer_piece {
  transfer whole;
  extent bytes;

  [[nodiscard]] std::byte* resident() const { return whole.resident + bytes.begin; }

  // Copies between the caller's lines and `compact`, in the transfer's direction.
  void copy_through(std::byte* compact) const {
    for (std::int64_t at = bytes.begin; at < bytes.end;) {
      const std::int64_t in_line = at % whole.line_bytes;
      const std::int64_t count = min(whole.line_bytes - in_line, bytes.end - at);
      std::byte* host = whole.host + at / whole.line_bytes * whole.pitch + in_line;
      std::memcpy(whole.uploads ? compact : host, whole.uploads ? host : compact, count);
      compact += count;
      at += count;
    }
  }
};

class transfers {
 public:
  // What is const on the host is uploaded, and the rest downloaded. `host` has contiguous rows.
  template <class T>
  void add(matrix_ref<T> host, std::remove_const_t<T>* resident) {
    if (host.empty()) return;
    constexpr auto size = std::int64_t{sizeof(T)};
    const std::int64_t lines = host.is_flat() ? 1 : host.rows;
    auto* first = const_cast<std::byte*>(reinterpret_cast<const std::byte*>(host.data));
    queue_for(std::is_const_v<T>)
        .list.push_back({std::is_const_v<T>, first, reinterpret_cast<std::byte*>(resident), host.size() / lines * size,
                         lines, host.row_stride * size});
  }

  template <class T>
  void add(T* host, std::remove_const_t<T>* resident, std::int64_t count) {
    add(matrix_ref<T>{host, 1, count, count, 1}, resident);
  }

  // Removes the transfers for which `start(transfer)` is true.
  void start_where(const auto& start) {
    for (queue& each : queues_) std::erase_if(each.list, start);
  }

  // The first pieces are short, so that the GPU's copies start soon.
  std::optional<transfer_piece> take(bool prefers_uploads, std::int64_t most_bytes, int takers) {
    constexpr std::int64_t first_bytes = 1 << 18;
    const std::scoped_lock lock(mutex_);
    for (const bool uploads : {prefers_uploads, !prefers_uploads}) {
      auto& [list, index, offset] = queue_for(uploads);
      if (index == list.size()) continue;
      const std::int64_t count = min(round_up(taken_ / takers + 1, first_bytes), most_bytes);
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
