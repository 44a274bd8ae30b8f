// A search that reads everything, beside a copy of as many bytes.
#include <weft/search.hpp>

#include "support/elementwise.cuh"

namespace weft_bench {
namespace {

comparison find_comparison() {
  const auto in = array<float>::random(large_length, 1, 0, 0);
  const array<std::int64_t> index(1);
  const action ours = [=] { weft::find(weft::gpu, in, -1.0F, weft::into(index.begin())); };
  return {
      ours, {copy_moving(in.bytes())}, same_output(ours, [=] { weft::fill(weft::gpu, index, large_length); }, index)};
}

}  // namespace

void add_search_cases() { add_case({"streaming/find with no hit, 2^28 float", "a copy"}, find_comparison); }

}  // namespace weft_bench
