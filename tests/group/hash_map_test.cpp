#include <limits>
#include <map>
#include <new>
#include <weft/hash_map.hpp>
#include <weft/transform.hpp>
#include <weft/views.hpp>

#include "group/oracle.hpp"
#include "support/fixture.hpp"
#include "support/rationed_resource.hpp"

namespace weft_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using map_type = weft::hash_map<std::uint64_t, std::uint64_t>;
using entries = std::map<std::uint64_t, std::uint64_t>;

#ifdef __CUDACC__
constexpr std::size_t batch_keys = 100'003;
#else
constexpr std::size_t batch_keys = 3001;
#endif

template <class Policy>
class HashMap : public policy_test<Policy> {
 protected:
  [[nodiscard]] entries entries_of(const map_type& map) const {
    auto keys = this->template poisoned<std::uint64_t>(map.size());
    auto values = this->template poisoned<std::uint64_t>(map.size());
    EXPECT_EQ(map.copy_to(this->policy(), keys, values), map.size());
    const auto found_keys = keys.to_host();
    const auto found_values = values.to_host();
    EXPECT_TRUE(std::ranges::is_sorted(found_keys));
    entries found;
    for (std::size_t i = 0; i < found_keys.size(); ++i) found.emplace_hint(found.end(), found_keys[i], found_values[i]);
    return found;
  }

  void check_look_ups(const map_type& map, const entries& expected, const std::vector<std::uint64_t>& keys) const {
    std::vector<std::uint64_t> wanted_values;
    std::vector<char> wanted_flags;
    for (const std::uint64_t key : keys) {
      wanted_flags.push_back(expected.contains(key) ? 1 : 0);
      wanted_values.push_back(expected.contains(key) ? expected.at(key) : 77);
    }
    auto values = this->template poisoned<std::uint64_t>(keys.size());
    auto flags = this->template poisoned<char>(keys.size());
    map.find(this->policy(), this->upload(keys), values, 77);
    map.contains(this->policy(), this->upload(keys), flags);
    EXPECT_TRUE(same_bits(values.to_host(), wanted_values));
    EXPECT_TRUE(same_bits(flags.to_host(), wanted_flags));
  }

  void insert(map_type& map, const std::vector<std::uint64_t>& keys) const {
    map.insert(this->policy(), this->upload(keys), this->upload(keys));
  }
};

TYPED_TEST_SUITE(HashMap, policies, );

TYPED_TEST(HashMap, FollowsStdMapThroughARandomHistory) {
  map_type map;
  entries expected;
  for (std::uint64_t step = 0; step < 24; ++step) {
    const std::size_t n = batch_keys >> spread(step) % 5 * 3;
    const auto keys = keys_among<std::uint64_t>(n, step % 4 == 0 ? 5 : 2 * batch_keys, step);
    const auto values = random_values<std::uint64_t>(n, 100 + step);
    this->check_look_ups(map, expected, keys);
    const auto before = std::ssize(expected);
    for (std::size_t i = 0; i < n; ++i) {
      if (step % 3 == 0) expected.erase(keys[i]);
      if (step % 3 == 1) expected.emplace(keys[i], values[i]);
      if (step % 3 == 2) expected[keys[i]] = values[i];
    }
    const std::int64_t change = step % 3 == 0 ? -map.erase(this->policy(), this->upload(keys))
                                : step % 3 == 1
                                    ? map.insert(this->policy(), this->upload(keys), this->upload(values))
                                    : map.insert_or_assign(this->policy(), this->upload(keys), this->upload(values));
    ASSERT_EQ(change, std::ssize(expected) - before) << step;
    ASSERT_TRUE(this->entries_of(map) == expected) << step;
  }
}

TYPED_TEST(HashMap, NoKeyIsReservedOrSlow) {
  for (const distribution& each : colliding_keys) {
    auto keys = each.keys<std::uint64_t>(batch_keys);
    keys.insert(keys.end(), {~0ULL, ~0ULL - 1});
    map_type map;
    this->insert(map, keys);
    entries expected;
    for (const std::uint64_t key : keys) expected[key] = key;
    this->check_look_ups(map, expected, keys);
  }
}

