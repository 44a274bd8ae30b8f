// Whatever goes wrong on one rank, every rank gets an error, and can go on.
#include <cstdint>
#include <functional>
#include <limits>
#include <new>
#include <stdexcept>
#include <string>
#include <vector>

#include "ranks.hpp"
#include "support/rationed_resource.hpp"
#include "support/sorting.hpp"

namespace weft_test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

WEFT_SUITE_ON_EVERY_RANK(DistributedFailures);

TYPED_TEST(DistributedFailures, OneRanksMisuseReachesAllBeforeAnyWrites) {
  this->on_every_rank([](const auto& all) {
    const int failing_rank = all.ranks() - 1;
    const auto values = random_values<std::uint32_t>(1000);
    auto keys = scattered(all, values, weft::shards::even(1000, all.ranks()));
    auto resized = keys;
    if (all.rank() == failing_rank) resized.local().pop_back();
    const std::string where = all.rank() == failing_rank ? "weft::" : "failed on rank " + std::to_string(failing_rank);

    EXPECT_THAT(error_message_of([&] { weft::sort_by_key(all, keys, resized); }),
                AllOf(HasSubstr(where), HasSubstr("sort_by_key: `values` has a local part of")));
    EXPECT_THAT(error_message_of([&] { weft::transform(all, resized, keys, std::negate<>{}); }), HasSubstr(where));
    EXPECT_THAT(error_message_of([&] { weft::inclusive_scan(all, resized, keys); }), HasSubstr(where));
    EXPECT_THAT(error_message_of([&] { weft::reduce(all, resized); }), HasSubstr(where));
    EXPECT_THAT(error_message_of([&] { weft::copy(all, resized, keys); }), HasSubstr(where));
    auto counts = weft::make_vector<int>(all.local(), 4);
    EXPECT_THAT(error_message_of([&] { weft::histogram(all, keys, counts, 0, all.rank() == failing_rank ? 0 : 9); }),
                HasSubstr(where));
    EXPECT_TRUE(holds_part_of(keys, values));
  });
}

TYPED_TEST(DistributedFailures, ShapesAreChecked) {
  this->on_every_rank([](const auto& all) {
    auto x = weft::make_vector<double>(all, 10);
    auto y = weft::make_vector<double>(all, 12);
    auto a = weft::make_matrix<double>(all, 10, 10);
    auto b = weft::make_matrix<double>(all, 10, 12);
    EXPECT_THAT(error_message_of([&] { weft::linalg::dot(all, x, y); }), HasSubstr(", but `x` has"));
    EXPECT_THAT(error_message_of([&] { weft::copy(all, x, y); }), HasSubstr("`out` has 12 elements, but `in` has 10"));
    EXPECT_THAT(error_message_of([&] { weft::linalg::matrix_vector_product(all, a, y, x); }),
                HasSubstr("`x` has 12 elements, but `a` has 10 columns"));
    EXPECT_THAT(error_message_of([&] { weft::linalg::matrix_vector_product(all, a, x, x); }),
                HasSubstr("`z` overlaps `x`"));
    EXPECT_THAT(error_message_of([&] { weft::linalg::matrix_product(all, a, b, b); }), HasSubstr("`c` overlaps `b`"));
    EXPECT_THAT(error_message_of([&] { weft::linalg::matrix_product(all, a, b, a); }), HasSubstr("`c` has 10 columns"));
    EXPECT_THAT(error_message_of([&] { weft::make_vector<int>(all, -1); }), HasSubstr("`size` is -1"));
    EXPECT_THAT(error_message_of([&] { weft::make_vector<int>(all, weft::shards::even(9, 9)); }),
                HasSubstr("has 9 shards"));
    auto keys = weft::make_vector<std::uint32_t>(all, 10);
    auto best = weft::make_vector<std::uint32_t>(all.local(), 11);
    EXPECT_THAT(error_message_of([&] { weft::top_k(all, keys, best); }), HasSubstr("`keys` has only 10"));
  });
}

TYPED_TEST(DistributedFailures, RanksThatDisagreeAreTold) {
  this->on_every_rank(
      [](const auto& all) {
        const bool odd_one = all.rank() == 1;
        const auto told = HasSubstr(all.ranks() > 1 ? "ranks 0 and 1 differ" : "not refused");
        auto x = weft::make_vector<std::uint32_t>(all, 100);
        auto y = weft::make_vector<std::uint32_t>(all, 101);
        auto counts = weft::make_vector<int>(all.local(), odd_one ? 5 : 6);
        EXPECT_THAT(error_message_of([&] { weft::make_vector<int>(all, odd_one ? 5 : 6); }), told);
        EXPECT_THAT(error_message_of([&] { weft::sort(all, odd_one ? x : y); }), told);
        EXPECT_THAT(error_message_of([&] { weft::histogram(all, x, counts, 0, 9); }), told);
        auto two = weft::make_vector<int>(all.local(), 2);
        const auto edges = weft::make_vector(all.local(), std::vector{0.0F, odd_one ? 4.5F : 4.0F, 9.0F});
        EXPECT_THAT(error_message_of([&] { weft::histogram(all, x, two, 0, odd_one ? 8 : 9); }), told);
        EXPECT_THAT(error_message_of([&] { weft::histogram(all, x, two, edges); }), told);
        EXPECT_THAT(error_message_of([&] { odd_one ? weft::sort(all, x) : static_cast<void>(weft::reduce(all, x)); }),
                    told);
        auto total = weft::make_scalar<std::uint32_t>(all.local());
        EXPECT_THAT(error_message_of([&] {
                      odd_one ? weft::reduce(all, x, weft::into(total)) : static_cast<void>(weft::reduce(all, x));
                    }),
                    told);
      },
      {3});
}

