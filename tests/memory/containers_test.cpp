#include <algorithm>
#include <iterator>
#include <limits>
#include <list>
#include <ranges>
#include <sstream>
#include <weft/matrix.hpp>
#include <weft/vector.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

template <class Policy>
class Containers : public policy_test<Policy> {
 protected:
  template <class T>
  using vector = decltype(weft::make_vector<T>(Policy{}));
  using matrix = decltype(weft::make_matrix<int>(Policy{}, 0, 0));
};

TYPED_TEST_SUITE(Containers, policies, );

TYPED_TEST(Containers, ConstructAsAStdVectorDoes) {
  using ints = typename TestFixture::template vector<int>;
  static_assert(std::ranges::random_access_range<ints> && std::is_nothrow_move_constructible_v<ints>);
  EXPECT_TRUE(ints().empty());
  EXPECT_EQ(ints(3).to_host(), (std::vector{0, 0, 0}));
  EXPECT_EQ(ints(2, 7).to_host(), (std::vector{7, 7}));
  EXPECT_EQ((ints{2, 7}.to_host()), (std::vector{2, 7}));
  EXPECT_EQ(ints(5, weft::no_init).size(), 5U);
  EXPECT_EQ(ints(std::list{1, 2}).to_host(), (std::vector{1, 2}));
  EXPECT_EQ(ints(std::views::iota(3, 6)).to_host(), (std::vector{3, 4, 5}));
  std::istringstream text("4 5");
  EXPECT_EQ(ints(std::istream_iterator<int>(text), std::istream_iterator<int>()).to_host(), (std::vector{4, 5}));
}

TYPED_TEST(Containers, ConvertBetweenKindsAndTypes) {
  const typename TestFixture::template vector<int> ints = std::vector{1.5, 2.5};
  const typename TestFixture::template vector<double> doubles = ints;
  EXPECT_EQ(weft::host_vector<double>(doubles).to_host(), (std::vector{1.0, 2.0}));
  EXPECT_EQ(weft::make_vector<int>(this->policy(), ints), ints);
  const std::vector<bool> flags{true, false, true};
  EXPECT_EQ(weft::make_vector(this->policy(), flags).to_host(), flags);
}

TYPED_TEST(Containers, FillWithAnyValue) {
  for (const std::size_t n : {1, 4096, 4097, 100003}) {
    EXPECT_TRUE(same_bits(weft::make_vector<float>(this->policy(), n, 1.5F).to_host(), std::vector(n, 1.5F)));
    const affine_map<3> value(0x01020305, 0x07070000);
    EXPECT_TRUE(same_bits(weft::make_vector<affine_map<3>>(this->policy(), n, value).to_host(), std::vector(n, value)));
  }
}

TYPED_TEST(Containers, FollowAStdVectorThroughRandomEdits) {
  auto actual = weft::make_vector<int>(this->policy());
  std::vector<int> expected;
  for (const std::uint32_t draw : random_values<std::uint32_t>(400)) {
    const auto edit = [&](auto& v) {
      const int value = static_cast<int>(draw >> 8);
      const auto at = v.begin() + static_cast<std::ptrdiff_t>(value % (v.size() + 1));
      switch (v.empty() ? 0 : draw % 11) {
        case 0:
          v.emplace_back(value);
          break;
        case 1:
          v.push_back(v[0]);
          break;
        case 2:
          v.insert(at, value % 5, v.back());
          break;
        case 3:
          v.insert(at, {1, 2, value});
          break;
        case 4:
          v.erase(at, at + (v.end() - at) / 2);
          break;
        case 5:
          v.erase(v.begin());
          break;
        case 6:
          v.resize(value % 40);
          break;
        case 7:
          v.resize(value % 40, value);
          break;
        case 8:
          v.shrink_to_fit();
          break;
        case 9:
          v.pop_back();
          break;
        default:
          v.at(value % v.size()) = v.front();
      }
    };
    edit(actual);
    edit(expected);
    ASSERT_EQ(actual.to_host(), expected) << "after edit " << draw % 11;
  }
}

TYPED_TEST(Containers, CopyMoveAndCompare) {
  auto a = weft::make_vector(this->policy(), std::vector{3, 1, 2});
  auto b = a;
  b[0] += 1;
  EXPECT_LT(a, b);
  a.swap(b);
  b = a;
  EXPECT_EQ(a, b);
  a.reserve(100);
  const int* storage = a.data();
  a.insert(a.begin(), 9);
  const auto moved = std::move(a);
  EXPECT_EQ(moved.data(), storage);
  EXPECT_EQ(std::vector<int>(moved.rbegin(), moved.rend()), (std::vector{2, 1, 4, 9}));
  EXPECT_THROW(static_cast<void>(moved.at(4)), std::out_of_range);
}

TYPED_TEST(Containers, RefuseImpossibleSizesAndKeepTheirContents) {
  auto v = weft::make_vector(this->policy(), std::vector{1, 2});
  EXPECT_THROW(v.resize(std::numeric_limits<std::size_t>::max()), std::bad_alloc);
  EXPECT_THROW(v.assign(std::size_t{1} << 62, 0), std::bad_alloc);
  EXPECT_EQ(v.to_host(), (std::vector{1, 2}));
  EXPECT_THROW(typename TestFixture::matrix(std::int64_t{1} << 32, std::int64_t{1} << 32), std::bad_alloc);
}

int join(const auto& /*range*/, const std::string& /*separator*/) { return 1; }

TYPED_TEST(Containers, BringNoHelperOfOursIntoAUsersCall) {
  EXPECT_EQ(join(weft::make_vector<int>(this->policy()), ", "), 1);
  EXPECT_EQ(join(typename TestFixture::matrix(), ", "), 1);
}

TYPED_TEST(Containers, ScalarsHoldOneValue) {
  auto scalar = weft::make_scalar<double>(this->policy());
  EXPECT_EQ(scalar.value(), 0.0);
  const double* storage = scalar.data();
  scalar = 2.5;
  EXPECT_EQ(scalar.value(), 2.5);
  EXPECT_EQ(scalar.data(), storage);
}

TYPED_TEST(Containers, MatricesIndexInEitherLayout) {
  using matrix = typename TestFixture::matrix;
  const matrix by_rows(2, 3, {1, 2, 3, 4, 5, 6});
  matrix by_cols(2, 3, {1, 2, 3, 4, 5, 6}, weft::layout::col_major);
  EXPECT_EQ(by_rows(1, 0), 4);
  by_cols(0, 1) = 9;
  const weft::host_matrix<int> copy = by_cols;
  EXPECT_EQ(copy.to_host(), (std::vector{1, 2, 9, 4, 5, 6}));
  EXPECT_EQ(copy(1, 0), 2);
  EXPECT_EQ(matrix(2, 1).to_host(), (std::vector{0, 0}));
  EXPECT_EQ(error_message_of([] { matrix(2, 2, {1, 2, 3}); }),
            "weft::matrix: `elements` has 3 values, but the shape is 2 x 2");
  EXPECT_EQ(error_message_of([] { matrix(-1, 2); }), "weft::matrix: `rows` is -1, but must be at least 0");
}

}  // namespace
}  // namespace weft_test
