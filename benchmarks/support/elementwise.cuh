// The inputs that the benchmarks of reductions, scans, transforms and other single passes over memory have in common.
#pragma once

#include "support/harness.cuh"

namespace weft_bench {

// Adds a call to the sweep, for vectors of each of `Types`. `prepare(T(), items)` returns its comparison.
template <class... Types, class Prepare>
void sweep_vectors(const sweep_info& info, Prepare prepare) {
  add_to_sweep(info, [=](draws& random) {
    return random.with_one_of<Types...>([&]<class T>(T zero) {
      const extent items = random.vector();
      return drawn_case{name_of<T>(items), [=] { return prepare(zero, items); }};
    });
  });
}

inline constexpr const char* single_passes = "Reduce, scan, transform, search";

// Adds the case that times one call as a user writes it, from its start until its result is there.
inline void add_latency_case(const std::string& algorithm, comparison (*prepare)(std::int64_t n)) {
  add_case({"core/" + algorithm + ", 2^16 float, wall time", "Thrust", clock::wall}, [=] { return prepare(1 << 16); });
}

// Checks `ours` against a reference in which one thread computes each element, as `answer(index)`.
template <class Answer>
std::function<bool()> matches(const action& ours, const array<float>& out, Answer answer) {
  return same_output(ours, [=] { weft::tabulate(weft::gpu, out, answer); }, out);
}

}  // namespace weft_bench
