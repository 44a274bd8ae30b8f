// The TBB policy.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <concepts>
#include <cstdint>
#include <weft/execution.hpp>

namespace weft {
namespace detail {

struct tbb_scheduler {
  static constexpr bool is_sequential = false;
  static int threads() { return tbb::this_task_arena::max_concurrency(); }

  template <std::invocable<std::int64_t> Body>
  static void parallel_chunks(std::int64_t count, const Body& body) {
    // An isolated context keeps the loop from stopping early, with no error, when a user's enclosing task is cancelled.
    tbb::task_group_context context(tbb::task_group_context::isolated);
    tbb::parallel_for(std::int64_t{0}, count, body, context);
  }
};

}  // namespace detail

/// The type of `weft::par_tbb`.
using tbb_policy = detail::basic_host_policy<detail::tbb_scheduler>;

/// The policy that runs on the threads of the current TBB arena. A call has finished when it returns, and rethrows an
/// operator's exception.
inline constexpr tbb_policy par_tbb{};

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
