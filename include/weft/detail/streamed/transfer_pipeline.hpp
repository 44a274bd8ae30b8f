// Carries out a step's transfers on a crew of threads, while the caller computes.
#pragma once

#include <cstdint>
#include <functional>
#include <weft/common/concepts.hpp>
#include <weft/detail/execution/thread_pool.hpp>
#include <weft/detail/streamed/transfers.hpp>

namespace weft::detail {

// For a host policy. The GPU's is in pinned_conveyor.hpp.
template <memory_space Space>
class conveyor {
 public:
  static constexpr std::int64_t fixed_scratch = 1 << 20;  // what a call may need beyond its share for each item

  conveyor(thread_pool& threads, std::int64_t /*budget*/) : crew_(threads) {}

  [[nodiscard]] static std::int64_t own_bytes() { return 0; }
  static void require_on_host(argument /*argument_name*/, const void* /*address*/) {}
  static void on_device(const auto& work) { work(); }

  void carry(transfers& step, const std::function<void()>& meanwhile) {
    const auto copy = [&](int /*member*/) {
      while (const auto piece = step.take(true, piece_bytes, crew_.size())) piece->copy_through(piece->resident());
    };
    crew_.run(copy, meanwhile);
  }

 private:
  static constexpr std::int64_t piece_bytes = 1 << 20;
  thread_pool& crew_;
};

}  // namespace weft::detail
