#include "support/runtime_policy.hpp"

#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>

#ifdef WEFT_TEST_OMP
#include <weft/omp.hpp>
#endif
#ifdef WEFT_TEST_TBB
#include <weft/tbb.hpp>
#endif

namespace weft_test {
namespace {

// Calls `use` with the chosen scheduler.
template <class Use>
auto with_scheduler(const Use& use) {
  static const char* const text = std::getenv("WEFT_TEST_SCHEDULER");
  const std::string_view name = text == nullptr ? "" : text;
#ifdef WEFT_TEST_OMP
  if (name.empty() || name == "omp") return use(weft::omp_policy::scheduler{});
#endif
#ifdef WEFT_TEST_TBB
  if (name.empty() || name == "tbb") return use(weft::tbb_policy::scheduler{});
#endif
  if (name.empty() || name == "seq") return use(weft::seq_policy::scheduler{});
  throw std::runtime_error("WEFT_TEST_SCHEDULER is '" + std::string(name) + "', which this build does not have");
}

}  // namespace

int runtime_scheduler::threads() {
  return with_scheduler([]<class Scheduler>(Scheduler /*chosen*/) { return Scheduler::threads(); });
}

void runtime_scheduler::run(std::int64_t count, void (*call)(const void*, std::int64_t), const void* body) {
  with_scheduler([&]<class Scheduler>(Scheduler /*chosen*/) {
    Scheduler::parallel_chunks(count, [&](std::int64_t chunk) { call(body, chunk); });
  });
}

}  // namespace weft_test
