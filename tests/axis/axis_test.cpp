#include <cmath>
#include <limits>
#include <weft/matrix.hpp>
#include <weft/reduce.hpp>
#include <weft/scan.hpp>
#include <weft/sort.hpp>
#include <weft/views.hpp>

#include "support/fixture.hpp"
#include "support/tensors.hpp"

namespace weft_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// x -> scale * x + shift, whose composition does not commute. `Words` sets its size.
template <int Words>
struct linear_step {
  unsigned scale;
  unsigned shifts[Words - 1];
};

struct then {
  template <int Words>
  WEFT_HOST_DEVICE linear_step<Words> operator()(linear_step<Words> first, const linear_step<Words>& second) const {
    first.scale *= second.scale;
    for (int i = 0; i < Words - 1; ++i) first.shifts[i] = first.shifts[i] * second.scale + second.shifts[i];
    return first;
  }
};

struct axis_case {
  tensor_layout in;
  int axis;
  std::size_t shift;
  bool is_plain;
  std::mt19937& random;

  [[nodiscard]] std::int64_t length() const { return in.extents[axis]; }

  [[nodiscard]] tensor_layout output(std::int64_t extent) const {
    tensor_layout::indices extents = in.extents;
    extents[axis] = extent;
    return {extents, random, is_plain || random() % 2 == 0};
  }

  template <class T>
  [[nodiscard]] std::vector<T> cells(const tensor_layout& layout) const {
    std::vector<T> drawn(layout.span);
    for (T& item : drawn) {
      if constexpr (std::is_arithmetic_v<T>) {
        item = static_cast<T>(random() % 199);
      } else {
        item.scale = static_cast<unsigned>(random()) | 1;
        for (unsigned& shift_word : item.shifts) shift_word = static_cast<unsigned>(random());
      }
    }
    return drawn;
  }
};

template <class Policy>
class Axis : public policy_test<Policy> {
 protected:
#ifdef __CUDACC__
  static constexpr std::int64_t usual_items = 2000000;
  static constexpr int usual_cases = 100;
#else
  static constexpr std::int64_t usual_items = 12000;
  static constexpr int usual_cases = 40;
#endif

  // Draws extents of all magnitudes, often round ones, and a few that are 0 or 1.
  template <class Check>
  static void for_each_case(std::int64_t max_items, Check check) {
    std::mt19937 random(setting("WEFT_SEED", 1));
    for (std::uint64_t number = 0; number < setting("WEFT_CASES", usual_cases) && !Axis::HasFailure(); ++number) {
      tensor_layout::indices extents{};
      std::int64_t room = max_items >> (random() % 4);
      for (std::int64_t& extent : extents) {
        const double share = random() % 6 == 0 ? 1 : std::uniform_real_distribution<>(0, 1)(random);
        extent = random() % 5 == 0 ? 1 : std::llround(std::pow(room, share));
        if (extent > 16 && random() % 2 == 0) extent -= extent % 16;
        room /= extent;
      }
      std::shuffle(extents.begin(), extents.end(), random);
      if (number % 16 == 15) extents[random() % 4] = 0;
      const bool is_plain = random() % 2 == 0;
      const auto axis =
          static_cast<int>(random() % 3 == 0 ? std::ranges::max_element(extents) - extents.begin() : random() % 4);
      const axis_case drawn{{extents, random, is_plain}, axis, random() % 4 == 0 ? 1U : 0U, is_plain, random};
      SCOPED_TRACE(testing::Message() << "case " << number << ", axis " << axis << " of " << drawn.in);
      check(drawn);
    }
  }

  // `call(in, out)` must give each line of `out` the `answer(line)`, and leave the gaps between its elements alone.
  template <class T, class Out, class Call, class Answer>
  void expect_lines(const axis_case& drawn, std::int64_t extent, Call call, Answer answer) {
    const std::vector<T> cells = drawn.cells<T>(drawn.in);
    const tensor_layout layout = drawn.output(extent);
    std::vector<Out> expected = drawn.cells<Out>(layout);
    const auto in = this->upload(cells, drawn.shift);
    auto out = this->upload(expected, drawn.random() % 4 == 0 ? 1 : 0);
    for (std::int64_t line = 0; line < layout.lines(drawn.axis); ++line)
      layout.write<Out>(expected, line, drawn.axis, answer(drawn.in.read(cells, line, drawn.axis)));
    call(drawn.in.over(in), layout.over(out));
    EXPECT_TRUE(same_bits(out.to_host(), expected)) << "into " << layout;
  }

