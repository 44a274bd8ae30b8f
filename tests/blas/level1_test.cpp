#include <array>
#include <limits>
#include <weft/blas.hpp>

#include "support/fixture.hpp"
#include "support/matrices.hpp"

#ifdef WEFT_HAS_CUDA_RUNTIME
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

namespace weft_test {
namespace {

namespace blas = weft::blas;

WEFT_TYPED_SUITE(BlasLevel1, policies);

// Calls `test(x, y)` for vectors of every precision, in one tile and in many.
template <class Test>
void for_pairs_of_vectors(const Test& test) {
  in_every_precision([&]<class T>(T /*zero*/) {
    for (const std::int64_t n : {1, 2, 33, 4096, 20011}) {
      for (const auto& [incx, incy] : {std::pair{1, 1}, {-1, 1}, {1, -2}, {3, 2}, {-1, -1}}) {
        SCOPED_TRACE(testing::Message() << n << " elements, increments " << incx << " and " << incy);
        test(stored_matrix<T>::random_vector(n, incx, 1), stored_matrix<T>::random_vector(n, incy, 2));
      }
    }
  });
}

TYPED_TEST(BlasLevel1, AddsCopiesAndScales) {
  for_pairs_of_vectors([&]<class T>(const stored_matrix<T>& x, const stored_matrix<T>& y) {
    const T alpha = number<T>(0.75, -2);
    const T beta = number<T>(-3, 0.5);
    const auto in = this->upload(x.storage);
    auto out = this->upload(y.storage, x.rows % 2);
    blas::axpy(this->policy(), x.rows, alpha, in.data(), x.row_stride, out.data(), y.row_stride);
    EXPECT_TRUE(matches(out.to_host(), y, sum_answer<T>(alpha, x, 1, y)));
    out = this->upload(y.storage);
    blas::axpby(this->policy(), x.rows, alpha, in.data(), x.row_stride, beta, out.data(), y.row_stride);
    EXPECT_TRUE(matches(out.to_host(), y, sum_answer<T>(alpha, x, beta, y)));
    blas::copy(this->policy(), x.rows, in.data(), x.row_stride, out.data(), y.row_stride);
    blas::scal(this->policy(), x.rows, alpha, out.data(), y.row_stride);
    EXPECT_TRUE(matches(out.to_host(), y, sum_answer<T>(y.row_stride > 0 ? alpha : 1, x, 0, y)));
  });
}

TYPED_TEST(BlasLevel1, SwapsAndRotates) {
  for_pairs_of_vectors([&]<class T>(const stored_matrix<T>& x, const stored_matrix<T>& y) {
    const T s = number<T>(0.25, -0.75);
    auto first = this->upload(x.storage, x.rows == 33 ? 1 : 0);
    auto second = this->upload(y.storage);
    blas::swap(this->policy(), x.rows, first.data(), x.row_stride, second.data(), y.row_stride);
    blas::rot(this->policy(), x.rows, first.data(), x.row_stride, second.data(), y.row_stride, 0.5, s);
    EXPECT_TRUE(matches(first.to_host(), x, sum_answer<T>(0.5, y, s, x)));
    EXPECT_TRUE(matches(second.to_host(), y, sum_answer<T>(0.5, x, -conjugate_if(true, s), y)));
  });
}

TYPED_TEST(BlasLevel1, SumsAndNorms) {
  for_pairs_of_vectors([&]<class T>(const stored_matrix<T>& x, const stored_matrix<T>& y) {
    exact_sum<T> plain;
    exact_sum<T> conjugated;
    exact_sum<real_of<T>> squares;
    exact_sum<real_of<T>> sizes;
    std::vector<real_of<T>> each_size;
    for (std::int64_t i = 0; i < x.rows; ++i) {
      plain.add(x(i, 0) * y(i, 0));
      conjugated.add(conjugate_if(true, x(i, 0)) * y(i, 0));
      squares.add(std::norm(x(i, 0)));
      each_size.push_back(std::abs(std::real(x.storage[x.at(i, 0)])) + std::abs(std::imag(x.storage[x.at(i, 0)])));
      if (x.row_stride > 0) sizes.add(each_size.back());
    }
    const auto policy = this->policy();
    const auto first = this->upload(x.storage, x.rows % 2);
    const auto second = this->upload(y.storage);
    EXPECT_TRUE(plain.is_near(blas::dot(policy, x.rows, first.data(), x.row_stride, second.data(), y.row_stride)));
    EXPECT_TRUE(
        conjugated.is_near(blas::dotc(policy, x.rows, first.data(), x.row_stride, second.data(), y.row_stride)));
    const real_of<T> norm = blas::nrm2(policy, x.rows, first.data(), x.row_stride);
    EXPECT_TRUE(squares.is_near(norm * norm));
    EXPECT_TRUE(sizes.is_near(blas::asum(policy, x.rows, first.data(), x.row_stride)));
    const auto index_of = [&](auto found) { return x.row_stride > 0 ? found - each_size.begin() : 0; };
    EXPECT_EQ(blas::iamax(policy, x.rows, first.data(), x.row_stride), index_of(std::ranges::max_element(each_size)));
    EXPECT_EQ(blas::iamin(policy, x.rows, first.data(), x.row_stride), index_of(std::ranges::min_element(each_size)));
  });
}

TYPED_TEST(BlasLevel1, ZeroIncrementsAndSizes) {
  const auto x = this->upload(std::vector{1.0F, 2.0F, 3.0F});
  auto y = this->upload(std::vector{10.0F, 20.0F, 30.0F});
  blas::axpy(this->policy(), 3, 2, x.data(), 0, y.data(), 1);
  EXPECT_EQ(y.to_host(), (std::vector{12.0F, 22.0F, 32.0F}));
  blas::axpy(this->policy(), 3, 2, x.data(), 1, y.data(), 0);
  blas::axpy(this->policy(), -1, 2, x.data(), 1, y.data(), 1);
  blas::axpy(this->policy(), 3, 0, nullptr, 1, y.data(), 1);
  blas::scal(this->policy(), 3, 5, y.data(), 0);
  EXPECT_EQ(y.to_host(), (std::vector{24.0F, 22.0F, 32.0F}));
  EXPECT_EQ(blas::dot(this->policy(), 3, x.data(), 1, y.data(), 0), 6 * 24);
  EXPECT_EQ(blas::nrm2(this->policy(), 4, x.data() + 2, 0), 6);
  EXPECT_EQ(blas::nrm2(this->policy(), -4, x.data(), 1), 0);
  EXPECT_EQ(blas::iamax(this->policy(), 0, x.data(), 1), 0);
  blas::copy(this->policy(), 3, x.data(), 1, y.data(), 0);
  EXPECT_EQ(y.to_host(), (std::vector{3.0F, 22.0F, 32.0F}));
}

TYPED_TEST(BlasLevel1, ScalingByZeroKeepsNans) {
  auto x = this->upload(std::vector{std::nanf(""), 2.0F});
  blas::scal(this->policy(), 2, 0, x.data(), 1);
  EXPECT_THAT(x.to_host(), testing::ElementsAre(testing::IsNan(), 0));
}

TYPED_TEST(BlasLevel1, NormsNeitherOverflowNorUnderflow) {
  const auto norm = [&]<class T>(const std::vector<T>& values, auto... options) {
    return blas::nrm2(this->policy(), std::ssize(values), this->upload(values).data(), 1, options...);
  };
  EXPECT_EQ(norm(std::vector{1e20F}), 1e20F);
  EXPECT_FLOAT_EQ(norm(std::vector{1e-30F, 1e-30F}), 1.41421356e-30F);
  for (int exponent = -1074; exponent <= 1015; exponent += 13) {
    std::vector<double> values(900, std::ldexp(3.0, exponent));
    values.resize(1800, std::ldexp(-4.0, exponent));
    EXPECT_EQ(norm(values), std::ldexp(150.0, exponent));
    EXPECT_EQ(norm(values, weft::reproducible), std::ldexp(150.0, exponent));
  }
  EXPECT_EQ(norm(std::vector{1e-300, 1e300, 1.0}), 1e300);
  constexpr double infinity = std::numeric_limits<double>::infinity();
  EXPECT_EQ(norm(std::vector{1.0, -infinity, infinity}), infinity);
  EXPECT_TRUE(std::isnan(norm(std::vector{1e300, std::nan(""), 1e-300})));
}

TYPED_TEST(BlasLevel1, IamaxFindsTheFirstNanOrTie) {
  for (const std::int64_t n : {3, 1000, 100003}) {
    std::vector<float> values(n, 1);
    values[n / 2] = -2;
    values[n - 1] = 2;
    EXPECT_EQ(blas::iamax(this->policy(), n, this->upload(values).data(), 1), n / 2);
    EXPECT_EQ(blas::iamin(this->policy(), n, this->upload(values).data(), 1), 0);
    values[0] = std::numeric_limits<float>::infinity();
    values[n / 3] = values[n - 1] = std::nanf("");
    EXPECT_EQ(blas::iamax(this->policy(), n, this->upload(values).data(), 1), n / 3);
  }
}

TYPED_TEST(BlasLevel1, SumsFloatsInDouble) {
  const auto x = this->upload(std::vector{0x1p30F, 1.0F, -0x1p30F});
  const auto ones = this->upload(std::vector{1.0F, 1.0F, 1.0F});
  EXPECT_EQ(blas::dsdot(this->policy(), 2, x.data(), 1, ones.data(), 1), 0x1p30 + 1);
  EXPECT_EQ(blas::sdsdot(this->policy(), 3, 0.5, x.data(), 1, ones.data(), 1), 1.5F);
}

TYPED_TEST(BlasLevel1, ReproducibleSumsIgnoreTheOrder) {
  const auto x = stored_matrix<complex_float>::random_vector(50021, 1, 1).storage;
  const auto y = stored_matrix<complex_float>::random_vector(50021, 1, 2).storage;
  const auto n = std::ssize(x);
  EXPECT_EQ(blas::dotc(this->policy(), n, this->upload(x).data(), -1, this->upload(y).data(), -1, weft::reproducible),
            blas::dotc(weft::seq, n, x.data(), 1, y.data(), 1, weft::reproducible));
  EXPECT_EQ(blas::nrm2(this->policy(), n, this->upload(x).data(), -1, weft::reproducible),
            blas::nrm2(weft::seq, n, x.data(), 1, weft::reproducible));
}

TYPED_TEST(BlasLevel1, ARotationThatWasFoundZeroesItsPairWithoutWaiting) {
  in_every_precision([&]<class T>(T /*zero*/) {
    for (const double size : {1.0, 1e30, 1e-30}) {
      const std::vector pair{number<T>(3 * size, -size), number<T>(-4 * size, 2 * size)};
      auto found = this->upload(pair);
      auto rotated = this->upload(pair);
      auto c = weft::make_scalar<real_of<T>>(this->policy());
      auto s = weft::make_scalar<T>(this->policy());
      blas::rotg(this->policy(), found.data(), found.data() + 1, c.data(), s.data());
      blas::rot(this->policy(), 1, rotated.data(), 1, rotated.data() + 1, 1, c, s);
      EXPECT_NEAR(std::abs(found.to_host()[0]) / size, is_complex<T> ? std::sqrt(30) : 5, 1e-5);
      EXPECT_TRUE((exact_sum<T>{found.to_host()[0], 5 * size}.is_near(rotated.to_host()[0])));
      EXPECT_TRUE((exact_sum<T>{0, 5 * size}.is_near(rotated.to_host()[1])));
    }
  });
}

TYPED_TEST(BlasLevel1, ModifiedRotations) {
  auto state = this->upload(std::vector{2.0, 1.0, 4.0});  // d1, d2, x1
  auto p = this->template poisoned<double>(5);
  auto pairs = this->upload(std::vector{4.0, 1.0, 2.0, 10.0});
  blas::rotmg(this->policy(), state.data(), state.data() + 1, state.data() + 2, 2, p.data());
  blas::rotm(this->policy(), 2, pairs.data(), 1, pairs.data() + 2, 1, p.data());
  EXPECT_EQ(pairs.to_host(), (std::vector{4.5, 3.5, 0.0, 9.5}));
  EXPECT_EQ(state.to_host(), (std::vector{2 / 1.125, 1 / 1.125, 4.5}));
  blas::rotm(this->policy(), 2, pairs.data(), 1, pairs.data() + 2, 1, std::array{-1.0, 0.0, 2.0, 1.0, 0.0});
  EXPECT_EQ(pairs.to_host(), (std::vector{0.0, 9.5, 9.0, 7.0}));
}

#ifdef WEFT_HAS_CUDA_RUNTIME
TYPED_TEST(BlasLevel1, HalfTypesComputeInFloat) {
  const auto check = [&]<class T>(T one) {
    constexpr std::int64_t n = 90000;  // far more ones than a half can count
    auto x = this->upload(std::vector<T>(n, one));
    auto y = this->upload(std::vector<T>(n, one), 1);
    const auto policy = this->policy();
    blas::scal(policy, n, 3, x.data(), 1);
    blas::axpy(policy, n, -2, x.data(), 1, y.data(), 1);
    blas::rot(policy, n, x.data(), 1, y.data(), 1, 0, 1);
    blas::swap(policy, n / 2, x.data(), 1, x.data() + n / 2, 1);
    EXPECT_EQ(blas::dot(policy, n, x.data(), 1, y.data(), 1), 15 * n);
    EXPECT_EQ(blas::nrm2(policy, n, x.data(), 1), 5 * 300);
    EXPECT_EQ(blas::asum(policy, n, y.data(), 1), 3 * n);
    blas::copy(policy, 1, x.data(), 1, y.data() + 777, 1);
    EXPECT_EQ(blas::iamax(policy, n, y.data(), 1), 777);
  };
  check(__half(1.0F));
  check(__nv_bfloat16(1.0F));
}
#endif

TYPED_TEST(BlasLevel1, NamesTheBadArgument) {
  const auto policy = this->policy();
  auto memory = this->upload(std::vector<float>(4, 1));
  float* x = memory.data();
  float* const null = nullptr;
  EXPECT_EQ(error_message_of([&] { blas::scal(policy, 4, null, x, 1); }),
            "weft::blas::scal: `alpha` is a null pointer");
  EXPECT_EQ(error_message_of([&] { blas::scal(policy, 4, x + 1, x, 1); }),
            "weft::blas::scal: `x` holds a scalar of the call");
  EXPECT_EQ(error_message_of([&] { blas::swap(policy, 3, x, 1, x + 1, 1); }), "weft::blas::swap: `y` overlaps `x`");
  EXPECT_EQ(error_message_of([&] { blas::dot(policy, 3, x, 1, null, -1); }), "weft::blas::dot: `y` is a null pointer");
  EXPECT_EQ(error_message_of([&] { blas::rotg(policy, x, x + 1, null, x + 2); }),
            "weft::blas::rotg: `c` is a null pointer");
  EXPECT_EQ(memory.to_host(), std::vector<float>(4, 1));
}

}  // namespace
}  // namespace weft_test
