// `precision::split` for double and complex numbers.
#include <cmath>
#include <complex>
#include <limits>
#include <weft/blas.hpp>

#include "support/fixture.hpp"
#include "support/product_case.hpp"

namespace weft_test {
namespace {

namespace device = weft::detail::device;

class ModularSplit : public policy_test<weft::gpu_policy> {
 protected:
  // alpha a b + c, on the given diagonals. A scratch limit forces `split` at any size; without one this is `ieee`.
  template <class T>
  [[nodiscard]] std::vector<T> multiply(const product_case<T>& p, std::int64_t max_bytes,
                                        std::int64_t highest_diagonal = 1 << 30) const {
    using namespace weft::detail;
    const auto a = upload(p.a.storage, p.f.shift);
    const auto b = upload(p.b.storage);
    auto c = upload(p.c.storage, p.f.shift);
    const blas_call call(policy(), "test", p.f.order);
    const auto [left, right] =
        gemm_operands(call, p.f.op_a, p.f.op_b, p.m, p.n, p.k, 2, a.data(), p.a.leading, b.data(), p.b.leading);
    const auto out = call.dense("c", p.m, p.n, c.data(), {"ldc", p.c.leading});
    const auto job =
        job_for(left.value, right.value, output_as_addend(out).value,
                as_band(out.value).diagonals(1 - p.m, std::min(highest_diagonal, p.n - 1)), product_options<>{})
            .as_row_major();
    const auto model = device::cost_model_for<weft::gpu_policy>(device::problem_of(job));
    if (max_bytes > 0) {
      device::modular_split_plan<weft::gpu_policy, element_t<T>, decltype(job.output)>(model, job, max_bytes)
          .run(policy(), job);
    } else {
      device::multistage_plan<weft::gpu_policy, device::multistage_tiles<weft::gpu_policy, element_t<T>>>(model, job)
          .run(policy(), job);
    }
    return c.to_host();
  }

  // The root mean square error of some elements, against sums in long double.
  template <class T>
  static double error_of(const product_case<T>& p, const std::vector<T>& c) {
    using wide = std::complex<long double>;
    long double squares = 0;
    for (std::int64_t cell = 0; cell < p.m * p.n; cell += 97) {
      const std::int64_t i = cell / p.n;
      const std::int64_t j = cell % p.n;
      wide sum = 0;
      long double magnitude = 0;
      for (std::int64_t k = 0; k < p.k; ++k) {
        const wide term = wide(conjugate_if(p.f.op_a == op::conj_trans, p.a.storage[p.a.at(i, k)])) *
                          wide(conjugate_if(p.f.op_b == op::conj_trans, p.b.storage[p.b.at(k, j)]));
        sum += term;
        magnitude += std::abs(term.real()) + std::abs(term.imag());
      }
      const wide exact = 2.0L * sum + wide(p.c.storage[p.c.at(i, j)]);
      if (magnitude > 0) squares += std::norm((wide(c[p.c.at(i, j)]) - exact) / magnitude);
    }
    return std::sqrt(static_cast<double>(squares));
  }

  template <class T, class Change>
  static product_case<T> changed(product_case<T> p, const Change& change) {
    for (std::int64_t k = 0; k < p.k; ++k) {
      for (std::int64_t i = 0; i < p.m; ++i) change(p.a.storage[p.a.at(i, k)], i, k, true);
      for (std::int64_t j = 0; j < p.n; ++j) change(p.b.storage[p.b.at(k, j)], j, k, false);
    }
    p.c.storage.assign(p.c.storage.size(), T());
    return p;
  }

  template <class Check>
  static void in_each_type(const Check& check) {
    check(double());
    check(complex_float());
    check(complex_double());
  }