TYPED_TEST(DistributedFailures, TheProgramsOwnExceptionsReachAll) {
  this->on_every_rank([](const auto& all) {
    const auto fail_on_first = [&] {
      weft::together(all, [&] {
        if (all.rank() == 0) throw std::range_error("no such file" + std::string(300, '!'));
      });
    };
    if (all.rank() == 0) {
      EXPECT_THROW(fail_on_first(), std::range_error);
    } else {
      EXPECT_THAT(fail_on_first, testing::ThrowsMessage<weft::distributed_error>(HasSubstr("rank 0: no such file!")));
    }
    EXPECT_EQ(weft::reduce(all, weft::make_vector<std::uint32_t>(all, 10, 2)), 20);
  });
}

// Lets each allocation of the last rank fail in turn, until the call succeeds.
template <class Policy>
void fail_each_allocation(
    const weft::distributed_policy<Policy>& all,
    const std::function<void(const weft::distributed_policy<Policy>&)>& call,
    const std::function<void()>& check_input = [] {}) {
  int allowance = 0;
  for (bool done = false; !done; ++allowance) {
    rationed_resource resource(all.local(),
                               all.rank() + 1 == all.ranks() ? allowance : std::numeric_limits<int>::max());
    try {
      call(all.with(resource));
      done = true;
    } catch (const std::bad_alloc&) {
      check_input();
    }
    EXPECT_EQ(resource.outstanding(), 0);
  }
  EXPECT_GT(allowance, 1) << "nothing was allocated";
}

TYPED_TEST(DistributedFailures, OneRanksLackOfMemoryReachesAllAndLosesNothing) {
  using all_ranks = weft::distributed_policy<TypeParam>;
  this->on_every_rank([](const all_ranks& all) {
    constexpr std::int64_t n = 120000;
    const auto cut = weft::shards::even(n, all.ranks());
    const auto values = random_values<std::uint32_t>(n);
    const auto sorted = stably_sorted(values);
    auto keys = scattered(all, values, cut);
    auto places = scattered(all, positions(n), cut);
    auto best = weft::make_vector<std::uint32_t>(all.local(), 3);
    auto indices = weft::make_vector<std::uint32_t>(all.local(), 3);
    auto counts = weft::make_vector<int>(all.local(), 8);

    fail_each_allocation<TypeParam>(all, [&](const all_ranks& poor) { weft::make_vector<int>(poor, n); });
    fail_each_allocation<TypeParam>(all, [&](const all_ranks& poor) { EXPECT_EQ(weft::to_host(poor, keys), values); });
    fail_each_allocation<TypeParam>(
        all, [&](const all_ranks& poor) { EXPECT_EQ(weft::reduce(poor, places, 0LL), n * (n - 1) / 2); });
    fail_each_allocation<TypeParam>(all, [&](const all_ranks& poor) { weft::histogram(poor, places, counts, 0, n); });
    EXPECT_EQ(counts.to_host(), std::vector<int>(8, n / 8));
    fail_each_allocation<TypeParam>(all, [&](const all_ranks& poor) { weft::top_k(poor, keys, best, indices); });
    EXPECT_EQ(best.to_host(), std::vector(sorted.rbegin(), sorted.rbegin() + 3));

    fail_each_allocation<TypeParam>(
        all, [&](const all_ranks& poor) { weft::sort_by_key(poor, keys, places); },
        [&] { EXPECT_TRUE(holds_part_of(keys, values) && holds_part_of(places, positions(n))); });
    EXPECT_TRUE(holds_part_of(keys, sorted));

    const auto x = weft::make_vector<double>(all, 10, 2);
    auto y = weft::make_vector<double>(all, 10);
    const auto a = scattered(all, std::vector(100, 1.0), x.shards(), 10);
    auto c = weft::make_matrix<double>(all, 10, 10);
    fail_each_allocation<TypeParam>(all,
                                    [&](const all_ranks& poor) { weft::linalg::matrix_vector_product(poor, a, x, y); });
    fail_each_allocation<TypeParam>(all, [&](const all_ranks& poor) { weft::linalg::matrix_product(poor, a, a, c); });
    EXPECT_TRUE(holds_part_of(y, std::vector(10, 20.0)));
    EXPECT_TRUE(holds_part_of(c, std::vector(100, 10.0)));
  });
}

}  // namespace
}  // namespace weft_test
