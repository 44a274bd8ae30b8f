// What a profiler is told. The test stands in for one, through NVTX's own hook.
#include <string>
#include <vector>
#include <weft/nvtx.hpp>

#include "support/every_matrix_call.hpp"

namespace weft_test {
namespace {

struct seen_ranges {
  std::vector<std::string> outermost;
  int depth = 0;
};

thread_local seen_ranges* listening = nullptr;

int push_range(const char* name) {
  if (listening != nullptr && listening->depth++ == 0) listening->outermost.emplace_back(name);
  return 0;
}

int pop_range() {
  if (listening != nullptr) --listening->depth;
  return 0;
}

int attach(NvtxGetExportTableFunc_t export_table) {
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS))
      ->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size);
  *table[NVTX_CBID_CORE_RangePushA] = reinterpret_cast<NvtxFunctionPointer>(push_range);
  *table[NVTX_CBID_CORE_RangePop] = reinterpret_cast<NvtxFunctionPointer>(pop_range);
  return 1;
}

// NVTX looks for a profiler once, at its first call.
[[maybe_unused]] const auto attached = InitializeInjectionNvtx2_fnptr = attach;

template <class Call>
std::vector<std::string> ranges_of(const Call& call) {
  seen_ranges seen;
  listening = &seen;
  call();
  listening = nullptr;
  EXPECT_EQ(seen.depth, 0);
  return seen.outermost;
}

TEST(Nvtx, EveryCallIsOneRangeWithItsName) {
  call_data data(weft::seq, 100);
  matrix_data matrices(weft::seq);
  for (const auto& calls :
       {every_algorithm(data, std::identity{}, std::identity{}), every_call_on_some(data, std::identity{}),
        every_blas_call(matrices), every_linalg_call(matrices)}) {
    for (const auto& call : calls) {
      data.refill(weft::seq, 1);
      matrices.refill(weft::seq, 1);
      auto ranges = ranges_of([&] { call.make(weft::seq); });
      if (call.name == "nth_element") ranges.resize(1);  // two more calls follow it
      EXPECT_THAT(ranges, testing::ElementsAre("weft::" + call.name));
    }
  }
}

TEST(Nvtx, ACallThatThrowsEndsItsRange) {
  std::vector<int> none;
  const auto refused = [&] { EXPECT_THROW(weft::copy(weft::seq, std::vector{1}, none), std::invalid_argument); };
  EXPECT_THAT(ranges_of(refused), testing::ElementsAre("weft::copy"));
}

}  // namespace
}  // namespace weft_test
