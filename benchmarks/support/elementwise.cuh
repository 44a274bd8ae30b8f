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

// Adds the cases that time one call as a user writes it, from its start until its result is there. Most of Thrust's
// time is its cudaMalloc and cudaFree, which are far quicker if a small allocation keeps one of the driver's 2 MiB
// blocks partly free. `prepare(n, allocated)` returns a comparison on the first `n` of `allocated` items.
template <class Prepare>
void add_latency_cases(const std::string& algorithm, Prepare prepare) {
  constexpr std::int64_t n = 1 << 16;
  const std::string name = "core/" + algorithm + ", 2^16 float, wall time";
  add_case({name, "Thrust", clock::wall}, [=] { return prepare(n, 1 << 20); });
  add_case({name + ", spare block", "Thrust", clock::wall}, [=] { return prepare(n, n); });
}

// Checks `ours` against a reference in which one thread computes each element, as `answer(index)`.
template <class Answer>
std::function<bool()> matches(const action& ours, const array<float>& out, Answer answer) {
  return same_output(ours, [=] { weft::tabulate(weft::gpu, out, answer); }, out);
}

}  // namespace weft_bench