  template <class T, class Out, class Op>
  void expect_totals_and_scans(std::int64_t max_items, Op op) {
    for_each_case(max_items, [&](const axis_case& drawn) {
      const weft::axis along{drawn.axis};
      const Out init = drawn.cells<Out>({{1, 1, 1, 1}, drawn.random, true})[0];
      expect_lines<T, Out>(
          drawn, 1, [&](auto in, auto out) { weft::reduce(this->policy(), in, out, init, op, along); },
          [&](const std::vector<T>& line) { return std::vector{std::accumulate(line.begin(), line.end(), init, op)}; });
      expect_lines<T, Out>(
          drawn, drawn.length(),
          [&](auto in, auto out) { weft::exclusive_scan(this->policy(), in, out, init, op, along); },
          [&](const std::vector<T>& line) {
            std::vector<Out> sums(line.size());
            std::exclusive_scan(line.begin(), line.end(), sums.begin(), init, op);
            return sums;
          });
    });
  }
};
TYPED_TEST_SUITE(Axis, policies, );

TYPED_TEST(Axis, KeepsOperandOrder) {
  this->template expect_totals_and_scans<linear_step<2>, linear_step<2>>(this->usual_items, then{});
}

TYPED_TEST(Axis, TakesItemsOfOddSize) {
  this->template expect_totals_and_scans<linear_step<11>, linear_step<11>>(this->usual_items / 10, then{});
}

TYPED_TEST(Axis, TakesLargeItems) {
  this->template expect_totals_and_scans<linear_step<40>, linear_step<40>>(this->usual_items / 40, then{});
}

TYPED_TEST(Axis, AccumulatesBytesInTheOutputsType) {
  this->template expect_totals_and_scans<std::uint8_t, unsigned>(this->usual_items, std::plus<>{});
}

TYPED_TEST(Axis, ScansInPlace) {
  this->for_each_case(this->usual_items, [&](const axis_case& drawn) {
    std::vector<unsigned> expected = drawn.cells<unsigned>(drawn.in);
    auto cells = this->upload(expected, drawn.shift);
    for (std::int64_t line = 0; line < drawn.in.lines(drawn.axis); ++line) {
      std::vector<unsigned> items = drawn.in.read(expected, line, drawn.axis);
      std::partial_sum(items.begin(), items.end(), items.begin());
      drawn.in.write(expected, line, drawn.axis, items);
    }
    weft::inclusive_scan(this->policy(), drawn.in.over(cells), drawn.in.over(cells), weft::axis{drawn.axis - 4});
    EXPECT_TRUE(same_bits(cells.to_host(), expected));
  });
}

TYPED_TEST(Axis, FindsTheFirstExtreme) {
  this->for_each_case(this->usual_items, [&](const axis_case& drawn) {
    const weft::axis along{drawn.axis};
    this->template expect_lines<short, int>(
        drawn, 1, [&](auto in, auto out) { weft::min_element(this->policy(), in, out, along); },
        [](const auto& line) { return std::vector{static_cast<int>(std::ranges::min_element(line) - line.begin())}; });
    this->template expect_lines<float, std::int64_t>(
        drawn, 1, [&](auto in, auto out) { weft::max_element(this->policy(), in, out, along); },
        [](const auto& line) { return std::vector<std::int64_t>{std::ranges::max_element(line) - line.begin()}; });
  });
}

template <class T, class Compare>
std::vector<int> stable_order_of(const std::vector<T>& line, Compare compare) {
  std::vector<int> order(line.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, compare, [&](int i) { return line[i]; });
  return order;
}