TYPED_TEST(HashMap, KeysOfSeveralColumnsWithZerosAndNans) {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  weft::hash_map<std::pair<int, double>, int> map;
  const auto days = this->upload(std::vector{1, 1, 1, 1, 2});
  const auto prices = this->upload(std::vector{0.0, -0.0, nan, -nan, nan});
  EXPECT_EQ(map.insert(this->policy(), weft::views::zip(days, prices), weft::views::iota(5)), 3);
  auto values = this->template poisoned<int>(5);
  map.find(this->policy(), weft::views::zip(days, prices), values);
  EXPECT_THAT(values.to_host(), ElementsAre(0, 0, 2, 2, 4));
}

TYPED_TEST(HashMap, KeepsWhatItHadIfItCannotGrow) {
  const std::vector<std::uint64_t> first_keys{3, 1, 2};
  const auto more = this->upload(keys_among<std::uint64_t>(batch_keys, ~0ULL));
  int failures = 0;
  for (int allowance = 2;; ++allowance, ++failures) {
    rationed_resource resource(this->policy(), allowance);
    map_type map(this->policy().with(resource), first_keys.size());
    this->insert(map, first_keys);
    try {
      EXPECT_EQ(map.insert(this->policy().with(resource), more, more), batch_keys);
      break;
    } catch (const std::bad_alloc&) {
      EXPECT_EQ(this->entries_of(map), (entries{{1, 1}, {2, 2}, {3, 3}})) << allowance;
    }
  }
  EXPECT_GE(failures, 4);
}

TYPED_TEST(HashMap, DoesNotGrowWithErasedOrRepeatedKeys) {
  rationed_resource resource(this->policy(), 1000);
  map_type map(this->policy().with(resource), 200);
  const std::size_t table_bytes = resource.bytes_given();
  for (std::uint64_t round = 0; round < 40; ++round) {
    const auto keys = random_values<std::uint64_t>(100, round);
    const std::size_t before = resource.bytes_given();
    this->insert(map, keys);
    this->insert(map, keys);
    EXPECT_EQ(map.erase(this->policy(), this->upload(keys)), 100);
    EXPECT_LE(resource.bytes_given() - before, 2 * table_bytes);
  }
  EXPECT_TRUE(map.empty());
}

TYPED_TEST(HashMap, CopiesAreIndependent) {
  map_type map;
  this->insert(map, {1, 2});
  map_type copy = map;
  map.clear(this->policy());
  this->insert(copy, {3});
  EXPECT_EQ(this->entries_of(map), entries{});
  map = std::move(copy);
  EXPECT_EQ(this->entries_of(map), (entries{{1, 1}, {2, 2}, {3, 3}}));
}

struct double_if_present {
  weft::hash_map_view<std::uint64_t, std::uint64_t> map;

  WEFT_HOST_DEVICE void operator()(std::uint64_t key) const {
    if (map.contains(key)) *map.find(key) *= 2;
  }
};

TYPED_TEST(HashMap, AViewFindsAndChangesValues) {
  map_type map;
  const auto keys = this->upload(std::vector<std::uint64_t>{2, 9});
  weft::for_each(this->policy(), keys, double_if_present{map.view()});
  this->insert(map, {1, 2});
  weft::for_each(this->policy(), keys, double_if_present{map.view()});
  EXPECT_EQ(this->entries_of(map), (entries{{1, 1}, {2, 4}}));
}

TYPED_TEST(HashMap, RefusesBadArguments) {
  map_type map;
  auto keys = this->upload(std::vector<std::uint64_t>{1, 2, 3});
  auto two = this->template poisoned<std::uint64_t>(2);
  EXPECT_THAT(error_message_of([&] { map.insert(this->policy(), keys, two); }), HasSubstr("`values` has 2 elements"));
  map.insert(this->policy(), keys, keys);
  EXPECT_THAT(error_message_of([&] { map.find(this->policy(), keys, two); }),
              HasSubstr("`values` has 2 elements, but needs 3"));
  EXPECT_THAT(error_message_of([&] { map.copy_to(this->policy(), keys, two); }),
              HasSubstr("`values` has 2 elements, but needs 3"));
  EXPECT_THROW(map.reserve(this->policy(), std::size_t{1} << 59), std::bad_alloc);
  EXPECT_EQ(map.size(), 3);
}

}  // namespace
}  // namespace weft_test
