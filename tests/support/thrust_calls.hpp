// One call of each form of each of Thrust's algorithms, spelled so that it can go to either library.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/core/config.hpp>

#include "support/operators.hpp"

namespace weft_test {

struct is_small {
  WEFT_HOST_DEVICE bool operator()(int x) const { return x < 40; }
};

struct tripled {
  WEFT_HOST_DEVICE int operator()(std::int64_t x) const { return 3 * static_cast<int>(x); }
};

struct larger {
  WEFT_HOST_DEVICE int operator()(int a, int b) const { return a < b ? b : a; }
};

struct same_tens {
  WEFT_HOST_DEVICE bool operator()(int a, int b) const { return a / 10 == b / 10; }
};

struct by_tens {
  WEFT_HOST_DEVICE bool operator()(int a, int b) const { return a / 10 < b / 10; }
};

// The arrays that the calls use, in one block. Each has room for 2n items.
struct arrays {
  static constexpr int count = 7;

  WEFT_HOST_DEVICE arrays(int* block, std::int64_t n)
      : n(n),
        x(block),
        y(x + 2 * n),
        left(y + 2 * n),
        right(left + 2 * n),
        map(right + 2 * n),
        out(map + 2 * n),
        more(out + 2 * n) {}

  std::int64_t n;
  int* x;  // from 0 to 99, like y
  int* y;
  int* left;  // the same, sorted, like right
  int* right;
  int* map;  // a permutation
  int* out;
  int* more;
};

// What a call returned. A pointer becomes its place in the block.
struct outcome {
  std::int64_t first = -1;
  std::int64_t second = -1;
};

WEFT_DETAIL_BEGIN_HOST_DEVICE
template <class Call>
WEFT_HOST_DEVICE outcome outcome_of(const arrays& in, const Call& call) {
  using result = decltype(call());
  if constexpr (std::is_void_v<result>) {
    call();
    return {};
  } else if constexpr (std::is_pointer_v<result>) {
    return {call() - in.x};
  } else if constexpr (std::is_integral_v<result>) {
    return {call()};
  } else {
    const result both = call();
    return {both.first - in.x, both.second - in.x};
  }
}
WEFT_DETAIL_END_HOST_DEVICE

}  // namespace weft_test

// clang-format off
#define WEFT_SET_CALLS(CALL, name)                                            \
  CALL(name, left, left + n, right, right + n / 2, out)                       \
  CALL(name, left, left + n / 2, right, right + n, out, by_tens{})

