// Grouped products, and the epilogues of batches and groups.
#include <numeric>

#include "support/exact_product.hpp"

#ifdef WEFT_HAS_CUDA_RUNTIME
#include <cuda_bf16.h>
#include <cuda_fp8.h>
#endif

namespace weft_test {
namespace {

// These stop if they see a cell outside the output.
struct add_place {
  std::int64_t rows;
  std::int64_t cols;

  WEFT_HOST_DEVICE float operator()(std::int64_t member, std::int64_t row, std::int64_t col, float value) const {
    stop_unless(row >= 0 && row < rows && col >= 0 && col < cols);
    return value + static_cast<float>(100 * member + 3 * row - col);
  }
};

struct join_pair {
  add_place place;

  WEFT_HOST_DEVICE float operator()(std::int64_t member, std::int64_t row, std::int64_t col, float first,
                                    float second) const {
    return place(member, row, col, first - 2 * second);
  }
  WEFT_HOST_DEVICE float operator()(std::int64_t row, std::int64_t col, float first, float second) const {
    return (*this)(0, row, col, first, second);
  }
};

// Uneven, empty, on and beside the borders of tiles, and with rows in no group.
std::vector<std::vector<int>> awkward_groups() {
  std::vector<int> many(201);
  const auto sizes = random_integers<int>(200, 0, 2);
  std::inclusive_scan(sizes.begin(), sizes.end(), many.begin() + 1);
  return {{0, 1}, {2, 2, 2}, {0, 300}, {3, 4, 4, 133, 261, 261, 324, 389, 390}, many};
}

template <class Policy>
class GroupedGemm : public policy_test<Policy> {
 protected:
  // `cell(group, row, col, old)` is the answer.
  template <class T, class Out, class Offset, class Cell, class... Options>
  void check(const exact_product& p, const std::vector<Offset>& offsets, int beta, Cell cell,
             Options... options) const {
    SCOPED_TRACE(testing::Message() << p.count << " groups in " << p.m << " x " << p.n << " x " << p.k << ", " << p.f);
    auto expected = converted<double>(p.c.values);
    for (std::int64_t group = 0; group < p.count; ++group) {
      for (std::int64_t row = offsets[group]; row < offsets[group + 1]; ++row) {
        for (std::int64_t col = 0; col < p.n / weft::detail::columns_per_output<Options...>; ++col)
          expected[p.c.at(0, row, col)] = cell(group, row, col, expected[p.c.at(0, row, col)]);
      }
    }
    auto c = this->upload(converted<Out>(p.c.values), p.f.shift);
    weft::blas::gemm_grouped(this->policy(), p.f.order, p.f.op_a, p.f.op_b, p.m, p.n, p.k, 2,
                             this->upload(converted<T>(p.a.values), p.f.shift).data(), p.a.leading,
                             this->upload(converted<T>(p.b.values)).data(), p.b.leading, p.b.stride, beta, c.data(),
                             p.c.leading, this->upload(offsets).data(), p.count, options...);
    EXPECT_TRUE(equals_answer(c.to_host(), expected));
  }

  // Calls `use(product, offsets)`. The forms take turns.
  template <class Use>
  static void for_each_case(const Use& use, std::array<scale_block, 2> blocks = scale_blocks[0]) {
    const std::vector<form> forms = every_form();
    std::size_t turn = 0;
    for (const std::vector<int>& offsets : awkward_groups()) {
      for (const auto& [n, k] : {std::pair{2, 0}, {6, 1}, {136, 48}, {18, 275}}) {
        if (offsets.size() > 100 && n * k > 5000) continue;
        for (int i = 0; i < 2; ++i)
          use(exact_product{offsets.back() + 2, n, k, forms[(turn += 5) % forms.size()], std::ssize(offsets) - 1, 3,
                            blocks},
              offsets);
      }
    }
  }

  template <class T, class Out>
  void check_plain() const {
    for_each_case([&](const exact_product& p, const std::vector<int>& offsets) {
      const int beta = p.f.gap == 0 ? 0 : -1;
      check<T, Out>(p, offsets, beta, [&](auto group, auto row, auto col, double old) {
        return 2 * p.sum(0, group, row, col, false) + beta * old;
      });
    });
  }

