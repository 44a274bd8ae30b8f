// The inputs that the benchmarks of reductions, scans, transforms and other single passes over memory have in common.
#pragma once

#include "support/harness.cuh"

namespace weft_bench {

inline constexpr std::int64_t large_length = 1 << 28;

// Adds a case beside CUB for each swept size and each type. `prepare(T(), n, shift)` returns its comparison.
template <class Prepare>
void add_size_and_type_cases(const std::string& algorithm, Prepare prepare) {
  const auto add = [&](const std::string& group, auto item, std::int64_t n, int shift) {
    const std::string input = size_name(n) + " " + type_name<decltype(item)>() + (shift == 0 ? "" : ", unaligned");
    add_case({group + "/" + algorithm + ", " + input, "CUB"}, [=] { return prepare(item, n, shift); });
  };
  for (const std::int64_t n : swept_sizes) add("sizes", float{}, n, 0);
  add("types", float{}, large_length, 1);
  add("types", double{}, large_length, 0);
  add("types", std::uint8_t{}, large_length, 0);
}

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
