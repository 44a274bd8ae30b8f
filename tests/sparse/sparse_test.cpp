#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <numeric>
#include <random>
#include <span>
#include <utility>
#include <vector>
#include <weft/sparse.hpp>
#include <weft/views.hpp>

#include "support/fixture.hpp"
#include "support/matrices.hpp"

#if __has_include(<cuda/std/mdspan>)
#include <cuda/std/mdspan>
#endif

namespace weft_test {
namespace {

// Small whole numbers, whose products and sums are exact in any order.
template <class T>
std::vector<T> whole_numbers(std::size_t n, std::uint64_t seed) {
  const auto parts = random_integers<double>(2 * n, -3, 3, seed);
  std::vector<T> values(n);
  for (std::size_t i = 0; i < n; ++i) values[i] = number<T>(parts[2 * i], parts[2 * i + 1]);
  return values;
}

// Rows of the given lengths, whose columns are in no order and repeat. Some entries before and after them are unused.
template <class T, class Index>
struct host_csr {
  host_csr(const std::vector<int>& lengths, int cols, int unused = 0) : rows(std::ssize(lengths)), cols(cols) {
    offsets.push_back(unused);
    for (const int length : lengths) offsets.push_back(offsets.back() + length);
    columns = random_integers<Index>(offsets.back() + unused, 0, std::max(cols - 1, 0));
    values = whole_numbers<T>(columns.size(), 2);
  }

  // Calls `visit(row, col, value)` for each entry, in order.
  template <class Visit>
  void for_each_entry(const Visit& visit) const {
    for (std::int64_t row = 0; row < rows; ++row) {
      for (Index entry = offsets[row]; entry < offsets[row + 1]; ++entry) visit(row, columns[entry], values[entry]);
    }
  }

  // This matrix or its conjugate transpose, times a row-major matrix of `width` columns.
  [[nodiscard]] std::vector<T> times(const std::vector<T>& b, std::int64_t width, bool is_adjoint = false) const {
    std::vector<T> product((is_adjoint ? cols : rows) * width);
    for_each_entry([&](std::int64_t row, std::int64_t col, T value) {
      if (is_adjoint) std::swap(row, col);
      for (std::int64_t j = 0; j < width; ++j)
        product[row * width + j] += conjugate_if(is_adjoint, value) * b[col * width + j];
    });
    return product;
  }

  std::int64_t rows;
  std::int64_t cols;
  std::vector<Index> offsets;
  std::vector<Index> columns;
  std::vector<T> values;
};

template <class T, class Index, class Policy>
struct uploaded_csr {
  uploaded_csr(const Policy& policy, const host_csr<T, Index>& a, std::size_t shift = 0)
      : offsets(policy, a.offsets, shift),
        columns(policy, a.columns, shift),
        values(policy, a.values, 3 * shift),
        rows(a.rows),
        cols(a.cols) {}

  [[nodiscard]] auto view() const { return weft::csr_view(rows, cols, offsets, columns, values); }

