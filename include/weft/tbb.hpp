// The TBB policy.
#pragma once

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <concepts>
#include <cstdint>
#include <weft/detail/core/hide_macros.hpp>
#include <weft/execution.hpp>

namespace weft {
namespace detail {

struct tbb_scheduler {
  static constexpr bool is_sequential = false;
  static int threads() { return tbb::this_task_arena::max_concurrency(); }

  template <std::invocable<std::int64_t> Body>
  static void parallel_chunks(std::int64_t count, const Body& body) {
    // With a context of its own, the loop is not cut short in silence when a user's enclosing task is cancelled.
    tbb::task_group_context context(tbb::task_group_context::isolated);
    tbb::parallel_for(std::int64_t{0}, count, body, context);
  }
};

}  // namespace detail

using tbb_policy = detail::basic_host_policy<detail::tbb_scheduler>;

/// Runs on the threads of the current TBB arena.
inline constexpr tbb_policy par_tbb{};

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
