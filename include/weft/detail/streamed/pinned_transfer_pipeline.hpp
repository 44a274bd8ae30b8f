// The conveyor between host memory and a GPU. One thread cannot fill pinned buffers as fast as the bus empties them, so
// the crew works in teams. Each team has two buffers: it fills or empties one while the other is on its way.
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
#include <weft/detail/streamed/copy_team.hpp>
#include <weft/detail/streamed/transfer_pipeline.hpp>
#include <weft/execution/stream.hpp>

namespace weft::detail {

// Measured on an H100 80GB HBM3 with PCIe 5. Each copy leaves the bus idle for 3 µs, so buffers must be long; and they
// must be few, to stay in the host's last cache.
struct conveyor_tuning {
  static constexpr int team_size = 2;
  static constexpr std::int64_t most_bay_bytes = 2 << 20;
  static constexpr std::int64_t budget_shares = 8;  // of which the pinned buffers get one at most
};

template <>
class conveyor<memory_space::device> {
  using tuning = conveyor_tuning;

 public:
  static constexpr std::int64_t fixed_scratch = 8 << 20;

  conveyor(thread_pool& threads, std::int64_t budget)
      : crew_(threads),
        teams_(static_cast<int>(ceil_div(threads.size(), tuning::team_size))),
        bays_(2 * static_cast<std::size_t>(teams_)),
        bay_bytes_(
            min(budget / tuning::budget_shares / std::ssize(bays_) / page_bytes * page_bytes, tuning::most_bay_bytes)),
        pinned_({}, bays_.size() * bay_bytes_) {
    for (std::size_t b = 0; b < bays_.size(); ++b) bays_[b].room = pinned_.data() + b * bay_bytes_;
  }

  [[nodiscard]] std::int64_t own_bytes() const { return static_cast<std::int64_t>(pinned_.size()); }

  static void require_on_host(argument argument_name, const void* address) {
    if (kind_of_memory(address) == cudaMemoryTypeDevice) reject(argument_name, "is on a GPU already; use weft::gpu");
  }

  void on_device(const auto& work) const {
    const device_scope scope(device_);
    work();
  }

  void carry(transfers& step, const std::function<void()>& meanwhile) {
    std::deque<copy_team> teams;  // member m of the crew is in team m % teams_
    for (int team = 0; team < teams_; ++team)
      teams.emplace_back(static_cast<int>(ceil_div(crew_.size() - team, teams_)));
    const auto take_part = [&](int member) {
      copy_team& team = teams[member % teams_];
      if (member < teams_) {
        team.lead([&] {
          check(cudaSetDevice(device_), "choosing a GPU");  // to go back to GPU 0 would start CUDA there
          shuttle(step, member, team);
        });
      } else {
        team.follow(member / teams_);
      }
    };
    try {
      step.start_where([&](const transfer& whole) { return try_directly(whole); });
      crew_.run(take_part, meanwhile);
    } catch (...) {
      for (const stream& lane : lanes_) forget(cudaStreamSynchronize(lane));  // the caller may free what they copy
      for (bay& each : bays_) each.held.reset();
      throw;
    }
    for (const stream& lane : lanes_) lane.synchronize();
  }

 private:
  static constexpr std::int64_t page_bytes = 4096;

  struct bay {
    std::byte* room = nullptr;
    event copied{no_timing};
    std::optional<transfer_piece> held;

    void clear(copy_team& team) {
      if (!held) return;
      copied.synchronize();
      if (!held->whole.uploads) team.copy(*held, room);
      held.reset();
    }
  };

  [[nodiscard]] cudaStream_t lane_for(bool uploads) const { return lanes_[uploads ? 1 : 0]; }

  // Memory that is pinned already needs no buffer.
  [[nodiscard]] bool try_directly(const transfer& whole) const {
    constexpr std::int64_t most_pitch = INT32_MAX;
    const auto& [uploads, host, resident, line_bytes, lines, pitch] = whole;
    if (kind_of_memory(host) != cudaMemoryTypeHost ||
        kind_of_memory(host + (lines - 1) * pitch + line_bytes - 1) != cudaMemoryTypeHost ||
        (lines > 1 && (pitch < line_bytes || pitch > most_pitch))) {
      return false;
    }
    std::byte* to = uploads ? resident : host;
    const std::byte* from = uploads ? host : resident;
    if (lines == 1) {
      start_copy(to, from, line_bytes, lane_for(uploads));
    } else {
      check(cudaMemcpy2DAsync(to, uploads ? line_bytes : pitch, from, uploads ? pitch : line_bytes, line_bytes, lines,
                              cudaMemcpyDefault, lane_for(uploads)),
            "copying a matrix");
    }
    return true;
  }

  // A team takes the two directions in turn, so that the bus works both ways.
  void shuttle(transfers& step, int index, copy_team& team) {
    bay* next = &bays_[2 * index];
    bay* other = next + 1;
    for (int turn = index;; ++turn, std::swap(next, other)) {
      next->clear(team);
      next->held = step.take(turn % 2 == 0, bay_bytes_, teams_);
      if (!next->held) break;
      const transfer_piece& piece = *next->held;
      const bool uploads = piece.whole.uploads;
      if (uploads) team.copy(piece, next->room);
      start_copy(uploads ? piece.resident() : next->room, uploads ? next->room : piece.resident(), piece.bytes.size(),
                 lane_for(uploads));
      next->copied.record(lane_for(uploads));
    }
    other->clear(team);
  }

  thread_pool& crew_;
  int teams_;
  int device_ = current_device();
  std::array<stream, 2> lanes_;
  std::vector<bay> bays_;
  std::int64_t bay_bytes_;
  buffer<std::byte, pinned_memory> pinned_;
};

}  // namespace weft::detail
