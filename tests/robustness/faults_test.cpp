// Each allocation of each call fails in turn.
#include <algorithm>
#include <new>
#include <span>

#include "support/every_matrix_call.hpp"
#include "support/rationed_resource.hpp"

namespace weft_test {
namespace {

template <class Policy>
class Faults : public policy_test<Policy> {
 protected:
  // After each failure the first `inputs` of the contents are as they were, and the same call gives its usual result.
  template <class Data>
  void fail_each_allocation(Data& data, std::ptrdiff_t inputs, const std::vector<named_call<Policy>>& calls) const {
    const Policy ex = this->policy();
    int failures = 0;
    for (const auto& call : calls) {
      data.refill(ex, 1);
      const auto before = data.contents();
      call.make(ex);
      const auto expected = data.contents();
      for (int allowance = 0, failed = 1; failed != 0; ++allowance, failures += failed) {
        SCOPED_TRACE(testing::Message() << call.name << ", after " << allowance << " allocations");
        data.refill(ex, 1);
        rationed_resource resource(ex, allowance);
        try {
          call.make(ex.with(resource));
          failed = 0;
        } catch (const std::bad_alloc&) {
          EXPECT_TRUE(std::equal(before.begin(), before.begin() + inputs, data.contents().begin()));
          call.make(ex);
        }
        EXPECT_EQ(resource.outstanding(), 0U);
        EXPECT_TRUE(same_bits(data.contents(), expected));
      }
    }
    EXPECT_GT(failures, 0);
  }
};

TYPED_TEST_SUITE(Faults, policies, );

TYPED_TEST(Faults, NoAlgorithmLosesItsInput) {
  call_data data(this->policy(), 20011);
  this->fail_each_allocation(data, data.inputs(), every_algorithm(data, std::identity{}, std::identity{}));
  auto calls = every_call_on_some(data, std::identity{});
  std::erase_if(calls, [](const auto& call) { return call.name == "nth_element"; });  // there, more calls follow it
  calls.push_back({"nth_element", [&](const TypeParam& ex) { weft::nth_element(ex, data.items(), 5); }});
  this->fail_each_allocation(data, data.inputs(), calls);
}

TYPED_TEST(Faults, NorWithLongSegments) {
  using Policy = TypeParam;
  call_data data(this->policy(), 200003);
  const auto borders = this->upload(std::vector{0, 9, 70000, 70100, 200003});
  const std::span offsets(borders);
  const auto all = data.items();
  std::vector<named_call<Policy>> calls;
  WEFT_CALL(segmented_inclusive_scan, all, offsets, all);
  WEFT_CALL(segmented_sort, all, offsets);
  calls.push_back({"sort_by_key", [&](const Policy& ex) {
                     weft::sort_by_key(ex, all, weft::views::zip(data.other(), data.keys(), data.sizes()));
                   }});
  this->fail_each_allocation(data, data.inputs(), calls);
}

// A matrix may be an input and an output at once, so here the second try shows what a failure lost.
TYPED_TEST(Faults, NoRoutineOnMatricesStopsHalfWay) {
  matrix_data data(this->policy());
  this->fail_each_allocation(data, 0, every_blas_call(data));
#if __has_include(<cuda/std/mdspan>)
  this->fail_each_allocation(data, 0, every_linalg_call(data));
#endif
}

TYPED_TEST(Faults, NorDoesAProductWithALargeSymmetricMatrix) {
  using Policy = TypeParam;
  constexpr std::int64_t n = weft::detail::largest_expanded_square + 3;
  matrix_data data(this->policy());
  const auto square = this->upload(random_values<float>(n * n));
  const float* a = square.data();
  float* b = data.real(1);
  float* c = data.real(2);
  std::vector<named_call<Policy>> calls;
  WEFT_CALL(blas::symm, weft::layout::row_major, weft::blas::side::left, weft::blas::uplo::upper, n, 2, 1, a, n, b, 2,
            3, c, 2);
  this->fail_each_allocation(data, 0, calls);
}

}  // namespace
}  // namespace weft_test
