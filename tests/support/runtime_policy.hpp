// A host policy whose scheduler is chosen when the program starts, so that the suites are compiled once for all three.
#pragma once

#include <cstdint>
#include <weft/execution.hpp>

namespace weft_test {

// Forwards to weft's own scheduler that WEFT_TEST_SCHEDULER names: seq, omp or tbb. The default is the first of omp,
// tbb and seq that is installed.
struct runtime_scheduler {
  static constexpr bool is_sequential = false;
  static int threads();

  template <class Body>
  static void parallel_chunks(std::int64_t count, const Body& body) {
    const auto call = [](const void* erased, std::int64_t chunk) { (*static_cast<const Body*>(erased))(chunk); };
    run(count, call, &body);
  }

 private:
  static void run(std::int64_t count, void (*call)(const void*, std::int64_t), const void* body);
};

using runtime_policy = weft::detail::basic_host_policy<runtime_scheduler>;

}  // namespace weft_test
