// One call of every algorithm, in a form that does not wait, on ranges whose length the test chooses.
#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <random>
#include <span>
#include <string>
#include <utility>
#include <vector>
#include <weft/group.hpp>
#include <weft/join.hpp>
#include <weft/weft.hpp>

#include "support/fixture.hpp"
#include "support/operators.hpp"

namespace weft_test {

template <class Policy>
struct named_call {
  std::string name;  // as a profiler shows it
  std::function<void(const Policy&)> make;
};

// Everything that the calls read and write, in one block.
template <class Policy>
class call_data {
 public:
  call_data(const Policy& policy, std::size_t n) : n_(n), all_(policy, image(1), 0), numbers_(policy, 2, 0) {}

  // The results in `numbers` start as -1.
  void refill(const Policy& policy, std::uint64_t seed) {
    if (std::exchange(seed_, seed) != seed || image_.empty()) image_ = image(seed);
    weft::copy(policy, image_, all_);
    weft::fill(policy, numbers_, -1);
  }

  [[nodiscard]] std::vector<std::int64_t> contents() const {
    std::vector<std::int64_t> values = numbers_.to_host();
    const std::vector<int> columns = all_.to_host();
    values.insert(values.end(), columns.begin(), columns.end());
    return values;
  }

  // How much of the contents the calls read.
  [[nodiscard]] std::ptrdiff_t inputs() const { return static_cast<std::ptrdiff_t>(numbers_.size() + 6 * n_); }

  std::span<int> items() { return column(0); }  // from -50 to 50
  std::span<int> other() { return column(1); }  // equal to `items` up to the middle
  std::span<int> keys() { return column(2); }   // sorted, in short runs
  std::span<int> other_keys() { return column(3); }
  std::span<int> indices() { return column(4); }  // a permutation
  std::span<int> sizes() { return column(5); }    // 0 or 1
  std::span<int> out() { return {column(6).data(), 2 * n_}; }
  std::span<int> more_out() { return {column(8).data(), 2 * n_}; }
  std::int64_t* numbers() { return numbers_.data(); }

 private:
  std::span<int> column(std::size_t index) { return {all_.data() + index * n_, n_}; }

  [[nodiscard]] std::vector<int> image(std::uint64_t seed) const {
    std::vector<int> all;
    const auto append = [&](const std::vector<int>& part) { all.insert(all.end(), part.begin(), part.end()); };
    auto part = random_integers<int>(n_, -50, 50, seed);
    append(part);
    part[n_ / 2] += 1;
    append(part);
    for (const std::uint64_t salt : {10, 20}) {
      part = random_integers<int>(n_, 0, static_cast<int>(n_) - 1, seed + salt);
      for (int& key : part) key = key / 3 * 3;
      std::ranges::sort(part);
      append(part);
    }
    std::iota(part.begin(), part.end(), 0);
    std::ranges::shuffle(part, std::mt19937_64(seed));
    append(part);
    append(random_integers<int>(n_, 0, 1, seed));
    all.resize(10 * n_, -7);
    return all;
  }

