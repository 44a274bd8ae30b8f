#include "support/thrust_oracle.hpp"

#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CPP
#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/equal.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/gather.h>
#include <thrust/generate.h>
#include <thrust/inner_product.h>
#include <thrust/logical.h>
#include <thrust/merge.h>
#include <thrust/mismatch.h>
#include <thrust/partition.h>
#include <thrust/remove.h>
#include <thrust/replace.h>
#include <thrust/reverse.h>
#include <thrust/scan.h>
#include <thrust/scatter.h>
#include <thrust/sequence.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>
#include <thrust/swap.h>
#include <thrust/tabulate.h>
#include <thrust/transform_reduce.h>
#include <thrust/transform_scan.h>
#include <thrust/uninitialized_copy.h>
#include <thrust/uninitialized_fill.h>
#include <thrust/unique.h>

#include <algorithm>
#include <numeric>
#include <string_view>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

std::vector<int> fresh_block(std::int64_t n) {
  std::vector<int> block = random_integers<int>(arrays::count * 2 * n + 1, 0, 99);
  const arrays in(block.data(), n);
  std::sort(in.left, in.left + n);
  std::sort(in.right, in.right + n);
  std::iota(in.map, in.map + n, 0);
  std::shuffle(in.map, in.map + n, std::mt19937(1));
  return block;
}

// Makes equal what the libraries are free to leave different.
void settle(std::string_view name, const outcome& result, std::vector<int>& block, std::int64_t n) {
  if (name == "partition") {
    std::sort(block.begin(), block.begin() + result.first);
    std::sort(block.begin() + result.first, block.begin() + n);
  } else if (name == "remove" || name == "remove_if" || name == "unique" || name == "unique_by_key") {
    for (const std::int64_t end : {result.first, result.second}) {
      if (end >= 0 && n > 0) std::fill_n(block.begin() + end, n - end % (2 * n), 0);
    }
  }
}

}  // namespace

void expect_as_thrust(int calls, std::int64_t n, const call_runner& run) {
  const std::vector<int> fresh = fresh_block(n);
  std::vector<int> expected = fresh;
  const arrays in(expected.data(), n);
  int* const x = in.x;
  int* const y = in.y;
  int* const left = in.left;
  int* const right = in.right;
  int* const map = in.map;
  int* const out = in.out;
  int* const more = in.more;

  int index = 0;
  const auto check = [&](const char* name, const char* arguments, const std::function<outcome()>& oracle) {
    if (index >= calls) return;
    SCOPED_TRACE(testing::Message() << name << "(" << arguments << "), n = " << n);
    std::ranges::copy(fresh, expected.begin());
    std::vector<int> actual = fresh;
    const outcome wanted = oracle();
    const outcome got = run(index++, actual, n);
    ASSERT_EQ(std::pair(got.first, got.second), std::pair(wanted.first, wanted.second));
    settle(name, wanted, expected, n);
    settle(name, got, actual, n);
    EXPECT_TRUE(same_bits(actual, expected));
  };
#define WEFT_CHECK_CALL(name, ...) \
  check(#name, #__VA_ARGS__, [&] { return outcome_of(in, [&] { return thrust::name(thrust::seq, __VA_ARGS__); }); });
  WEFT_EVERY_CALL(WEFT_CHECK_CALL)
  EXPECT_EQ(index, calls);
}

}  // namespace weft_test
