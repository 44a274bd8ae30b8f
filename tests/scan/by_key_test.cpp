#include <functional>
#include <weft/reduce.hpp>
#include <weft/scan.hpp>
#include <weft/views.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

template <class T>
struct scanned_runs {
  std::vector<T> inclusive;
  std::vector<T> exclusive;
  std::vector<int> keys;
  std::vector<T> totals;
};

template <class T, class Op>
scanned_runs<T> scan_each_run(const std::vector<int>& keys, const std::vector<T>& values, const T& init, Op op) {
  scanned_runs<T> runs;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (i == 0 || keys[i] != keys[i - 1]) {
      runs.exclusive.push_back(init);
      runs.keys.push_back(keys[i]);
      runs.totals.push_back(values[i]);
    } else {
      runs.exclusive.push_back(op(init, runs.totals.back()));
      runs.totals.back() = op(runs.totals.back(), values[i]);
    }
    runs.inclusive.push_back(runs.totals.back());
  }
  return runs;
}

template <class Policy>
class ByKey : public policy_test<Policy> {
 protected:
  template <class T, class Op>
  void check(const std::vector<T>& values, int longest_run, const T& init, Op op, std::size_t shift) const {
    SCOPED_TRACE(testing::Message() << values.size() << " items in runs of up to " << longest_run);
    const auto host_keys = random_runs(values.size(), longest_run);
    const auto expected = scan_each_run(host_keys, values, init, op);
    const auto keys = this->upload(host_keys, shift);
    auto items = this->upload(values, shift);
    auto out_keys = this->template poisoned<int>(values.size());
    auto out = this->template poisoned<T>(values.size());

    const std::int64_t runs = weft::reduce_by_key(this->policy(), keys, items, out_keys, out, std::equal_to<>{}, op);
    auto expected_keys = expected.keys;
    expected_keys.resize(values.size(), -1);  // the poison
    EXPECT_TRUE(same_bits(out_keys.to_host(), expected_keys));
    EXPECT_TRUE(same_bits(front_of(out, runs), expected.totals));
    weft::exclusive_scan_by_key(this->policy(), keys, items, items, init, std::equal_to<>{}, op);
    EXPECT_TRUE(same_bits(items.to_host(), expected.exclusive));
  }
};

TYPED_TEST_SUITE(ByKey, policies_and_seq, );

TYPED_TEST(ByKey, KeepsOperandOrderAtAnyLengthOfRuns) {
  for (const int longest_run : {1, 4, 150, 100000}) {
    for (const std::size_t n : awkward_lengths) {
      this->check(random_affine_maps<2>(n), longest_run, affine_map<2>(5, 7), compose{}, n % 2);
    }
    this->check(random_affine_maps<96>(3001), longest_run, affine_map<96>(5, 7), compose{}, 0);
    this->check(random_values<unsigned>(many_tiles / 2), longest_run, 7U, std::plus<>{}, 0);
  }
}

TYPED_TEST(ByKey, AScanMayOverwriteItsKeys) {
  for (const int longest_run : {2, 50000}) {
    const auto host_keys = random_runs(3000017, longest_run);
    const auto values = random_integers<int>(host_keys.size(), -9, 9);
    auto keys = this->upload(host_keys);
    weft::inclusive_scan_by_key(this->policy(), keys, this->upload(values), keys);
    EXPECT_TRUE(same_bits(keys.to_host(), scan_each_run(host_keys, values, 0, std::plus<>{}).inclusive));
  }
}

TYPED_TEST(ByKey, FloatScansAreAccurateAndRepeatable) {
  constexpr int n = 250000;
  auto out = this->template poisoned<float>(n);
  const auto scan = [&] {
    weft::inclusive_scan_by_key(this->policy(), weft::views::repeat(1, n), weft::views::repeat(0.1F, n), out);
    return out.to_host();
  };
  const auto first = scan();
  EXPECT_NEAR(first.back(), 25000, 2);
  for (int run = 0; run < 100; ++run) ASSERT_TRUE(same_bits(scan(), first));
}

TYPED_TEST(ByKey, RunLengthsAreCounted) {
  const auto keys = random_runs(100003, 300);
  const auto expected = scan_each_run(keys, std::vector(keys.size(), 1), 0, std::plus<>{});
  auto out_keys = this->template poisoned<int>(keys.size());
  auto lengths = this->template poisoned<int>(keys.size());
  auto runs = weft::make_scalar<std::int64_t>(this->policy());
  weft::run_length_encode(this->policy(), this->upload(keys), out_keys, lengths, weft::into(runs));
  EXPECT_TRUE(same_bits(front_of(out_keys, runs.value()), expected.keys));
  EXPECT_TRUE(same_bits(front_of(lengths, runs.value()), expected.totals));
}

TYPED_TEST(ByKey, RefusesMisuseBeforeWriting) {
  auto keys = this->upload(std::vector<int>(300));
  auto out = this->template poisoned<int>(300);
  auto bytes = this->template poisoned<std::uint8_t>(300);
  EXPECT_EQ(error_message_of([&] { weft::run_length_encode(this->policy(), keys, out, bytes); }),
            "weft::run_length_encode: `lengths` holds numbers up to 255, but there are 300 keys");
  EXPECT_THAT(error_message_of([&] { weft::run_length_encode(this->policy(), keys, keys, weft::views::discard()); }),
              testing::HasSubstr("`out_keys` overlaps `keys`"));
  EXPECT_EQ(
      error_message_of([&] { weft::inclusive_scan_by_key(this->policy(), keys, this->upload(std::vector{1}), out); }),
      "weft::inclusive_scan_by_key: `values` has 1 elements, but `keys` has 300");
}

}  // namespace
}  // namespace weft_test