  static constexpr std::int64_t one_block = 1 << 30;
  static constexpr std::int64_t least_blocks = 1;
  static constexpr form by_rows{layout::row_major, op::none, op::trans, 0, 0};
};

TEST_F(ModularSplit, IsMoreAccurateThanIeeeInEveryForm) {
  in_each_type([&]<class T>(T /*zero*/) {
    for (form f : every_form()) {
      if (f.op_a == op::trans && f.gap > 0) f.op_a = op::conj_trans;
      SCOPED_TRACE(testing::Message() << sizeof(T) << " bytes, " << f);
      const product_case<T> p{f.gap == 0 ? 272 : 259, f.gap == 0 ? 264 : 301, f.gap == 0 ? 768 : 701, f};
      const std::vector<T> c = multiply(p, one_block);
      EXPECT_LT(error_of(p, c), error_of(p, multiply(p, 0)) / 2);
      EXPECT_TRUE(same_bits(multiply(p, least_blocks), c));
    }
  });
}

TEST_F(ModularSplit, DoesNotDependOnUnits) {
  in_each_type([&]<class T>(T /*zero*/) {
    using Real = weft::detail::real_t<T>;
    constexpr int range = std::numeric_limits<Real>::max_exponent - std::numeric_limits<Real>::digits - 10;
    const auto unit = [](std::int64_t line, bool is_a) {
      return std::ldexp(Real(1), (is_a ? range : -range) - static_cast<int>(line % 9));
    };
    const auto plain = changed(product_case<T>{70, 90, 1000, by_rows},
                               [](T& x, auto line, auto... /*place*/) { x = line == 5 ? T() : x; });
    auto expected = multiply(plain, one_block);
    EXPECT_FALSE(same_bits(expected, multiply(plain, 0)));
    for (std::int64_t i = 0; i < std::ssize(expected); ++i)
      expected[i] *= unit(i / plain.n, true) * unit(i % plain.n, false);
    EXPECT_TRUE(same_bits(
        multiply(changed(plain, [&](T& x, auto line, auto /*k*/, bool is_a) { x *= unit(line, is_a); }), one_block),
        expected));
  });
}

// Equal rows bring a sum as near to half the moduli's product as it can be.
TEST_F(ModularSplit, TheLargestSumsDoNotWrap) {
  in_each_type([&]<class T>(T /*zero*/) {
    const auto p = changed(product_case<T>{300, 300, 8448, by_rows}, [](T& x, auto line, auto /*k*/, bool is_a) {
      const double size = std::exp2(static_cast<double>(line) / 300) * (is_a && line % 2 == 0 ? -1 : 1);
      x = number<T>(size, size);
    });
    EXPECT_LT(error_of(p, multiply(p, one_block)), error_of(p, multiply(p, 0)));
  });
}

TEST_F(ModularSplit, IsExactOnIntegersHoweverSparse) {
  in_each_type([&]<class T>(T /*zero*/) {
    const auto p = changed(product_case<T>{70, 90, 300, by_rows}, [](T& x, auto line, auto k, bool /*is_a*/) {
      x = number<T>((line + k) % 7 == 0 ? line - k : 0, k % 11 == 0 ? 3 : 0);
    });
    EXPECT_EQ(multiply(p, one_block), multiply(p, 0));
  });
}

TEST_F(ModularSplit, FallsBackToIeeeWhereIntegersLoseAccuracy) {
  in_each_type([&]<class T>(T /*zero*/) {
    using Real = weft::detail::real_t<T>;
    const auto is_ieee = [&](const auto& change) {
      const auto p = changed(product_case<T>{70, 90, 600, by_rows}, change);
      return same_bits(multiply(p, one_block), multiply(p, 0));
    };
    EXPECT_FALSE(is_ieee([](T& x, auto /*line*/, auto k, bool /*is_a*/) { x *= k % 50 == 0 ? Real(1e-20) : 1; }));
    EXPECT_TRUE(is_ieee(
        [](T& x, auto /*line*/, auto k, bool is_a) { x *= std::ldexp(Real(1), (k % 2 == 0) == is_a ? 20 : -20); }));
    EXPECT_TRUE(
        is_ieee([](T& x, auto line, auto k, bool is_a) { x = is_a ? T(line == k ? 1 : 0) : x / Real(1 + k * k); }));
    EXPECT_TRUE(
        is_ieee([](T& x, auto line, auto k, bool is_a) { x *= !is_a && line == 89 && k == 599 ? Real(1e9) : 1; }));
    for (const Real special : {std::numeric_limits<Real>::infinity(), std::numeric_limits<Real>::quiet_NaN()})
      EXPECT_TRUE(
          is_ieee([&](T& x, auto line, auto k, bool is_a) { x = is_a && line == 69 && k == 599 ? T(special) : x; }));
    if constexpr (weft::detail::complex<T>) {
      EXPECT_TRUE(is_ieee([](T& x, auto... /*place*/) { x.imag(x.imag() * Real(1e-9)); }));
    }
  });
}

TEST_F(ModularSplit, WritesOnlyItsTriangle) {
  const product_case<double> p{600, 600, 300, by_rows};
  auto expected = multiply(p, one_block);
  for (std::int64_t i = 0; i < std::ssize(expected); ++i)
    expected[i] = i % p.n <= i / p.n ? expected[i] : p.c.storage[i];
  EXPECT_TRUE(same_bits(multiply(p, one_block, 0), expected));
  EXPECT_TRUE(same_bits(multiply(p, least_blocks, 0), expected));
}

// On Hopper, these are large enough for `split` to pay.
TEST_F(ModularSplit, ThroughTheRestOfLevel3) {
  using namespace weft::blas;
  constexpr std::int64_t n = 2051;
  const product_case<complex_float> p{n, n, n, by_rows};
  auto dominant = p.a.storage;
  for (std::int64_t i = 0; i < n; ++i) dominant[i * n + i] += 64;
  const auto a = upload(dominant);
  const auto b = upload(p.b.storage);
  const auto check = [&](const char* name, const auto& call) {
    const auto in = [&](weft::precision wanted) {
      auto c = upload(p.c.storage);
      call(c.data(), wanted);
      return c.to_host();
    };
    const auto split = in(weft::precision::split);
    const auto ieee = in(weft::precision::ieee);
    float largest = 0;
    for (const complex_float x : ieee) largest = std::max(largest, std::abs(x));
    for (std::int64_t i = 0; i < n * n; ++i) ASSERT_LT(std::abs(split[i] - ieee[i]), 1e-5F * largest) << name << i;
  };
  constexpr layout order = layout::col_major;
  check("herk", [&](auto* c, auto wanted) {
    herk(policy(), order, uplo::upper, op::conj_trans, n, n, 2, b.data(), n, -1, c, n, wanted);
  });
  check("hemm", [&](auto* c, auto wanted) {
    hemm(policy(), order, side::right, uplo::lower, n, n, 2, a.data(), n, b.data(), n, 1, c, n, wanted);
  });
  check("trmm", [&](auto* c, auto wanted) {
    trmm(policy(), order, side::left, uplo::upper, op::conj_trans, diag::unit, n, n, 2, a.data(), n, c, n, wanted);
  });
  check("trsm", [&](auto* c, auto wanted) {
    trsm(policy(), order, side::left, uplo::lower, op::none, diag::non_unit, n, n, 2, a.data(), n, c, n, wanted);
  });
}

// On Hopper, this is large enough for `split` to pay. The batch's second matrix is twice its first.
TEST_F(ModularSplit, ThroughABatchedCall) {
  const product_case<double> p{3001, 3003, 3005, by_rows};
  auto both = p.a.storage;
  for (const double x : p.a.storage) both.push_back(2 * x);
  const auto a = upload(both);
  const auto b = upload(p.b.storage);
  const auto in = [&](weft::precision wanted) {
    auto c = poisoned<double>(2 * p.m * p.n);
    weft::blas::gemm_strided_batched(policy(), layout::row_major, op::none, op::trans, p.m, p.n, p.k, 1, a.data(), p.k,
                                     p.m * p.k, b.data(), p.k, 0, 0, c.data(), p.n, p.m * p.n, 2, wanted);
    return c.to_host();
  };
  const std::vector<double> split = in(weft::precision::split);
  const std::vector<double> ieee = in(weft::precision::ieee);
  for (std::int64_t i = 0; i < p.m * p.n; ++i) {
    ASSERT_NEAR(split[i], ieee[i], 1e-11) << i;
    ASSERT_EQ(split[i + p.m * p.n], 2 * split[i]) << i;
  }
  EXPECT_THAT(error_message_of([&] { in(weft::precision::tf32); }),
              testing::HasSubstr("`precision` is tf32, which is only for float"));
}

}  // namespace
}  // namespace weft_test
