// A host policy on plain threads. ThreadSanitizer cannot see how the threads of OpenMP and TBB wait for each other.
#pragma once

#include <cstdint>
#include <weft/detail/execution/thread_pool.hpp>
#include <weft/execution.hpp>

namespace weft_test {

struct thread_scheduler {
  static constexpr bool is_sequential = false;
  static int threads() { return 3; }

  // Neighbouring chunks go to different threads, and nothing orders them.
  template <class Body>
  static void parallel_chunks(std::int64_t count, const Body& body) {
    if (count == 1) return body(0);
    weft::detail::thread_pool(threads()).run([&](int thread) {
      for (std::int64_t chunk = thread; chunk < count; chunk += threads()) body(chunk);
    });
  }
};

using thread_policy = weft::detail::basic_host_policy<thread_scheduler>;

}  // namespace weft_test
