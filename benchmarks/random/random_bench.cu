// Random numbers, beside a copy of as many bytes.
#include <weft/random.hpp>

#include "support/elementwise.cuh"

namespace weft_bench {
namespace {

template <class View>
comparison random_comparison(View numbers, double mean) {
  const array<float> out(large_length);
  const action ours = [=] { weft::copy(weft::gpu, numbers, out); };
  const auto agree = [=] {
    ours();
    return std::abs(weft::reduce(weft::gpu, out) / static_cast<double>(large_length) - mean) < 1e-3;
  };
  return {ours, {copy_moving(out.bytes())}, agree};
}

}  // namespace

void add_random_cases() {
  add_case({"streaming/store 2^28 uniform float", "a copy"},
           [] { return random_comparison(weft::views::uniform<float>(large_length, weft::seed{1}), 0.5); });
  add_case({"streaming/store 2^28 normal float", "a copy"},
           [] { return random_comparison(weft::views::normal<float>(large_length, weft::seed{1}, 3), 3); });
}

}  // namespace weft_bench
