// Compares the calls of thrust_calls.hpp with Thrust's sequential back end.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "support/thrust_calls.hpp"

namespace weft_test {

// Makes call number `index` on a copy of `block`, and leaves in `block` what became of that.
using call_runner = std::function<outcome(int index, std::vector<int>& block, std::int64_t n)>;

// Checks the first `calls` of WEFT_EVERY_CALL on `n` items.
void expect_as_thrust(int calls, std::int64_t n, const call_runner& run);

// NOLINTNEXTLINE(bugprone-macro-parentheses): one term of a sum
#define WEFT_COUNT_CALL(...) +1
inline constexpr int calls_without_scratch = WEFT_CALLS_WITHOUT_SCRATCH(WEFT_COUNT_CALL);
inline constexpr int all_calls = WEFT_EVERY_CALL(WEFT_COUNT_CALL);

}  // namespace weft_test
