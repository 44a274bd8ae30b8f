#include <complex>
#include <cstdint>
#include <vector>

#include "ranks.hpp"

namespace weft_test {
namespace {

using weft::linalg::scaled;

WEFT_SUITE_ON_EVERY_RANK(DistributedLinalg);

// Small whole numbers, so that every order of additions is exact.
std::vector<double> whole_numbers(std::int64_t n, int seed) { return random_integers<double>(n, -3, 3, seed); }

// beta * e + alpha * a * b
std::vector<double> product_of(const std::vector<double>& a, const std::vector<double>& b, std::vector<double> e,
                               std::int64_t inner, std::int64_t cols, double alpha, double beta) {
  for (std::int64_t i = 0; i < std::ssize(e); ++i) {
    e[i] *= beta;
    for (std::int64_t k = 0; k < inner; ++k) e[i] += alpha * a[i / cols * inner + k] * b[k * cols + i % cols];
  }
  return e;
}

TYPED_TEST(DistributedLinalg, DotAndAxpy) {
  this->on_every_rank([](const auto& all) {
    for (const std::int64_t n : {0, 2, 5003}) {
      const auto xs = whole_numbers(n, 1);
      const auto ys = whole_numbers(n, 2);
      const double expected = std::inner_product(xs.begin(), xs.end(), ys.begin(), 0.0);
      for (const weft::shards& cut : shard_layouts(n, all.ranks())) {
        const auto x = scattered(all, xs, cut);
        auto y = scattered(all, ys, cut);
        EXPECT_EQ(weft::linalg::dot(all, x, y), expected);
        auto stored = weft::make_scalar<double>(all.local());
        weft::linalg::dot(all, scaled(2, scaled(3, x)), y, 10.0, weft::into(stored));
        EXPECT_EQ(stored.value(), 10 + 6 * expected);

        weft::linalg::add(all, scaled(0.5, x), y, y);
        EXPECT_EQ(y.local().to_host(), part_of(product_of(xs, {1}, ys, 1, 1, 0.5, 1), cut, all.rank()));
      }
    }
  });
}

TYPED_TEST(DistributedLinalg, DotcConjugates) {
  this->on_every_rank([](const auto& all) {
    using complex = std::complex<float>;
    const auto x = weft::make_vector<complex>(all, 100, complex(1, 2));
    const auto y = weft::make_vector<complex>(all, 100, complex(3, -1));
    EXPECT_EQ(weft::linalg::dot(all, x, y), complex(500, 500));
    EXPECT_EQ(weft::linalg::dotc(all, x, y, complex(1, 1), weft::reproducible), complex(101, -699));
  });
}

TYPED_TEST(DistributedLinalg, MatrixVectorProduct) {
  this->on_every_rank([](const auto& all) {
    for (const auto& [m, n] : {std::pair(0, 3), std::pair(3, 0), std::pair(2, 2), std::pair(157, 211)}) {
      const auto as = whole_numbers(m * n, 1);
      const auto xs = whole_numbers(n, 2);
      const auto ys = whole_numbers(m, 3);
      for (int way = 0; way < 4; ++way) {
        const weft::shards rows = shard_layouts(m, all.ranks())[way];
        const auto a = scattered(all, as, rows, n);
        const auto x = scattered(all, xs, shard_layouts(n, all.ranks())[3 - way]);
        auto y = scattered(all, ys, rows);
        weft::linalg::matrix_vector_product(all, scaled(2, a), scaled(-1, x), scaled(3, y), y);
        EXPECT_EQ(weft::to_host(all, y), product_of(as, xs, ys, n, 1, -2, 3));
        weft::linalg::matrix_vector_product(all, a, x, y);
        EXPECT_EQ(weft::to_host(all, y), product_of(as, xs, ys, n, 1, 1, 0));
      }
    }
  });
}

TYPED_TEST(DistributedLinalg, MatrixProduct) {
  this->on_every_rank([](const auto& all) {
    for (const auto& [m, n, k] : {std::array{0, 3, 2}, std::array{3, 0, 2}, std::array{3, 2, 0}, std::array{2, 2, 2},
                                  std::array{23, 769, 31}}) {
      const auto as = whole_numbers(m * k, 1);
      const auto bs = whole_numbers(k * n, 2);
      const auto cs = whole_numbers(m * n, 3);
      for (int way = 0; way < 4; ++way) {
        const weft::shards rows = shard_layouts(m, all.ranks())[way];
        const auto a = scattered(all, as, rows, k);
        const auto b = scattered(all, bs, shard_layouts(k, all.ranks())[3 - way], n);
        auto c = scattered(all, cs, rows, n);
        weft::linalg::matrix_product(all, scaled(2, a), scaled(-1, b), scaled(3, c), c);
        EXPECT_EQ(weft::to_host(all, c), product_of(as, bs, cs, k, n, -2, 3));
        weft::linalg::matrix_product(all, a, b, c);
        EXPECT_EQ(weft::to_host(all, c), product_of(as, bs, cs, k, n, 1, 0));
      }
    }
  });
}

TYPED_TEST(DistributedLinalg, SumsInt8InInt32) {
  this->on_every_rank([](const auto& all) {
    using weft::linalg::scaled;
    constexpr std::int64_t side = 9;
    const auto a =
        scattered(all, std::vector<std::int8_t>(side * side, 100), weft::shards::even(side, all.ranks()), side);
    auto c = weft::make_matrix<std::int32_t>(all, side, side);
    weft::linalg::matrix_product(all, scaled(-130, a), scaled(2, scaled(70, a)), c);
    EXPECT_EQ(weft::to_host(all, c), std::vector<std::int32_t>(side * side, -130 * 140 * 100 * 100 * side));
  });
}

}  // namespace
}  // namespace weft_test
