// Sorting elements that only a host policy can have.
#include <iterator>
#include <memory>
#include <string>
#include <weft/sort.hpp>
#include <weft/views.hpp>

#include "support/fixture.hpp"
#include "support/sorting.hpp"

namespace weft_test {
struct task {
  int id;
  int priority;
  bool operator<(const task& other) const { return id < other.id; }
};
}  // namespace weft_test

template <>
struct std::less<weft_test::task> {
  bool operator()(const weft_test::task& a, const weft_test::task& b) const { return a.priority < b.priority; }
};

namespace weft_test {
namespace {

std::vector<std::string> random_words(std::size_t n) {
  std::vector<std::string> words(n);
  std::ranges::transform(random_values<std::uint64_t>(n), words.begin(), [](auto x) { return std::to_string(x); });
  return words;
}

WEFT_TYPED_SUITE(SortObjects, policies);

TYPED_TEST(SortObjects, Strings) {
  auto words = random_words(50021);
  const auto expected = stably_sorted(words, std::greater<>{});
  std::vector<std::string> best(3);
  weft::top_k(this->policy(), words, best);
  weft::sort(this->policy(), words, std::ranges::greater{});
  EXPECT_EQ(words, expected);
  EXPECT_TRUE(std::equal(best.begin(), best.end(), expected.begin()));
}

TYPED_TEST(SortObjects, MergeThroughMoveIterators) {
  auto words = random_words(50021);
  const auto expected = stably_sorted(words, std::less<>{});
  std::sort(words.begin(), words.begin() + 20000);
  std::sort(words.begin() + 20000, words.end());
  std::vector<std::string> merged(words.size());
  const auto first = std::make_move_iterator(words.begin());
  weft::merge(this->policy(), first, first + 20000, first + 20000, first + std::ssize(words), merged.begin());
  EXPECT_EQ(merged, expected);
}

TYPED_TEST(SortObjects, ZippedValuesThatCanOnlyMove) {
  auto keys = random_values<std::uint32_t>(1000);
  auto copies = keys;
  std::vector<std::unique_ptr<std::uint32_t>> boxes(keys.size());
  std::ranges::transform(keys, boxes.begin(), [](auto key) { return std::make_unique<std::uint32_t>(key); });
  weft::sort_by_key(this->policy(), keys, weft::views::zip(copies, boxes));
  EXPECT_TRUE(std::ranges::is_sorted(copies));
  EXPECT_TRUE(std::ranges::equal(keys, boxes, {}, {}, [](const auto& box) { return *box; }));
}

TYPED_TEST(SortObjects, ASpecialisedLess) {
  std::vector<task> tasks{{1, 9}, {2, 8}};
  weft::sort(this->policy(), tasks, std::less<task>{});  // NOLINT(modernize-use-transparent-functors)
  EXPECT_EQ(tasks.front().id, 2);
}

}  // namespace
}  // namespace weft_test