// `CALL(name, arguments...)` may use the members of `arrays` by their names.
#define WEFT_CALLS_WITHOUT_SCRATCH(CALL)                                      \
  CALL(adjacent_difference, x, x + n, out)                                    \
  CALL(adjacent_difference, x, x + n, x, larger{})                            \
  CALL(all_of, x, x + n, is_odd{})                                            \
  CALL(any_of, x, x + n, is_odd{})                                            \
  CALL(binary_search, left, left + n, 50)                                     \
  CALL(binary_search, left, left + n / 2, x, x + n, out)                      \
  CALL(copy, x, x + n, out)                                                   \
  CALL(copy_if, x, x + n, out, is_odd{})                                      \
  CALL(copy_if, x, x + n, y, out, is_odd{})                                   \
  CALL(copy_n, x, n, out)                                                     \
  CALL(count, x, x + n, 50)                                                   \
  CALL(count_if, x, x + n, is_odd{})                                          \
  CALL(equal, x, x + n, y)                                                    \
  CALL(equal, x, x + n, x, same_tens{})                                       \
  CALL(equal_range, left, left + n, 50, by_tens{})                            \
  CALL(exclusive_scan, x, x + n, out, 5)                                      \
  CALL(exclusive_scan_by_key, left, left + n, x, out)                         \
  CALL(exclusive_scan_by_key, left, left + n, x, out, 50, same_tens{}, larger{}) \
  CALL(fill, out, out + n, 7)                                                 \
  CALL(fill_n, out, n, 7)                                                     \
  CALL(find, x, x + n, 50)                                                    \
  CALL(find_if, x, x + n, is_odd{})                                           \
  CALL(find_if_not, x, x + n, is_odd{})                                       \
  CALL(for_each, x, x + n, increment{})                                       \
  CALL(for_each_n, x, n, increment{})                                         \
  CALL(gather, map, map + n, x, out)                                          \
  CALL(gather_if, map, map + n, y, x, out)                                    \
  CALL(gather_if, map, map + n, y, x, out, is_odd{})                          \
  CALL(generate, out, out + n, seven{})                                       \
  CALL(generate_n, out, n, seven{})                                           \
  CALL(inclusive_scan, x, x + n, out)                                         \
  CALL(inclusive_scan_by_key, left, left + n, x, out)                         \
  CALL(inner_product, x, x + n, y, 5)                                         \
  CALL(inner_product, x, x + n, y, 5, larger{}, larger{})                     \
  CALL(is_partitioned, left, left + n, is_small{})                            \
  CALL(is_partitioned, x, x + n, is_small{})                                  \
  CALL(is_sorted, left, left + n)                                             \
  CALL(is_sorted_until, x, x + n, by_tens{})                                  \
  CALL(lower_bound, left, left + n, 50)                                       \
  CALL(lower_bound, left, left + n, x, x + n, out, by_tens{})                 \
  CALL(max_element, x, x + n)                                                 \
  CALL(merge, left, left + n, right, right + n / 2, out)                      \
  CALL(merge_by_key, left, left + n, right, right + n / 2, x, y, out, more)   \
  CALL(min_element, x, x + n, by_tens{})                                      \
  CALL(minmax_element, x, x + n)                                              \
  CALL(mismatch, left, left + n, right, same_tens{})                          \
  CALL(none_of, x, x + n, is_odd{})                                           \
  CALL(partition, x, x + n, is_odd{})                                         \
  CALL(partition, x, x + n, y, is_odd{})                                      \
  CALL(partition_point, left, left + n, is_small{})                           \
  CALL(reduce, x, x + n)                                                      \
  CALL(reduce_by_key, left, left + n, x, out, more)                           \
  CALL(reduce_by_key, left, left + n, x, out, more, same_tens{}, larger{})    \
  CALL(remove, x, x + n, 50)                                                  \
  CALL(remove_copy, x, x + n, out, 50)                                        \
  CALL(remove_copy_if, x, x + n, out, is_odd{})                               \
  CALL(remove_copy_if, x, x + n, y, out, is_odd{})                            \
  CALL(remove_if, x, x + n, is_odd{})                                         \
  CALL(remove_if, x, x + n, y, is_odd{})                                      \
  CALL(replace, x, x + n, 50, -1)                                             \
  CALL(replace_copy, x, x + n, out, 50, -1)                                   \
  CALL(replace_copy_if, x, x + n, out, is_odd{}, -1)                          \
  CALL(replace_copy_if, x, x + n, y, out, is_odd{}, -1)                       \
  CALL(replace_if, x, x + n, is_odd{}, -1)                                    \
  CALL(replace_if, x, x + n, y, is_odd{}, -1)                                 \
  CALL(reverse, x, x + n)                                                     \
  CALL(reverse_copy, x, x + n, out)                                           \
  CALL(scatter, x, x + n, map, out)                                           \
  CALL(scatter_if, x, x + n, map, y, out)                                     \
  CALL(scatter_if, x, x + n, map, y, out, is_odd{})                           \
  CALL(sequence, out, out + n)                                                \
  CALL(sequence, out, out + n, 5, -3)                                         \
  WEFT_SET_CALLS(CALL, set_difference)                                        \
  WEFT_SET_CALLS(CALL, set_intersection)                                      \
  WEFT_SET_CALLS(CALL, set_symmetric_difference)                              \
  WEFT_SET_CALLS(CALL, set_union)                                             \
  CALL(set_difference_by_key, left, left + n, right, right + n, x, y, out, more) \
  CALL(set_intersection_by_key, left, left + n, right, right + n, x, out, more) \
  CALL(set_symmetric_difference_by_key, left, left + n, right, right + n, x, y, out, more) \
  CALL(set_union_by_key, left, left + n, right, right + n, x, y, out, more)   \
  CALL(sort, left, left + n, by_tens{})                                       \
  CALL(sort_by_key, x, x + n, y, by_tens{})                                   \
  CALL(stable_partition_copy, x, x + n, out, more, is_odd{})                  \
  CALL(stable_partition_copy, x, x + n, y, out, more, is_odd{})               \
  CALL(partition_copy, x, x + n, out, more, is_odd{})                         \
  CALL(partition_copy, x, x + n, y, out, more, is_odd{})                      \
  CALL(stable_sort, x, x + n, by_tens{})                                      \
  CALL(stable_sort_by_key, x, x + n, y, by_tens{})                            \
  CALL(swap_ranges, x, x + n, y)                                              \
  CALL(tabulate, out, out + n, tripled{})                                     \
  CALL(transform, x, x + n, out, tripled{})                                   \
  CALL(transform, x, x + n, y, out, larger{})                                 \
  CALL(transform_exclusive_scan, x, x + n, out, tripled{}, 5, larger{})       \
  CALL(transform_if, x, x + n, out, tripled{}, is_odd{})                      \
  CALL(transform_if, x, x + n, y, out, tripled{}, is_odd{})                   \
  CALL(transform_if, x, x + n, y, map, out, larger{}, is_odd{})               \
  CALL(transform_inclusive_scan, x, x + n, out, tripled{}, larger{})          \
  CALL(transform_inclusive_scan, x, x + n, out, tripled{}, 150, larger{})     \
  CALL(transform_reduce, x, x + n, tripled{}, 5, larger{})                    \
  CALL(uninitialized_copy, x, x + n, out)                                     \
  CALL(uninitialized_copy_n, x, n, out)                                       \
  CALL(uninitialized_fill, out, out + n, 7)                                   \
  CALL(uninitialized_fill_n, out, n, 7)                                       \
  CALL(unique, left, left + n)                                                \
  CALL(unique_by_key, left, left + n, x, same_tens{})                         \
  CALL(unique_by_key_copy, left, left + n, x, out, more, same_tens{})         \
  CALL(unique_copy, left, left + n, out)                                      \
  CALL(unique_count, left, left + n)                                          \
  CALL(upper_bound, left, left + n, 50)                                       \
  CALL(upper_bound, left, left + n, x, x + n, out)

#define WEFT_EVERY_CALL(CALL)                                                 \
  WEFT_CALLS_WITHOUT_SCRATCH(CALL)                                            \
  CALL(stable_partition, x, x + n, is_odd{})                                  \
  CALL(stable_partition, x, x + n, y, is_odd{})
// clang-format on

// The body of a function that makes call number `index` of weft's, given `policy` and the arrays `in`.
#define WEFT_MAKE_CALL(name, ...) \
  if (index-- == 0) return outcome_of(in, [&] { return weft::name(policy, __VA_ARGS__); });
#define WEFT_MAKE_ONE_OF(CALLS) \
  const std::int64_t n = in.n;  \
  int* const x = in.x;          \
  int* const y = in.y;          \
  int* const left = in.left;    \
  int* const right = in.right;  \
  int* const map = in.map;      \
  int* const out = in.out;      \
  int* const more = in.more;    \
  CALLS(WEFT_MAKE_CALL)         \
  return {}
