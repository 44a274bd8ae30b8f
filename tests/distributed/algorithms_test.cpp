#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include "ranks.hpp"
#include "support/sorting.hpp"

namespace weft_test {
namespace {

WEFT_SUITE_ON_EVERY_RANK(Distributed);

constexpr std::array<std::int64_t, 4> whole_lengths{0, 1, 4, 20011};

// Calls `check(n, shards)` for every length, with every kind of sharding.
void for_every_sharding(int ranks, const std::function<void(std::int64_t, const weft::shards&)>& check) {
  for (const std::int64_t n : whole_lengths) {
    int way = 0;
    for (const weft::shards& cut : shard_layouts(n, ranks)) {
      SCOPED_TRACE(testing::Message() << "n = " << n << ", cut " << way++);
      check(n, cut);
    }
  }
}

struct tripled {
  WEFT_HOST_DEVICE std::int64_t operator()(std::int64_t x) const { return 3 * x; }
};

struct increment {
  WEFT_HOST_DEVICE void operator()(std::int64_t& x) const { ++x; }
};

TEST(Shards, EvenOnesDifferByOne) {
  const auto cut = weft::shards::even(11, 3);
  EXPECT_EQ(cut, weft::shards({4, 4, 3}));
  EXPECT_EQ(cut.offset(2), 8);
  EXPECT_EQ(cut.total(), 11);
  EXPECT_THAT(error_message_of([] { weft::shards({1, -2}); }), testing::HasSubstr("`sizes` is -2"));
  EXPECT_THAT(error_message_of([] { weft::shards({1, INT64_MAX}); }), testing::HasSubstr("more than 2^63"));
}

TYPED_TEST(Distributed, ContainersKnowTheirShards) {
  this->on_every_rank([](const auto& all) {
    const auto x = weft::make_vector<int>(all, 11, 7);
    EXPECT_EQ(x.shards(), weft::shards::even(11, all.ranks()));
    EXPECT_EQ(x.offset(), x.shards().offset(all.rank()));
    EXPECT_EQ(weft::to_host(all, x), std::vector(11, 7));

    const auto a = weft::make_matrix<float>(all, 4, 3);
    EXPECT_EQ(a.local().rows(), a.shards().size(all.rank()));
    EXPECT_EQ(weft::to_host(all, a), std::vector(12, 0.0F));

    for_every_sharding(all.ranks(), [&](std::int64_t n, const weft::shards& cut) {
      const auto maps = random_affine_maps<3>(n);
      const auto y = scattered(all, maps, cut);
      EXPECT_EQ(y.shards(), cut);
      EXPECT_TRUE(same_bits(weft::to_host(all, y), maps));
    });
  });
}

TYPED_TEST(Distributed, CopyReshards) {
  this->on_every_rank([](const auto& all) {
    for_every_sharding(all.ranks(), [&](std::int64_t n, const weft::shards& from) {
      const auto values = random_values<float>(2 * n);
      const auto in = scattered(all, values, from, 2);
      for (const weft::shards& to : shard_layouts(n, all.ranks())) {
        auto out = weft::make_matrix<float>(all, to, 2);
        weft::copy(all, in, out);
        EXPECT_TRUE(holds_part_of(out, values));
      }
    });
  });
}

TYPED_TEST(Distributed, WorksItemByItem) {
  this->on_every_rank([](const auto& all) {
    for_every_sharding(all.ranks(), [&](std::int64_t n, const weft::shards& cut) {
      auto x = weft::make_vector<std::int64_t>(all, cut, weft::no_init);
      auto y = weft::make_vector<std::int64_t>(all, cut);
      weft::tabulate(all, x, tripled{});
      weft::for_each(all, x, increment{});
      weft::transform(all, x, y, tripled{});
      weft::transform(all, y, x, y, std::minus<>{});
      std::vector<std::int64_t> expected(n);
      for (std::int64_t i = 0; i < n; ++i) expected[i] = 2 * (3 * i + 1);
      EXPECT_TRUE(holds_part_of(y, expected));
      EXPECT_EQ(weft::transform_reduce(all, x, tripled{}, 5), 5 + 3 * (3 * n * (n - 1) / 2 + n));
    });
  });
}

TYPED_TEST(Distributed, ReduceAndScansKeepOperandOrder) {
  this->on_every_rank([](const auto& all) {
    for_every_sharding(all.ranks(), [&](std::int64_t n, const weft::shards& cut) {
      const affine_map<2> init(5, 7);
      const auto maps = random_affine_maps<2>(n);
      const auto in = scattered(all, maps, cut);
      EXPECT_TRUE(same_bits<affine_map<2>>({weft::reduce(all, in, init, compose{})},
                                           {std::accumulate(maps.begin(), maps.end(), init, compose{})}));
      auto expected = maps;
      auto out = in;
      weft::inclusive_scan(all, out, out, compose{});
      std::inclusive_scan(maps.begin(), maps.end(), expected.begin(), compose{});
      EXPECT_TRUE(holds_part_of(out, expected));
      weft::exclusive_scan(all, in, out, init, compose{});
      std::exclusive_scan(maps.begin(), maps.end(), expected.begin(), init, compose{});
      EXPECT_TRUE(holds_part_of(out, expected));
    });
  });
}

TYPED_TEST(Distributed, SumsAccumulateInTheCommonType) {
  this->on_every_rank([](const auto& all) {
    const auto bytes = weft::make_vector<std::uint8_t>(all, 3000, 200);
    auto total = weft::make_scalar<std::int64_t>(all.local());
    weft::reduce(all, bytes, weft::into(total));
    EXPECT_EQ(total.value(), 600000);

    auto sums = weft::make_vector<std::int64_t>(all, 3000);
    weft::inclusive_scan(all, bytes, sums);
    EXPECT_EQ(weft::to_host(all, sums).back(), 600000);
  });
}

// Each large value has its negative somewhere else, so the exact sum is that of the small ones.
template <class Real>
std::vector<Real> cancelling(std::size_t pairs, Real& exact) {
  auto values = random_values<Real>(pairs);
  for (std::size_t i = 0; i < pairs; ++i) values[i] = std::ldexp(values[i], static_cast<int>(i % 90));
  for (std::size_t i = 0; i < pairs; ++i) values.push_back(-values[i]);
  exact = 0;
  for (const Real small : random_integers<Real>(999, -50, 70)) exact += values.emplace_back(small / 1024);
  std::ranges::shuffle(values, std::mt19937_64(1));
  return values;
}

TYPED_TEST(Distributed, AReproducibleSumIsTheSameOnAnyRanks) {
  this->on_every_rank([](const auto& all) {
    const auto check = [&](auto exact) {
      const auto values = cancelling(5000, exact);
      const std::vector<decltype(exact)> ones(values.size(), 1);
      for (const weft::shards& cut : shard_layouts(std::ssize(values), all.ranks())) {
        const auto x = scattered(all, values, cut);
        EXPECT_EQ(weft::reduce(all, x, weft::reproducible), exact);
        EXPECT_EQ(weft::linalg::dot(all, x, scattered(all, ones, cut), 2, weft::reproducible), exact + 2);
      }
    };
    check(float());
    check(double());
  });
}

TYPED_TEST(Distributed, HistogramsCountAllShards) {
  this->on_every_rank([](const auto& all) {
    for_every_sharding(all.ranks(), [&](std::int64_t n, const weft::shards& cut) {
      const auto values = random_integers<int>(n, -10, 1009);
      const auto x = scattered(all, values, cut);
      for (const int bins : {2, 1000}) {
        std::vector<int> expected(bins);
        for (const int value : values) {
          if (value >= 0 && value < 1000) ++expected[value * bins / 1000];
        }
        auto counts = weft::make_vector<int>(all.local(), bins, -1);
        weft::histogram(all, x, counts, 0, 1000);
        EXPECT_EQ(counts.to_host(), expected);
      }

      const auto below = [&](int edge) {
        return std::ranges::count_if(values, [&](int value) { return value < edge; });
      };
      auto small = weft::make_vector<std::uint8_t>(all.local(), 2);
      const auto count_between_edges = [&] {
        weft::histogram(all, x, small, weft::make_vector(all.local(), std::vector{-10, -5, 10}));
        return small.to_host();
      };
      if (below(10) - below(-5) > 255) {
        EXPECT_THROW(count_between_edges(), std::overflow_error);
      } else {
        EXPECT_THAT(count_between_edges(), testing::ElementsAre(below(-5), below(10) - below(-5)));
      }
    });
  });
}

TYPED_TEST(Distributed, TopKGivesTiesToTheLowestIndex) {
  this->on_every_rank([](const auto& all) {
    for_every_sharding(all.ranks(), [&](std::int64_t n, const weft::shards& cut) {
      const auto values = random_integers<std::uint32_t>(n, 0, 300);
      const auto keys = scattered(all, values, cut);
      for (const std::int64_t k : {std::min<std::int64_t>(n, 100), n / 2}) {
        auto order = stable_order(values, std::greater<>{});
        order.resize(k);
        auto best = weft::make_vector<std::uint32_t>(all.local(), k);
        auto indices = weft::make_vector<std::uint32_t>(all.local(), k);
        weft::top_k(all, keys, best, indices);
        EXPECT_TRUE(same_bits(best.to_host(), gather(values, order)));
        EXPECT_TRUE(same_bits(indices.to_host(), order));

        weft::top_k(all, keys, best, std::greater<>{});
        auto least = stably_sorted(values);
        least.resize(k);
        EXPECT_TRUE(same_bits(best.to_host(), least));
      }
    });
  });
}

TYPED_TEST(Distributed, SortKeepsTheShardsSizes) {
  this->on_every_rank([](const auto& all) {
    for_every_sharding(all.ranks(), [&](std::int64_t n, const weft::shards& cut) {
      const auto values = random_values<std::uint32_t>(n);
      auto keys = scattered(all, values, cut);
      weft::sort(all, keys, std::greater<>{});
      EXPECT_EQ(keys.shards(), cut);
      EXPECT_TRUE(holds_part_of(keys, stably_sorted(values, std::greater<>{})));

      keys = scattered(all, values, cut);
      weft::stable_sort(all, keys, by_remainder{7});
      EXPECT_TRUE(holds_part_of(keys, stably_sorted(values, by_remainder{7})));
    });
  });
}

TYPED_TEST(Distributed, SortByKeyIsStable) {
  this->on_every_rank([](const auto& all) {
    const auto check = [&](const auto& values, const weft::shards& cut, auto order, auto compare) {
      auto keys = scattered(all, values, cut);
      auto places = scattered(all, positions(values.size()), cut);
      weft::sort_by_key(all, keys, places, order);
      const auto expected = stable_order(values, compare);
      EXPECT_TRUE(holds_part_of(places, expected));
      EXPECT_TRUE(holds_part_of(keys, gather(values, expected)));
    };
    for (const distribution& shape : distributions) {
      SCOPED_TRACE(shape.name);
      check(shape.keys<std::uint32_t>(10007), weft::shards::even(10007, all.ranks()), std::less<>{}, std::less<>{});
    }
    for_every_sharding(all.ranks(), [&](std::int64_t n, const weft::shards& cut) {
      check(hostile_reals<float, std::uint32_t>(n), cut, std::less<>{}, less_with_nans_last{});
      check(random_values<std::uint32_t>(n), cut, weft::bits{0, 3}, by_remainder{8});
    });
  });
}

}  // namespace
}  // namespace weft_test
