#include <limits>
#include <weft/blas.hpp>

#include "support/fixture.hpp"
#include "support/product_case.hpp"

// The reference testers try every option on tiny matrices in column-major order. These add many tiles, and both orders.
namespace weft_test {
namespace {

using weft::blas::diag;
using weft::blas::side;
using weft::blas::uplo;

WEFT_TYPED_SUITE(BlasLevel3, policies);

// A triangle, and one choice of each option beside it.
template <class T>
struct square_case {
  std::int64_t n;
  int variant;
  layout order = (variant & 1) == 0 ? layout::row_major : layout::col_major;
  uplo half = (variant & 2) == 0 ? uplo::upper : uplo::lower;
  side where = (variant & 4) == 0 ? side::left : side::right;
  op operation = static_cast<op>(variant % 3);
  diag diagonal = variant % 5 < 2 ? diag::unit : diag::non_unit;
  stored_matrix<T> a =
      stored_matrix<T>::random_triangle(n, half == uplo::upper, order == layout::row_major, variant % 3);

  [[nodiscard]] stored_matrix<T> beside(std::int64_t other, int seed) const {
    return stored_matrix<T>::random(where == side::left ? n : other, where == side::left ? other : n,
                                    order == layout::row_major, variant % 2, seed);
  }

  // The whole square, where `put(square, i, j, element)` places each stored element.
  template <class Put>
  [[nodiscard]] stored_matrix<T> written_out(Put put) const {
    auto square = stored_matrix<T>::random(n, n, true, 0, 0);
    std::ranges::fill(square.storage, T());
    a.for_each_stored([&](std::int64_t i, std::int64_t j) {
      put([&](std::int64_t row, std::int64_t col) -> T& { return square.storage[row * n + col]; }, i, j,
          a.storage[a.at(i, j)]);
    });
    return square;
  }

  [[nodiscard]] stored_matrix<T> symmetric(bool hermitian) const {
    return written_out([&](auto at, std::int64_t i, std::int64_t j, T element) {
      at(j, i) = conjugate_if(hermitian, element);
      at(i, j) = hermitian && i == j ? T(std::real(element)) : element;
    });
  }

  [[nodiscard]] stored_matrix<T> triangular() const {
    return written_out([&](auto at, std::int64_t i, std::int64_t j, T element) {
      (operation == op::none ? at(i, j) : at(j, i)) =
          i == j && diagonal == diag::unit ? T(1) : conjugate_if(operation == op::conj_trans, element);
    });
  }