TYPED_TEST(Axis, SortsEachLineWithItsValues) {
  this->for_each_case(this->usual_items / 10, [&](const axis_case& drawn) {
    const weft::axis along{drawn.axis};
    const auto sorted_order = [](const std::vector<float>& line) { return stable_order_of(line, std::greater<>{}); };
    this->template expect_lines<float, int>(
        drawn, drawn.length(),
        [&](auto in, auto out) { weft::argsort(this->policy(), in, out, std::greater<>{}, along); }, sorted_order);

    const tensor_layout layout = drawn.output(drawn.length());
    std::vector<float> expected_keys = drawn.cells<float>(drawn.in);
    std::vector<unsigned> expected_values = drawn.cells<unsigned>(layout);
    auto keys = this->upload(expected_keys, drawn.shift);
    auto values = this->upload(expected_values);
    for (std::int64_t line = 0; line < layout.lines(drawn.axis); ++line) {
      std::vector<float> line_keys = drawn.in.read(expected_keys, line, drawn.axis);
      const std::vector<unsigned> before = layout.read(expected_values, line, drawn.axis);
      std::vector<unsigned> after(before.size());
      std::ranges::transform(sorted_order(line_keys), after.begin(), [&](int i) { return before[i]; });
      std::ranges::sort(line_keys, std::greater<>{});
      drawn.in.write(expected_keys, line, drawn.axis, line_keys);
      layout.write(expected_values, line, drawn.axis, after);
    }
    weft::sort_by_key(this->policy(), drawn.in.over(keys), layout.over(values), std::greater<>{}, along);
    EXPECT_TRUE(same_bits(keys.to_host(), expected_keys));
    EXPECT_TRUE(same_bits(values.to_host(), expected_values));
  });
}

TYPED_TEST(Axis, SelectsTheTopOfEachLine) {
  this->for_each_case(this->usual_items / 10, [&](const axis_case& drawn) {
    const auto k = std::min(drawn.length(), static_cast<std::int64_t>(1 + drawn.random() % 40));
    const tensor_layout layout = drawn.output(k);
    auto other_keys = this->template poisoned<float>(layout.span);
    auto other_indices = this->template poisoned<int>(layout.span);
    const auto select = [&](auto in, auto keys, auto indices) {
      weft::top_k(this->policy(), in, keys, indices, weft::axis{drawn.axis});
    };
    this->template expect_lines<float, int>(
        drawn, k, [&](auto in, auto out) { select(in, layout.over(other_keys), out); },
        [](const auto& line) { return stable_order_of(line, std::greater<>{}); });
    this->template expect_lines<float, float>(
        drawn, k, [&](auto in, auto out) { select(in, out, layout.over(other_indices)); },
        [](std::vector<float> line) {
          std::ranges::sort(line, std::greater<>{});
          return line;
        });
  });
}

struct squared {
  WEFT_HOST_DEVICE float operator()(float x) const { return x * x; }
};

TYPED_TEST(Axis, TakesMatricesRangesAndOutputsWithoutTheAxis) {
  const auto policy = this->policy();
  auto matrix = weft::make_matrix<float>(policy, 2, 3, std::vector<float>{3, 1, 2, 6, 5, 4});
  auto columns = weft::make_vector<float>(policy, 3);
  weft::reduce(policy, matrix, columns, weft::axis{0});
  EXPECT_THAT(columns.to_host(), ElementsAre(9, 6, 6));
  weft::transform_reduce(policy, matrix, strided_tensor<float, 1>{columns.data(), {2}, {2}}, squared{}, weft::axis{-1});
  EXPECT_THAT(columns.to_host(), ElementsAre(14, 6, 77));

  auto total = weft::make_vector<float>(policy, 1);
  weft::reduce(policy, columns, strided_tensor<float, 0>{total.data(), {}, {}}, 3.0F, weft::axis{0});
  EXPECT_THAT(total.to_host(), ElementsAre(100));

  auto flat = weft::make_vector<float>(policy, 6);
  weft::inclusive_scan(policy, matrix, weft::views::reverse(flat), 10.0F, std::plus<>{}, weft::axis{1});
  EXPECT_THAT(flat.to_host(), ElementsAre(25, 21, 16, 16, 14, 13));
  weft::transform_exclusive_scan(policy, matrix, flat, squared{}, weft::axis{0});
  EXPECT_THAT(flat.to_host(), ElementsAre(0, 0, 0, 9, 1, 4));
  weft::top_k(policy, matrix, columns, weft::axis{0});
  EXPECT_THAT(columns.to_host(), ElementsAre(6, 5, 4));
  weft::sort(policy, matrix, weft::axis{1});
  EXPECT_THAT(matrix.to_host(), ElementsAre(1, 2, 3, 4, 5, 6));
}

TYPED_TEST(Axis, ReadsBroadcastDimensions) {
  const auto row = this->upload(std::vector<float>{1, 2, 3});
  const strided_tensor<const float, 2> repeated{row.data(), {1000, 3}, {0, 1}};
  auto out = this->template poisoned<float>(3);
  weft::reduce(this->policy(), repeated, out, weft::axis{0});
  EXPECT_THAT(out.to_host(), ElementsAre(1000, 2000, 3000));
  auto sums = this->template poisoned<float>(1000);
  weft::reduce(this->policy(), repeated, sums, weft::axis{1});
  EXPECT_THAT(sums.to_host(), testing::Each(6));
}