  guarded<Index, Policy> offsets;
  guarded<Index, Policy> columns;
  guarded<T, Policy> values;
  std::int64_t rows;
  std::int64_t cols;
};

// Even rows, empty ones, one that spans many tiles among short ones, and a power law.
std::vector<std::vector<int>> mixes_of_row_lengths() {
  std::vector<int> one_long = random_integers<int>(3000, 0, 2);
  one_long[1234] = 70'001;
  std::vector<int> power_law = random_integers<int>(5000, 1, 3000);
  for (int& length : power_law) length = 3000 / length - 1;
  std::vector<int> mostly_empty(20'000);
  mostly_empty[9'000] = 5;
  return {{0},      {1},       {0, 0, 3, 0}, std::vector<int>(1001, 27), std::vector<int>(33, 1024),
          one_long, power_law, mostly_empty};
}

WEFT_TYPED_SUITE(Sparse, policies);

TYPED_TEST(Sparse, TimesAVectorForAnyMixOfRows) {
  const auto check = [&]<class T, class Index>(T, Index) {
    for (int turn = 0; const auto& lengths : mixes_of_row_lengths()) {
      const host_csr<T, Index> a(lengths, 777, ++turn % 3);
      const uploaded_csr on_policy(this->policy(), a, turn % 2);
      const auto x = whole_numbers<T>(a.cols, 3);
      auto y = this->template poisoned<T>(a.rows);
      weft::linalg::matrix_vector_product(this->policy(), on_policy.view(), this->upload(x), y);
      EXPECT_EQ(y.to_host(), a.times(x, 1)) << "mix " << turn;
    }
  };
  check(float(), int());
  check(double(), std::int64_t());
  check(complex_float(), std::uint32_t());
  check(complex_double(), int());
}

TYPED_TEST(Sparse, TimesAMatrixInEitherLayout) {
  using namespace weft::linalg;
  const auto ex = this->policy();
  const auto check = [&]<class T, class Index>(T, Index) {
    for (int turn = 0; const auto& lengths : mixes_of_row_lengths()) {
      const host_csr<T, Index> a(lengths, 77, ++turn % 3);
      const uploaded_csr on_policy(ex, a, turn % 2);
      for (const std::int64_t width : {1, 3, 32, turn < 5 ? 261 : 8}) {
        const auto elements = whole_numbers<T>(a.cols * width, 3);
        const auto b = weft::make_matrix<T>(ex, a.cols, width, elements);
        auto c = weft::make_matrix<T>(ex, a.rows, width, std::vector<T>(a.rows * width, not_a_number<T>()));
        matrix_product(ex, on_policy.view(), b, c);
        EXPECT_EQ(c.to_host(), a.times(elements, width)) << "mix " << turn << ", " << width << " columns";

        auto b_by_columns = weft::make_matrix<T>(ex, width, a.cols);
        auto c_by_columns = weft::make_matrix<T>(ex, width, a.rows);
        copy(ex, b, transposed(b_by_columns));
        matrix_product(ex, on_policy.view(), transposed(b_by_columns), transposed(c_by_columns));
        add(ex, c, scaled(-1, transposed(c_by_columns)), c);
        EXPECT_EQ(c.to_host(), std::vector<T>(a.rows * width)) << "mix " << turn << ", " << width << " columns";
      }
    }
  };
  check(float(), int());
  check(complex_double(), int());
}

// The row's partial sums take two levels, and the columns of a GPU's product two passes.
TYPED_TEST(Sparse, AddsUpAHugeRow) {
  const auto ex = this->policy();
  const bool is_host = weft::detail::host_policy<TypeParam>;
  const host_csr<float, int> a({5000, is_host ? 1'700'000 : 9'000'000, 3}, 2);
  const uploaded_csr on_policy(ex, a);
  const std::int64_t width = is_host ? 2 : 522;
  const auto b = whole_numbers<float>(a.cols * width, 3);
  host_csr<float, int> summed({2, 2, 2}, 2);
  summed.columns = {0, 1, 0, 1, 0, 1};
  summed.values = a.times({1, 0, 0, 1}, 2);
  auto c = weft::make_matrix<float>(ex, a.rows, width, weft::no_init);
  weft::linalg::matrix_product(ex, on_policy.view(), weft::make_matrix<float>(ex, a.cols, width, b), c);
  EXPECT_EQ(c.to_host(), summed.times(b, width));
  auto y = this->template poisoned<float>(a.rows);
  weft::linalg::matrix_vector_product(ex, on_policy.view(), this->upload(std::vector{b[0], b[width]}), y);
  EXPECT_EQ(y.to_host(), summed.times({b[0], b[width]}, 1));
}

#if __has_include(<cuda/std/mdspan>)
TYPED_TEST(Sparse, TakesStridedVectors) {
  using mapping = cuda::std::layout_stride::mapping<cuda::std::dextents<int, 1>>;
  const auto every_other = [](auto& range) {
    return cuda::std::mdspan(range.data(), mapping(cuda::std::dextents<int, 1>(2), cuda::std::array{2}));
  };
  const auto offsets = this->upload(std::vector{0, 1, 3});
  const auto columns = this->upload(std::vector{1, 0, 1});
  const auto values = this->upload(std::vector<float>{2, 3, 4});
  auto x = this->upload(std::vector<float>{1, -1, 10});
  auto y = this->upload(std::vector<float>{-1, -1, -1});
  weft::linalg::matrix_vector_product(this->policy(), weft::csr_view(2, 2, offsets, columns, values), every_other(x),
                                      every_other(y));
  EXPECT_THAT(y.to_host(), testing::ElementsAre(20, -1, 43));
}
#endif

TYPED_TEST(Sparse, ScalesAndAddsInPlace) {
  using namespace weft::linalg;
  const auto ex = this->policy();
  const host_csr<float, int> a(random_integers<int>(500, 0, 40), 300);
  const uploaded_csr on_policy(ex, a);
  const auto alpha = weft::make_scalar<float>(ex, 2);
  for (const std::int64_t width : {1, 6}) {
    const auto b = whole_numbers<float>(a.cols * width, 3);
    const auto before = whole_numbers<float>(a.rows * width, 4);
    auto c = weft::make_matrix<float>(ex, a.rows, width, before);
    matrix_product(ex, scaled(alpha, on_policy.view()), scaled(3, weft::make_matrix<float>(ex, a.cols, width, b)),
                   scaled(-1, c), c);
    auto expected = a.times(b, width);
    for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = 6 * expected[i] - before[i];
    EXPECT_EQ(c.to_host(), expected);
  }
}

TYPED_TEST(Sparse, MultipliesByTheConjugateTranspose) {
  using namespace weft::linalg;
  const auto ex = this->policy();
  for (int turn = 0; const auto& lengths : mixes_of_row_lengths()) {
    const host_csr<complex_double, int> a(lengths, 777, ++turn % 3);
    const uploaded_csr on_policy(ex, a);
    const std::int64_t width = turn % 2 == 0 ? 1 : 3;
    const auto b = whole_numbers<complex_double>(a.rows * width, 3);
    auto c = weft::make_matrix<complex_double>(ex, a.cols, width, weft::no_init);
    matrix_product(ex, conjugate_transposed(on_policy.view()), weft::make_matrix<complex_double>(ex, a.rows, width, b),
                   c);
    EXPECT_EQ(c.to_host(), a.times(b, width, true)) << "mix " << turn;
  }
}

// Associative, but it does not commute. Its identity is 0.
struct first_non_zero {
  WEFT_HOST_DEVICE float operator()(float left, float right) const { return left != 0 ? left : right; }
};

TYPED_TEST(Sparse, KeepsTheOperandsOfASemiringInOrder) {
  const auto ex = this->policy();
  for (const auto& lengths : mixes_of_row_lengths()) {
    const host_csr<float, int> a(lengths, 77);
    const uploaded_csr on_policy(ex, a);
    for (const std::int64_t width : {1, 5}) {
      const auto b = whole_numbers<float>(a.cols * width, 3);
      std::vector<float> expected(a.rows * width);
      a.for_each_entry([&](std::int64_t row, std::int64_t col, float value) {
        for (std::int64_t j = 0; j < width; ++j)
          expected[row * width + j] = first_non_zero{}(expected[row * width + j], value - b[col * width + j]);
      });
      auto c = weft::make_matrix<float>(ex, a.rows, width, weft::no_init);
      weft::linalg::matrix_product(ex, on_policy.view(), weft::make_matrix<float>(ex, a.cols, width, b), c,
                                   weft::linalg::semiring{first_non_zero{}, std::minus<>{}, 0.0F});
      EXPECT_EQ(c.to_host(), expected) << a.rows << " rows, " << width << " columns";
    }
  }
}

TYPED_TEST(Sparse, ANanReachesOnlyTheRowsThatUseIt) {
  const auto ex = this->policy();
  host_csr<float, int> a(random_integers<int>(2000, 0, 9), 500);
  const uploaded_csr on_policy(ex, a);
  for (const std::int64_t width : {1, 4}) {
    auto b = whole_numbers<float>(a.cols * width, 3);
    b.front() = b.back() = std::numeric_limits<float>::quiet_NaN();
    auto c = weft::make_matrix<float>(ex, a.rows, width, weft::no_init);
    weft::linalg::matrix_product(ex, on_policy.view(), weft::make_matrix<float>(ex, a.cols, width, b), c);
    EXPECT_THAT(c.to_host(), testing::Pointwise(testing::NanSensitiveFloatEq(), a.times(b, width)));
  }
}

TYPED_TEST(Sparse, BadOffsetsAndColumnsAreFaults) {
  const auto ex = this->policy();
  const host_csr<float, int> good(std::vector<int>(3000, 5), 40);
  for (const std::int64_t width : {1, 4}) {
    const auto b = weft::make_matrix<float>(ex, good.cols, width);
    auto c = weft::make_matrix<float>(ex, good.rows, width);
    const auto message_for = [&](const auto& spoil) {
      auto a = good;
      spoil(a);
      const uploaded_csr on_policy(ex, a);
      return fault_message_of(ex, [&] { weft::linalg::matrix_product(ex, on_policy.view(), b, c); });
    };
    using testing::StartsWith;
    const std::string call = "weft::linalg::matrix_product: ";
    EXPECT_THAT(message_for([](auto& a) { a.offsets[0] = -1; }), StartsWith(call + "`offsets` has -1"));
    EXPECT_THAT(message_for([](auto& a) { a.offsets[2000] = 7; }), StartsWith(call + "`offsets` has 7"));
    EXPECT_THAT(message_for([](auto& a) { a.offsets[3000] = 1 << 30; }), StartsWith(call + "`offsets` has 1073741824"));
    EXPECT_THAT(message_for([](auto& a) { a.columns[9000] = 40; }),
                StartsWith(call + "`columns` has 40, which is not"));
    EXPECT_THAT(message_for([](auto& a) { a.columns[14'999] = -5; }),
                StartsWith(call + "`columns` has -5, which is not"));
  }
}

TYPED_TEST(Sparse, BadShapesAndOverlapAreRefused) {
  using testing::HasSubstr;
  const auto ex = this->policy();
  uploaded_csr a(ex, host_csr<float, int>({2, 0, 1}, 3));
  auto x = this->upload(std::vector<float>{1, 2, 3});
  const auto message_for = [&](const auto& in, auto& out) {
    return error_message_of([&] { weft::linalg::matrix_vector_product(ex, a.view(), in, out); });
  };
  auto longer = this->template poisoned<float>(4);
  EXPECT_THAT(message_for(longer, x), HasSubstr("`x`"));
  EXPECT_THAT(message_for(x, longer), HasSubstr("`y`"));
  EXPECT_THAT(message_for(x, x), HasSubstr("overlaps"));
  EXPECT_THAT(message_for(x, a.values), HasSubstr("`y` overlaps `values`"));
  EXPECT_THAT(error_message_of([&] { weft::csr_view(4, 3, a.offsets, a.columns, a.values); }), HasSubstr("`offsets`"));
  EXPECT_THAT(error_message_of([&] { weft::csr_view(3, 3, a.offsets, a.columns, longer); }), HasSubstr("`values`"));
}

TYPED_TEST(Sparse, AMatrixAddsItsDuplicateTriplets) {
  const auto ex = this->policy();
  for (const std::size_t n : {0, 1, 50'000}) {
    constexpr int rows = 400;
    constexpr int cols = 90;
    const auto row_of = random_integers<int>(n, 2, rows - 3, 1);
    const auto col_of = random_integers<int>(n, 0, cols - 1, 2);
    const auto values = whole_numbers<float>(n, 3);
    std::map<std::pair<int, int>, float> sums;
    for (std::size_t i = 0; i < n; ++i) sums[{row_of[i], col_of[i]}] += values[i];
    host_csr<float, int> expected(std::vector<int>(rows), cols);
    for (const auto& [place, sum] : sums) {
      ++expected.offsets[place.first + 1];
      expected.columns.push_back(place.second);
      expected.values.push_back(sum);
    }
    std::partial_sum(expected.offsets.begin(), expected.offsets.end(), expected.offsets.begin());

    const weft::csr_matrix a(ex, rows, cols, this->upload(row_of), this->upload(col_of), this->upload(values));
    EXPECT_EQ(a.offsets().to_host(), expected.offsets);
    EXPECT_EQ(a.columns().to_host(), expected.columns);
    EXPECT_EQ(a.values().to_host(), expected.values);
    const auto x = whole_numbers<float>(cols, 4);
    auto y = this->template poisoned<float>(rows);
    weft::linalg::matrix_vector_product(ex, a, this->upload(x), y);
    EXPECT_EQ(y.to_host(), expected.times(x, 1));
  }
}

TYPED_TEST(Sparse, ATripletOutsideTheMatrixIsRefused) {
  const auto indices = this->upload(std::vector<int>{0, 3});
  const auto values = this->upload(std::vector<float>{1, 2});
  EXPECT_THAT(error_message_of([&] { weft::csr_matrix(this->policy(), 3, 4, indices, indices, values); }),
              testing::StartsWith("weft::csr_matrix: `row_indices` has 3, which is not"));
  EXPECT_THAT(error_message_of([&] { weft::csr_matrix(this->policy(), 4, 3, indices, indices, values); }),
              testing::StartsWith("weft::csr_matrix: `column_indices` has 3, which is not"));
}

}  // namespace
}  // namespace weft_test