  [[nodiscard]] auto answer(T alpha, const stored_matrix<T>& square, const stored_matrix<T>& other, T beta,
                            const stored_matrix<T>& c) const {
    return product_answer(alpha, where == side::left ? square : other, where == side::left ? other : square, beta, c);
  }
};

// Calls `test(square_case, other)`, where `other` is the dimension of the general matrix that the triangle does not
// fix.
template <class Test>
void for_every_square(const Test& test) {
  in_every_precision([&]<class T>(T /*zero*/) {
    int variant = 0;
    for (const auto& [n, other] :
         {std::pair{17, 70}, {50, 33}, {is_complex<T> ? 140 : 290, 5}, {3, 301}, {13, 900}, {27, 500}}) {
      for (const int end = variant + 8; variant < end; ++variant) {
        SCOPED_TRACE(testing::Message() << "n " << n << ", variant " << variant);
        test(square_case<T>{n, variant}, other);
      }
    }
  });
}

TYPED_TEST(BlasLevel3, SymmetricAndHermitianProducts) {
  const auto check = [&]<class T>(const square_case<T>& s, std::int64_t other) {
    const auto b = s.beside(other, 2);
    const auto c = s.beside(other, 3);
    const T alpha = number<T>(1.5, -1);
    const T beta = s.diagonal == diag::unit ? T() : number<T>(-0.5, 2);
    const bool hermitian = s.operation != op::none;
    auto out = beta == T() ? this->template poisoned<T>(c.storage.size()) : this->upload(c.storage);
    const auto call = [&](auto routine) {
      routine(this->policy(), s.order, s.where, s.half, c.rows, c.cols, alpha, this->upload(s.a.storage).data(),
              s.a.leading, this->upload(b.storage).data(), b.leading, beta, out.data(), c.leading);
    };
    hermitian ? call([](auto... all) { weft::blas::hemm(all...); })
              : call([](auto... all) { weft::blas::symm(all...); });
    EXPECT_TRUE(matches(out.to_host(), c, s.answer(alpha, s.symmetric(hermitian), b, beta, c)));
  };
  for_every_square(check);
  check(square_case<complex_float>{2100, 2}, 2);  // too large to be written out in one piece
  check(square_case<float>{2050, 5}, 2);
  // A GPU mirrors these as it loads them, but for the last two, which are too wide.
  for (int variant = 0; variant < 8; ++variant) {
    check(square_case<complex_double>{131, variant}, 70);
    check(square_case<complex_float>{131, variant + 8}, 70);
    check(square_case<double>{150, variant}, 66);
  }
  check(square_case<complex_float>{70, 1}, 600);
  check(square_case<float>{70, 6}, 600);
}

TYPED_TEST(BlasLevel3, TriangularProducts) {
  for_every_square([&]<class T>(const square_case<T>& s, std::int64_t other) {
    const auto b = s.beside(other, 2);
    const T alpha = s.variant % 4 == 0 ? T(1) : number<T>(1.5, -1);
    auto out = this->upload(b.storage, s.variant % 2);
    weft::blas::trmm(this->policy(), s.order, s.where, s.half, s.operation, s.diagonal, b.rows, b.cols, alpha,
                     this->upload(s.a.storage).data(), s.a.leading, out.data(), b.leading);
    EXPECT_TRUE(matches(out.to_host(), b, s.answer(alpha, s.triangular(), b, T(), b)));
  });
}

// Random triangles are very ill-conditioned. Substitution still leaves each residual a few roundings of its own terms.
TYPED_TEST(BlasLevel3, SolvesAreAsStableAsSubstitution) {
  for_every_square([&]<class T>(square_case<T> s, std::int64_t other) {
    const double size = sizeof(real_of<T>) == 4 ? 1.2 : 0.5;  // keeps the solution finite
    for (std::int64_t i = 0; i < s.n; ++i)
      s.a.storage[s.a.at(i, i)] = s.diagonal == diag::unit ? not_a_number<T>() : number<T>(size, 0.25);
    const auto b = s.beside(other, 2);
    auto out = this->upload(b.storage, s.variant % 2);
    weft::blas::trsm(this->policy(), s.order, s.where, s.half, s.operation, s.diagonal, b.rows, b.cols, 2,
                     this->upload(s.a.storage).data(), s.a.leading, out.data(), b.leading);
    stored_matrix<T> x = b;
    x.storage = out.to_host();
    EXPECT_TRUE(matches(b.storage, b, s.answer(T(0.5), s.triangular(), x, T(), b)));
  });
}

TYPED_TEST(BlasLevel3, AnInfinityReachesOnlyTheRowsThatUseIt) {
  constexpr std::int64_t n = 200;
  constexpr std::int64_t row = 141;
  const auto ones = this->upload(std::vector<float>(n * n, 1));
  for (const bool solves : {false, true}) {
    std::vector<float> b(n * 2, 1);
    b[row * 2] = std::numeric_limits<float>::infinity();
    auto x = this->upload(b);
    const auto call = [&](auto routine) {
      routine(this->policy(), layout::row_major, side::left, uplo::lower, op::none, diag::non_unit, n, 2, 1,
              ones.data(), n, x.data(), 2);
    };
    solves ? call([](auto... all) { weft::blas::trsm(all...); }) : call([](auto... all) { weft::blas::trmm(all...); });
    const std::vector<float> result = x.to_host();
    for (std::int64_t i = 0; i < n; ++i) {
      const auto plain = static_cast<float>(solves ? std::int64_t{i == 0} : i + 1);
      EXPECT_EQ(result[i * 2 + 1], plain);
      EXPECT_TRUE(i > row ? !std::isfinite(result[i * 2]) : result[i * 2] == (i == row ? b[row * 2] : plain)) << i;
    }
  }
}

TYPED_TEST(BlasLevel3, UpdatesOfOneTriangle) {
  for_every_square([&]<class T>(square_case<T> s, std::int64_t k) {
    const bool hermitian = s.where == side::left;
    const int rank = s.variant % 3;  // 0 stands for gemmt
    const op op_a = s.diagonal == diag::unit ? op::none : hermitian && rank > 0 ? op::conj_trans : op::trans;
    const bool along_rows = (s.order == layout::row_major) == (op_a == op::none);
    const auto a = stored_matrix<T>::random(s.n, k, along_rows, 1, 2);
    const auto b = rank == 1 ? a : stored_matrix<T>::random(s.n, k, along_rows, 1, 3);
    const T alpha = number<T>(1.5, rank == 1 && hermitian ? 0 : -1);
    auto c = this->upload(s.a.storage);
    const auto left = this->upload(a.storage);
    const auto right = this->upload(b.storage);
    const auto policy = this->policy();
    namespace blas = weft::blas;
    if (rank == 0)
      blas::gemmt(policy, s.order, s.half, op_a, op_a == op::none ? op::trans : op::none, s.n, k, alpha, left.data(),
                  a.leading, right.data(), b.leading, 2, c.data(), s.a.leading);
    if (rank == 1 && hermitian)
      blas::herk(policy, s.order, s.half, op_a, s.n, k, std::real(alpha), left.data(), a.leading, 2, c.data(),
                 s.a.leading);
    if (rank == 1 && !hermitian)
      blas::syrk(policy, s.order, s.half, op_a, s.n, k, alpha, left.data(), a.leading, 2, c.data(), s.a.leading);
    if (rank == 2 && hermitian)
      blas::her2k(policy, s.order, s.half, op_a, s.n, k, alpha, left.data(), a.leading, right.data(), b.leading, 2,
                  c.data(), s.a.leading);
    if (rank == 2 && !hermitian)
      blas::syr2k(policy, s.order, s.half, op_a, s.n, k, alpha, left.data(), a.leading, right.data(), b.leading, 2,
                  c.data(), s.a.leading);

    const bool mirrors = hermitian && rank > 0;
    const auto term = [&](std::int64_t i, std::int64_t j, std::int64_t step) {
      return exact_t<T>(alpha) * conjugate_if(op_a == op::conj_trans, a(i, step) * conjugate_if(mirrors, b(j, step)));
    };
    EXPECT_TRUE(matches(c.to_host(), s.a, [&](std::int64_t i, std::int64_t j) {
      exact_sum<T> sum;
      sum.add(exact_t<T>(2) * (mirrors && i == j ? exact_t<T>(std::real(s.a(i, j))) : s.a(i, j)));
      for (std::int64_t step = 0; step < k; ++step) {
        sum.add(term(i, j, step));
        if (rank == 2) sum.add(conjugate_if(mirrors, term(j, i, step)));
      }
      return sum;
    }));
  });
}

TYPED_TEST(BlasLevel3, ZeroAlphaReadsNoInput) {
  auto c = this->template poisoned<double>(4);
  constexpr auto order = layout::col_major;
  weft::blas::trsm(this->policy(), order, side::left, uplo::lower, op::none, diag::unit, 2, 1, 0, nullptr, 2, c.data(),
                   2);
  weft::blas::trmm(this->policy(), order, side::right, uplo::upper, op::trans, diag::unit, 2, 1, 0, nullptr, 1,
                   c.data() + 2, 2);
  EXPECT_EQ(c.to_host(), std::vector<double>(4, 0));
  c = this->upload(std::vector{1.0, 2.0, 3.0, 4.0});
  weft::blas::syrk(this->policy(), order, uplo::lower, op::none, 2, 5, 0, nullptr, 2, 2, c.data(), 2);
  weft::blas::symm(this->policy(), order, side::left, uplo::lower, 2, 2, 0, nullptr, 2, nullptr, 2, -1, c.data(), 2);
  EXPECT_EQ(c.to_host(), (std::vector{-2.0, -4.0, -3.0, -8.0}));
}

TYPED_TEST(BlasLevel3, AZeroInMemoryHidesTheTriangleOfASolve) {
  const auto nans = this->template poisoned<float>(9);
  auto b = this->template poisoned<float>(6);
  weft::blas::trsm(this->policy(), weft::layout::row_major, weft::blas::side::left, weft::blas::uplo::upper,
                   weft::blas::op::none, weft::blas::diag::non_unit, 3, 2, weft::make_scalar<float>(this->policy()),
                   nans.data(), 3, b.data(), 2);
  EXPECT_EQ(b.to_host(), std::vector<float>(6));
}

TYPED_TEST(BlasLevel3, NamesTheBadArgument) {
  const auto policy = this->policy();
  const std::vector<complex_float> values(12, 1);
  auto memory = this->upload(values);
  complex_float* a = memory.data();
  constexpr auto order = layout::col_major;
  EXPECT_EQ(error_message_of([&] {
              weft::blas::trsm(policy, order, side::right, uplo::lower, op::none, diag::unit, 1, 3, 1, a, 2, a + 9, 1);
            }),
            "weft::blas::trsm: `lda` is 2, but must be at least 3");
  EXPECT_EQ(error_message_of([&] {
              weft::blas::trmm(policy, order, side::left, uplo::lower, op::none, diag::non_unit, 2, 2, 1, a, 2, a + 3,
                               2);
            }),
            "weft::blas::trmm: `b` overlaps `a`");
  EXPECT_EQ(
      error_message_of([&] { weft::blas::herk(policy, order, uplo::lower, op::trans, 2, 2, 1, a, 2, 0, a + 8, 2); }),
      "weft::blas::herk: `op_a` must be none or conj_trans for complex numbers");
  EXPECT_EQ(error_message_of(
                [&] { weft::blas::hemm(policy, order, side{2}, uplo::lower, 2, 2, 1, a, 2, a, 2, 0, a + 8, 2); }),
            "weft::blas::hemm: `where` is 2, which is not one of its enum's values");
  EXPECT_EQ(memory.to_host(), values);
}

}  // namespace
}  // namespace weft_test