TYPED_TEST(Axis, TakesNaNAsTheGreatest) {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  const auto cells = this->upload(std::vector<float>{nan, 1, 0, 2, nan, nan});
  const strided_tensor<const float, 2> in{cells.data(), {2, 3}, {3, 1}};
  auto indices = this->template poisoned<std::int64_t>(2);
  weft::max_element(this->policy(), in, indices, weft::axis{1});
  EXPECT_THAT(indices.to_host(), ElementsAre(0, 1));
  weft::min_element(this->policy(), in, indices, weft::axis{1});
  EXPECT_THAT(indices.to_host(), ElementsAre(2, 0));
}

TYPED_TEST(Axis, RefusesBadArgumentsAndWritesNothing) {
  const auto policy = this->policy();
  const std::vector<float> before(1200, 1);
  auto cells = this->upload(before);
  auto bytes = this->template poisoned<std::int8_t>(2);
  using matrix = strided_tensor<float, 2>;
  const matrix in{cells.data(), {2, 300}, {300, 1}};
  const auto other = [&](std::int64_t rows, std::int64_t cols) {
    return matrix{cells.data() + 600, {rows, cols}, {cols, 1}};
  };
  const auto scan_error = [&](matrix out, int axis) {
    return error_message_of([&] { weft::inclusive_scan(policy, in, out, weft::axis{axis}); });
  };
  EXPECT_EQ(scan_error(in, 2), "weft::inclusive_scan: `axis` is 2, but `in` has 2 dimensions");
  EXPECT_THAT(scan_error(in, -3), HasSubstr("`axis` is -3"));
  EXPECT_THAT(scan_error(other(300, 2), 0), HasSubstr("`out` has the extents (300, 2), but needs (2, 300)"));
  EXPECT_THAT(scan_error({cells.data(), {2, 300}, {1, 2}}, 0), HasSubstr("`out` overlaps `in`"));
  EXPECT_THAT(scan_error({cells.data() + 600, {2, 300}, {0, 1}}, 0), HasSubstr("make its elements overlap"));
  EXPECT_THAT(scan_error({cells.data() + 900, {2, 300}, {-300, 1}}, 0), HasSubstr("neither may be negative"));
  EXPECT_THAT(scan_error({nullptr, {2, 300}, {300, 1}}, 0), HasSubstr("null pointer"));
  EXPECT_THAT(error_message_of([&] { weft::reduce(policy, in, other(1, 2), weft::axis{1}); }),
              HasSubstr("needs (2, 1)"));
  EXPECT_THAT(error_message_of([&] { weft::max_element(policy, in, bytes, weft::axis{1}); }), HasSubstr("up to 127"));
  EXPECT_THAT(
      error_message_of([&] { weft::top_k(policy, other(2, 3), matrix{cells.data(), {2, 4}, {4, 1}}, weft::axis{1}); }),
      HasSubstr("has 4 elements in each line, but `keys` has only 3"));
  EXPECT_EQ(cells.to_host(), before);
}

TYPED_TEST(Axis, FindsOverlapExactly) {
  std::mt19937 random(3);
  auto cells = this->upload(std::vector<unsigned>(4000));
  int refused = 0;
  for (int round = 0; round < 400; ++round) {
    const tensor_layout::indices extents{2, 1, 3, 2};
    const std::array layouts{tensor_layout(extents, random, false), tensor_layout(extents, random, false)};
    const auto shift = static_cast<std::int64_t>(1 + random() % 30);
    std::vector<int> uses(cells.size());
    for (int which = 0; which < 2; ++which) {
      for (std::int64_t line = 0; line < 12; ++line) ++uses[layouts[which].start_of(line, 1) + which * shift];
    }
    auto out = layouts[1].over(cells);
    out.data += shift;
    const bool is_refused = error_message_of([&] {
                              weft::inclusive_scan(this->policy(), layouts[0].over(cells), out, weft::axis{2});
                            }).find("overlaps") != std::string::npos;
    ASSERT_EQ(is_refused, std::ranges::max(uses) > 1) << layouts[0] << "and " << layouts[1] << "at " << shift;
    refused += is_refused ? 1 : 0;
  }
  EXPECT_THAT(refused, testing::AllOf(testing::Gt(50), testing::Lt(350)));
}

}  // namespace
}  // namespace weft_test
