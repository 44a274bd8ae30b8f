// Outputs that need room only for the result.
#include <algorithm>
#include <span>
#include <string>
#include <weft/weft.hpp>

#include "support/fixture.hpp"
#include "support/operators.hpp"

namespace weft_test {
namespace {

template <class Policy>
class OutputRoom : public policy_test<Policy> {
 protected:
  // `call(out)` returns how many items it wrote to `out`, which the error calls `name`.
  template <class Call>
  void check(std::size_t most, const std::string& name, Call call) const {
    SCOPED_TRACE(name);
    auto ample = this->template poisoned<int>(most);
    const std::int64_t needed = call(std::span<int>(ample));
    auto exact = this->template poisoned<int>(needed, 1);
    EXPECT_EQ(call(std::span<int>(exact)), needed);
    EXPECT_TRUE(same_bits(exact.to_host(), front_of(ample, needed)));
    for (const std::int64_t size : {std::int64_t{0}, needed / 2, needed - 1}) {
      auto out = this->template poisoned<int>(size);
      EXPECT_EQ(error_message_of([&] { call(std::span<int>(out)); }),
                "weft::" + name + " has " + std::to_string(size) + " elements, but needs " + std::to_string(needed));
      EXPECT_EQ(std::ssize(out.to_host()), size);  // checks the canaries
    }
  }

  [[nodiscard]] auto sorted_keys(std::size_t n, std::uint64_t seed) const {
    auto keys = random_integers<int>(n, 0, static_cast<int>(n), seed);
    std::ranges::sort(keys);
    return this->upload(keys);
  }
};

TYPED_TEST_SUITE(OutputRoom, policies, );

TYPED_TEST(OutputRoom, AnExactFitWorksAndLessIsAFault) {
  const auto ex = this->policy();
  for (const std::size_t n : {100, 300'007}) {
    auto left = this->sorted_keys(n, 1);
    auto right = this->sorted_keys(n, 2);
    auto spare = this->template poisoned<int>(2 * n);
    const std::span<int> keys(left);
    const std::span<int> other(right);
    const std::span<int> values = keys;
    const std::span<int> more(spare);
    using out = std::span<int>;
    this->check(n, "copy_if: `out`", [&](out to) { return weft::copy_if(ex, keys, to, is_odd{}); });
    this->check(n, "partition_copy: `chosen`",
                [&](out to) { return weft::partition_copy(ex, keys, to, more, is_odd{}); });
    this->check(n, "partition_copy: `others`",
                [&](out to) { return std::ssize(keys) - weft::partition_copy(ex, keys, more, to, is_odd{}); });
    this->check(n, "unique_copy: `out`", [&](out to) { return weft::unique_copy(ex, keys, to); });
    this->check(n, "unique_by_key_copy: `out_values`",
                [&](out to) { return weft::unique_by_key_copy(ex, keys, other, more, to); });
    this->check(n, "reduce_by_key: `out_keys`", [&](out to) { return weft::reduce_by_key(ex, keys, other, to, more); });
    this->check(n, "reduce_by_key: `out_values`",
                [&](out to) { return weft::reduce_by_key(ex, keys, other, more, to); });
    this->check(n, "run_length_encode: `lengths`", [&](out to) { return weft::run_length_encode(ex, keys, more, to); });
    this->check(2 * n, "set_union: `out`", [&](out to) { return weft::set_union(ex, keys, other, to); });
    this->check(n, "set_intersection: `out`", [&](out to) { return weft::set_intersection(ex, keys, other, to); });
    this->check(n, "set_difference_by_key: `out_values`",
                [&](out to) { return weft::set_difference_by_key(ex, keys, other, values, values, more, to); });
  }
}

}  // namespace
}  // namespace weft_test
