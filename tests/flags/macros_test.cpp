// weft's headers after macros named `min` and `max`, and its numbers without CUDA's conversions.
#include <gmock/gmock.h>

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-suspicious-include)
#define min(a, b) (a < b ? a : b)
#define max(a, b) (a < b ? b : a)

#include <weft/distributed.hpp>
#include <weft/streamed.hpp>
#include <weft/threads.hpp>
#include <weft/weft.hpp>

TEST(Macros, AreStillDefinedAfterTheHeaders) { EXPECT_EQ(max(1, 2.5) + min(1, 2.5), 3.5); }

#undef min
#undef max

#include "numbers/numbers_test.cpp"
// NOLINTEND(bugprone-macro-parentheses, bugprone-suspicious-include)
