// weft finds a user's `swap` and a user's specialisations, and nothing else of theirs. scripts/lint checks every call.
#include <weft/weft.hpp>

#include "support/fixture.hpp"
#include "support/sorting.hpp"

namespace bookshop {

struct book {
  int pages;
  int swaps;

  WEFT_HOST_DEVICE book operator+(book other) const { return {pages + other.pages, 0}; }
  WEFT_HOST_DEVICE bool operator<(book other) const { return pages < other.pages; }
};

WEFT_HOST_DEVICE inline void swap(book& a, book& b) noexcept {
  const book held = a;
  a = {b.pages, b.swaps + 1};
  b = {held.pages, held.swaps + 1};
}

// Each would be a better match than weft's own template of that name.
WEFT_HOST_DEVICE inline book read(const book* /*shelf*/, std::int64_t /*i*/) { return {-1, 0}; }
WEFT_HOST_DEVICE inline book read(book* /*shelf*/, std::int64_t /*i*/) { return {-1, 0}; }
WEFT_HOST_DEVICE inline void write(book* /*shelf*/, std::int64_t /*i*/, const book& /*item*/) {}
WEFT_HOST_DEVICE inline book shuffle(const book& /*item*/, int /*lane*/) { return {-1, 0}; }
WEFT_HOST_DEVICE inline book shuffle_up(const book& /*item*/, int /*distance*/) { return {-1, 0}; }
WEFT_HOST_DEVICE inline book shuffle_down(const book& /*item*/, int /*distance*/) { return {-1, 0}; }
WEFT_HOST_DEVICE inline book shuffle_xor(const book& /*item*/, int /*bits*/) { return {-1, 0}; }

}  // namespace bookshop

// The opposite of `<`.
template <>
struct std::less<bookshop::book> {
  WEFT_HOST_DEVICE bool operator()(const bookshop::book& a, const bookshop::book& b) const { return b < a; }
};

namespace weft_test {
namespace {

using bookshop::book;

WEFT_TYPED_SUITE(Lookup, policies);

std::vector<book> books_of(const std::vector<int>& pages, int swaps = 0) {
  std::vector<book> books;
  books.reserve(pages.size());
  for (const int count : pages) books.push_back({count, swaps});
  return books;
}

TYPED_TEST(Lookup, AUsersFunctionsOfTheSameNameAreLeftAlone) {
  auto pages = random_integers<int>(50001, 1, 900);
  auto books = this->upload(books_of(pages));
  std::inclusive_scan(pages.begin(), pages.end(), pages.begin());
  EXPECT_EQ(weft::reduce(this->policy(), books).pages, pages.back());
  weft::inclusive_scan(this->policy(), books, books);
  EXPECT_TRUE(same_bits(books.to_host(), books_of(pages)));
}

TYPED_TEST(Lookup, AUsersSwapIsCalled) {
  auto left = this->upload(books_of({1, 2}));
  auto right = this->upload(books_of({3, 4}));
  weft::swap_ranges(this->policy(), left, right);
  weft::reverse(this->policy(), left);
  EXPECT_TRUE(same_bits(left.to_host(), books_of({4, 3}, 2)));
}

TYPED_TEST(Lookup, ASpecialisationOfLessIsUsed) {
  const auto pages = random_integers<int>(20000, 1, 900);
  auto books = this->upload(books_of(pages));
  weft::sort(this->policy(), books, std::less<book>{});  // NOLINT(modernize-use-transparent-functors)
  EXPECT_TRUE(same_bits(books.to_host(), books_of(stably_sorted(pages, std::greater<>{}))));
}

}  // namespace
}  // namespace weft_test
