// The transfer pipeline between pageable host memory and a GPU, through pinned staging buffers. One thread cannot fill
// a buffer as fast as PCIe empties it, so the threads work in groups. Each group double-buffers: it fills or drains one
// buffer while the other's cudaMemcpyAsync is in flight.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <utility>
#include <vector>
#include <weft/detail/cuda/memory/device_memory.hpp>
#include <weft/detail/cuda/memory/mapped_memory.hpp>
#include <weft/detail/cuda/tuning/transfers.hpp>
#include <weft/detail/streamed/copy_group.hpp>
#include <weft/detail/streamed/transfer_pipeline.hpp>
#include <weft/execution/stream.hpp>

namespace weft::detail {

template <>
class transfer_pipeline<memory_space::device> {
  using tuning = transfer_tuning;

 public:
  // The scratch that a call may need whatever its length.
  static constexpr std::int64_t fixed_scratch = 8 << 20;

  transfer_pipeline(thread_pool& threads, std::int64_t budget)
      : threads_(threads),
        groups_(static_cast<int>(ceil_div(threads.size(), tuning::threads_per_group))),
        buffers_(2 * static_cast<std::size_t>(groups_)),
        buffer_bytes_(min(budget / tuning::staging_budget_divisor / std::ssize(buffers_) / page_bytes * page_bytes,
                          tuning::max_staging_bytes)),
        pinned_({}, buffers_.size() * buffer_bytes_) {
    for (std::size_t b = 0; b < buffers_.size(); ++b) buffers_[b].data = pinned_.data() + b * buffer_bytes_;
  }

  [[nodiscard]] std::int64_t staging_bytes() const { return static_cast<std::int64_t>(pinned_.size()); }

  static void require_on_host(argument argument_name, const void* address) {
    if (kind_of_memory(address) == cudaMemoryTypeDevice) reject(argument_name, "is on a GPU already; use weft::gpu");
  }

  void on_device(const auto& work) const {
    const device_scope scope(device_);
    work();
  }

  // Carries out all of a step's transfers while the calling thread runs `compute`, and waits for both.
  void run_step(transfer_queue& step, const std::function<void()>& compute) {
    std::deque<copy_group> groups;  // thread t of the pool is in group t % groups_
    for (int group = 0; group < groups_; ++group)
      groups.emplace_back(static_cast<int>(ceil_div(threads_.size() - group, groups_)));
    const auto run_thread = [&](int thread) {
      copy_group& group = groups[thread % groups_];
      if (thread < groups_) {
        group.lead([&] {
          check(cudaSetDevice(device_), "choosing a GPU");  // not restored, which would make a context on GPU 0
          copy_through_buffers(step, thread, group);
        });
      } else {
        group.follow(thread / groups_);
      }
    };
    try {
      step.start_where([&](const transfer& whole) { return try_direct_copy(whole); });
      threads_.run(run_thread, compute);
    } catch (...) {
      for (const stream& each : streams_)
        clear_last_error(cudaStreamSynchronize(each));  // the caller may free what they copy
      for (staging_buffer& each : buffers_) each.in_flight.reset();
      throw;
    }
    for (const stream& each : streams_) each.synchronize();
  }

 private:
  static constexpr std::int64_t page_bytes = 4096;

  struct staging_buffer {
    std::byte* data = nullptr;
    event copied{no_timing};
    std::optional<transfer_piece> in_flight;

    // Waits for this buffer's copy. If that was a download, moves the bytes on to the caller's memory.
    void drain(copy_group& group) {
      if (!in_flight) return;
      copied.synchronize();
      if (!in_flight->whole.uploads) group.copy(*in_flight, data);
      in_flight.reset();
    }
  };

  [[nodiscard]] cudaStream_t stream_for(bool uploads) const { return streams_[uploads ? 1 : 0]; }

  // Starts a transfer without staging, and returns true, if the caller's memory is pinned already.
  [[nodiscard]] bool try_direct_copy(const transfer& whole) const {
    constexpr std::int64_t max_pitch = INT32_MAX;
    const auto& [uploads, host, local, row_bytes, rows, pitch] = whole;
    if (kind_of_memory(host) != cudaMemoryTypeHost ||
        kind_of_memory(host + (rows - 1) * pitch + row_bytes - 1) != cudaMemoryTypeHost ||
        (rows > 1 && (pitch < row_bytes || pitch > max_pitch))) {
      return false;
    }
    std::byte* to = uploads ? local : host;
    const std::byte* from = uploads ? host : local;
    if (rows == 1) {
      start_copy(to, from, row_bytes, stream_for(uploads));
    } else {
      check(cudaMemcpy2DAsync(to, uploads ? row_bytes : pitch, from, uploads ? pitch : row_bytes, row_bytes, rows,
                              cudaMemcpyDefault, stream_for(uploads)),
            "copying a matrix");
    }
    return true;
  }

  // The loop of a group's leader. It alternates uploads and downloads, so that PCIe is busy in both directions.
  void copy_through_buffers(transfer_queue& step, int index, copy_group& group) {
    staging_buffer* next = &buffers_[2 * index];
    staging_buffer* other = next + 1;
    for (int turn = index;; ++turn, std::swap(next, other)) {
      next->drain(group);
      next->in_flight = step.take(turn % 2 == 0, buffer_bytes_, groups_);
      if (!next->in_flight) break;
      const transfer_piece& piece = *next->in_flight;
      const bool uploads = piece.whole.uploads;
      if (uploads) group.copy(piece, next->data);
      start_copy(uploads ? piece.local() : next->data, uploads ? next->data : piece.local(), piece.bytes.size(),
                 stream_for(uploads));
      next->copied.record(stream_for(uploads));
    }
    other->drain(group);
  }

  thread_pool& threads_;
  int groups_;
  int device_ = current_device();
  std::array<stream, 2> streams_;  // one for each direction
  std::vector<staging_buffer> buffers_;
  std::int64_t buffer_bytes_;
  buffer<std::byte, pinned_memory> pinned_;
};

}  // namespace weft::detail