  template <class T>
  void check_gated() const {
    for_each_case([&](const exact_product& p, const std::vector<int>& offsets) {
      const join_pair join{{p.m, p.n / 2}};
      const auto cell = [&](auto group, auto row, auto col, double /*old*/) {
        return join(group, row, col, 2 * p.sum(0, group, row, 2 * col, false),
                    2 * p.sum(0, group, row, 2 * col + 1, false));
      };
      check<T, T>(p, converted<std::int64_t>(offsets), 0, cell, weft::linalg::gated{join});
    });
  }
};

TYPED_TEST_SUITE(GroupedGemm, policies, );

TYPED_TEST(GroupedGemm, OfFloat) { this->template check_plain<float, float>(); }

#ifdef WEFT_HAS_CUDA_RUNTIME
TYPED_TEST(GroupedGemm, OfBfloat16) { this->template check_plain<__nv_bfloat16, __nv_bfloat16>(); }
TYPED_TEST(GroupedGemm, Gated) { this->template check_gated<__nv_bfloat16>(); }

TYPED_TEST(GroupedGemm, OfFp8WithScalesAndAnEpilogue) {
  for (const auto& blocks : {scale_blocks[1], scale_blocks[3]}) {
    this->for_each_case(
        [&](const exact_product& p, const std::vector<int>& offsets) {
          const auto of_a = this->upload(p.of_a.values);
          const auto of_b = this->upload(p.of_b.values);
          const add_place add{p.m, p.n};
          const auto cell = [&](auto group, auto row, auto col, double old) {
            return add(group, row, col, 2 * p.sum(0, group, row, col, true) + old);
          };
          this->template check<__nv_fp8_e4m3, float>(
              p, offsets, 1, cell, weft::linalg::epilogue{add},
              weft::linalg::scales(float_grid{of_a.data(), p.of_a.extents}, float_grid{of_b.data(), p.of_b.extents}, 0,
                                   p.of_b.stride()));
        },
        blocks);
  }
}
#else
TYPED_TEST(GroupedGemm, Gated) { this->template check_gated<float>(); }
#endif

TYPED_TEST(GroupedGemm, BadOffsetsAreNamedAndNothingIsWritten) {
  const auto& ex = this->policy();
  const auto ones = this->upload(std::vector(64, 1.0F));
  auto c = this->upload(std::vector(16, 7.0F));
  const auto multiply = [&](const int* offsets, std::int64_t groups) {
    weft::blas::gemm_grouped(ex, layout::row_major, op::none, op::none, 4, 4, 4, 1, ones.data(), 4, ones.data(), 4, 16,
                             0, c.data(), 4, offsets, groups);
  };
  for (const std::vector<int>& bad : {std::vector{0, 3, 2}, {-1, 2, 4}, {0, 2, 5}}) {
    const auto offsets = this->upload(bad);
    EXPECT_THAT(fault_message_of(ex, [&] { multiply(offsets.data(), 2); }),
                testing::HasSubstr("weft::blas::gemm_grouped: `offsets` has"));
  }
  EXPECT_THAT(error_message_of([&] { multiply(nullptr, 2); }), testing::HasSubstr("`offsets` is a null pointer"));
  EXPECT_THAT(error_message_of([&] { multiply(nullptr, -1); }), testing::HasSubstr("`groups` is -1"));
  EXPECT_THAT(error_message_of([&] { multiply(reinterpret_cast<const int*>(c.data()), 2); }),
              testing::HasSubstr("`c` overlaps `offsets`"));
  multiply(nullptr, 0);
  EXPECT_EQ(c.to_host(), std::vector(16, 7.0F));
}

template <class Policy>
class BatchEpilogue : public policy_test<Policy> {
 protected:
  template <class Cell, class Option>
  void check(const exact_product& p, Cell cell, Option option) const {
    SCOPED_TRACE(testing::Message() << p.count << " of " << p.m << " x " << p.n << " x " << p.k << ", " << p.f);
    auto expected = converted<double>(p.c.values);
    const std::int64_t cols = p.n / weft::detail::columns_per_output<Option>;
    for (std::int64_t i = 0; i < p.count * p.m * cols; ++i)
      expected[p.c.at(i / cols / p.m, i / cols % p.m, i % cols)] = cell(i / cols / p.m, i / cols % p.m, i % cols);
    auto c = this->upload(p.c.values, p.f.shift);
    weft::blas::gemm_strided_batched(this->policy(), p.f.order, p.f.op_a, p.f.op_b, p.m, p.n, p.k, 2,
                                     this->upload(p.a.values).data(), p.a.leading, p.a.stride,
                                     this->upload(p.b.values).data(), p.b.leading, 0, 0, c.data(), p.c.leading,
                                     p.c.stride, p.count, option);
    EXPECT_TRUE(equals_answer(c.to_host(), expected));
  }
};

TYPED_TEST_SUITE(BatchEpilogue, policies, );

TYPED_TEST(BatchEpilogue, KnowsItsMemberRowAndColumn) {
  for (const form& f : every_form()) {
    for (const auto& [m, n, k, count] :
         {std::array<std::int64_t, 4>{3, 2, 0, 2}, {5, 6, 3, 50}, {70, 134, 40, 3}, {9, 10, 3000, 2}}) {
      const exact_product p{m, n, k, f, count};
      const auto value = [&](auto member, auto row, auto col) {
        return static_cast<float>(2 * p.sum(member, 0, row, col, false));
      };
      const add_place add{m, n};
      this->check(
          p, [&](auto member, auto row, auto col) { return add(member, row, col, value(member, row, col)); },
          weft::linalg::epilogue{add});
      const join_pair join{{m, n / 2}};
      this->check(
          p,
          [&](auto member, auto row, auto col) {
            return join(member, row, col, value(member, row, 2 * col), value(member, row, 2 * col + 1));
          },
          weft::linalg::gated{join});
    }
  }
}

TYPED_TEST(BatchEpilogue, AGatedOneAloneNeedsPairsAndNoAddend) {
  const auto ones = this->upload(std::vector(64, 1.0F));
  auto c = this->upload(std::vector(4, 7.0F));
  const auto multiply = [&](std::int64_t n, float beta) {
    weft::blas::gemm(this->policy(), layout::row_major, op::none, op::none, 2, n, 3, 1, ones.data(), 3, ones.data(), n,
                     beta, c.data(), 2, weft::linalg::gated{join_pair{{2, 2}}});
  };
  EXPECT_THAT(error_message_of([&] { multiply(5, 0); }),
              testing::HasSubstr("`b` has 5 columns, but a gated epilogue needs an even number"));
  EXPECT_THAT(error_message_of([&] { multiply(4, 1); }),
              testing::HasSubstr("`c` has an addend or a `beta` other than 0"));
  multiply(4, 0);
  EXPECT_EQ(c.to_host(), (std::vector{-3.0F, -4.0F, 0.0F, -1.0F}));
}

}  // namespace
}  // namespace weft_test