  std::size_t n_;
  std::uint64_t seed_ = 0;  // of the latest refill
  std::vector<int> image_;
  guarded<int, Policy> all_;
  guarded<std::int64_t, Policy> numbers_;
};

namespace call_parts {

struct is_huge {
  WEFT_HOST_DEVICE bool operator()(int x) const { return x > 1000; }
};

struct by_last_digit {
  WEFT_HOST_DEVICE bool operator()(int a, int b) const { return a % 10 < b % 10; }
};

struct double_and_square {
  WEFT_HOST_DEVICE weft::tuple<int, int> operator()(int x) const { return {2 * x, x * x}; }
};

struct pointer_into {
  int* first;
  WEFT_HOST_DEVICE int* operator()(int index) const { return first + index; }
};

}  // namespace call_parts

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define WEFT_CALL(name, ...) calls.push_back({#name, [=](const Policy& ex) { weft::name(ex, __VA_ARGS__); }})

// `cut(range)` gives the start of a range that sets a call's length, and `beside(range)` one that must be as long.
template <class Policy, class Cut, class Beside>
std::vector<named_call<Policy>> every_algorithm(call_data<Policy>& data, Cut cut, Beside beside) {
  using namespace call_parts;
  const auto in = cut(data.items());
  const auto keys = cut(data.keys());
  const auto other_keys = cut(data.other_keys());
  const auto indices = cut(data.indices());
  const auto some_other = cut(data.other());
  const auto sizes = cut(data.sizes());
  const auto places = beside(data.indices());
  const auto values = beside(data.items());
  const auto other = beside(data.other());
  const auto cells = beside(data.keys());
  const auto all = data.items();
  const auto all_other = data.other();
  const auto all_keys = data.keys();
  const auto all_rivals = data.other_keys();
  const auto out = data.out();
  const auto more_out = data.more_out();
  const auto result = weft::into(data.numbers());
  const auto both = weft::into(reinterpret_cast<std::pair<std::int64_t, std::int64_t>*>(data.numbers()));
  const std::plus<> plus;
  const std::negate<> negate;
  std::vector<named_call<Policy>> calls;

  WEFT_CALL(for_each, in, increment{});
  WEFT_CALL(fill, in, 3);
  WEFT_CALL(uninitialized_fill, in, 3);
  WEFT_CALL(tabulate, in, negate);
  WEFT_CALL(generate, in, seven{});
  WEFT_CALL(sequence, in);
  WEFT_CALL(copy, in, out);
  WEFT_CALL(copy, weft::views::reverse(in), out);
  WEFT_CALL(copy, weft::views::gather(all, indices), weft::views::transform_output(out, negate));
  WEFT_CALL(copy, weft::views::zip(weft::views::transform(in, negate), other), weft::views::zip(out, more_out));
  WEFT_CALL(uninitialized_copy, in, out);
  WEFT_CALL(swap_ranges, keys, other);
  WEFT_CALL(reverse, in);
  WEFT_CALL(reverse_copy, in, out);
  WEFT_CALL(transform, in, in, negate);
  WEFT_CALL(transform, in, other, out, plus);
  WEFT_CALL(transform_if, keys, other, out, negate, is_odd{});
  WEFT_CALL(adjacent_difference, in, out);
  WEFT_CALL(adjacent_difference, in, all);
  WEFT_CALL(gather, indices, all, out);
  WEFT_CALL(gather_if, indices, other, all, out);
  WEFT_CALL(scatter, indices, places, out);
  WEFT_CALL(scatter_if, in, places, other, out);
  WEFT_CALL(replace, in, 1, 2);
  WEFT_CALL(replace_if, keys, other, is_odd{}, 2);
  WEFT_CALL(replace_copy, in, out, 1, 2);
  WEFT_CALL(replace_copy_if, in, out, is_odd{}, 2);
  WEFT_CALL(shuffle, in, weft::seed{1, 2});
  WEFT_CALL(shuffle_copy, in, out, weft::seed{1, 2});

  WEFT_CALL(reduce, in, 5, result);
  WEFT_CALL(reduce, in, 0.5, weft::reproducible, result);
  WEFT_CALL(transform_reduce, in, negate, 0, result);
  WEFT_CALL(transform_and_reduce, in, all, double_and_square{}, 0, result);
  WEFT_CALL(inner_product, in, other, 0, result);
  WEFT_CALL(count, in, 1, result);
  WEFT_CALL(count_if, in, is_odd{}, result);
  WEFT_CALL(min_element, other_keys, std::greater<>{}, result);
  WEFT_CALL(max_element, indices, result);
  WEFT_CALL(minmax_element, indices, both);
  WEFT_CALL(reduce_by_key, keys, values, out, more_out, result);
  WEFT_CALL(run_length_encode, keys, out, more_out, result);
  WEFT_CALL(histogram, in, out.first(10), -50, 50);
  WEFT_CALL(histogram, in, other, out.first(2), weft::constant_table({-9, 0, 30}));

  WEFT_CALL(inclusive_scan, in, all);
  WEFT_CALL(exclusive_scan, in, out);
  WEFT_CALL(transform_inclusive_scan, in, out, negate, plus);
  WEFT_CALL(transform_exclusive_scan, in, out, negate, 1, plus);
  WEFT_CALL(inclusive_scan_by_key, keys, values, out);
  WEFT_CALL(exclusive_scan_by_key, keys, values, out);

  WEFT_CALL(copy_if, in, out, is_odd{}, result);
  WEFT_CALL(copy_if, keys, other, out, result);
  WEFT_CALL(remove, in, 1, result);
  WEFT_CALL(remove_if, in, is_odd{}, result);
  WEFT_CALL(remove_copy, in, out, 1, result);
  WEFT_CALL(remove_copy_if, in, out, is_odd{}, result);
  WEFT_CALL(partition, in, is_odd{}, result);
  WEFT_CALL(stable_partition, in, is_odd{}, result);
  WEFT_CALL(partition_copy, in, out, more_out, is_odd{}, result);
  WEFT_CALL(stable_partition_copy, in, out, more_out, is_odd{}, result);
  WEFT_CALL(unique, keys, result);
  WEFT_CALL(unique_copy, keys, out, result);
  WEFT_CALL(unique_count, keys, result);
  WEFT_CALL(unique_by_key, keys, values, result);
  WEFT_CALL(unique_by_key_copy, keys, values, out, more_out, result);

  WEFT_CALL(find, indices, 0, result);
  WEFT_CALL(find_if, in, is_huge{}, result);
  WEFT_CALL(find_if_not, in, is_odd{}, result);
  WEFT_CALL(any_of, keys, is_huge{}, result);
  WEFT_CALL(all_of, keys, is_huge{}, result);
  WEFT_CALL(none_of, keys, is_huge{}, result);
  WEFT_CALL(is_partitioned, keys, is_huge{}, result);
  WEFT_CALL(mismatch, in, all_other, result);
  WEFT_CALL(mismatch, all, some_other, result);
  WEFT_CALL(equal, in, some_other, result);
  WEFT_CALL(equal, in, all, result);
  WEFT_CALL(is_sorted, in, result);
  WEFT_CALL(is_sorted_until, keys, result);
  WEFT_CALL(lower_bound, keys, 3000, result);
  WEFT_CALL(upper_bound, keys, indices, out);
  WEFT_CALL(binary_search, keys, all_rivals, out);
  WEFT_CALL(equal_range, keys, 3000, both);
  WEFT_CALL(partition_point, weft::views::reverse(keys), is_huge{}, result);

  WEFT_CALL(sort, in);
  WEFT_CALL(stable_sort, in, by_last_digit{});
  WEFT_CALL(sort_by_key, in, other);
  WEFT_CALL(stable_sort_by_key, indices, weft::views::zip(values, other), weft::bits{2, 9});
  WEFT_CALL(argsort, in, out);
  WEFT_CALL(merge, keys, all_rivals, out);
  WEFT_CALL(merge_by_key, keys, other_keys, values, other, out, more_out);
  WEFT_CALL(set_union, keys, all_rivals, out, result);
  WEFT_CALL(set_intersection, keys, other_keys, out, result);
  WEFT_CALL(set_difference, all_keys, other_keys, out, result);
  WEFT_CALL(set_symmetric_difference, keys, other_keys, out, result);
  WEFT_CALL(set_union_by_key, keys, other_keys, values, other, out, more_out, result);
  WEFT_CALL(set_intersection_by_key, keys, other_keys, values, out, more_out, result);
  WEFT_CALL(set_difference_by_key, keys, other_keys, values, other, out, more_out, result);
  WEFT_CALL(set_symmetric_difference_by_key, keys, other_keys, values, other, out, more_out, result);
  WEFT_CALL(group_by, in, other, out, more_out, result);
  WEFT_CALL(distinct, in, out, weft::where(other), result);
  WEFT_CALL(scatter_reduce, in, cells, out);
  WEFT_CALL(join, keys, indices, out, more_out, weft::join_kind::full, result);
  WEFT_CALL(join_size, keys, other_keys, result);
  WEFT_CALL(is_in, in, other_keys, out);
  WEFT_CALL(sizes_to_offsets, sizes, out, result);
  const auto sources = weft::views::transform(indices, pointer_into{all.data()});
  const auto targets = weft::views::transform(indices, pointer_into{out.data()});
  WEFT_CALL(batched_copy, sources, targets, sizes);
  return calls;
}

// The calls that need at least one item, or one offset.
template <class Policy, class Cut>
std::vector<named_call<Policy>> every_call_on_some(call_data<Policy>& data, Cut cut) {
  const auto offsets = cut(data.keys());
  const auto all = data.items();
  const auto other = data.other();
  const auto out = data.out();
  const auto more_out = data.more_out();
  std::vector<named_call<Policy>> calls;

  WEFT_CALL(top_k, cut(all), out.first(1), more_out.first(1));
  calls.push_back({"nth_element", [=](const Policy& ex) {
                     weft::nth_element(ex, cut(all), 0);
                     weft::copy(ex, all.first(1), out);
                     weft::sort(ex, cut(all));  // the rest is in no set order
                   }});
  WEFT_CALL(segmented_reduce, all, offsets, out, 1);
  WEFT_CALL(segmented_inclusive_scan, all, offsets, out);
  WEFT_CALL(segmented_exclusive_scan, all, offsets, all);
  WEFT_CALL(segmented_sort, all, offsets);
  WEFT_CALL(segmented_sort_by_key, all, other, offsets, call_parts::by_last_digit{});
  WEFT_CALL(segmented_argsort, all, offsets, out);
  WEFT_CALL(segmented_top_k, all, offsets, 2, out, more_out);
  return calls;
}

}  // namespace weft_test
