// The spellings in docs/porting.md that take more than one call, or a view.
#include <span>
#include <weft/weft.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

using testing::ElementsAre;

TEST(Porting, SubtractRight) {
  const std::vector in{9, 4, 1, 7};
  std::vector<int> out(4);
  weft::adjacent_difference(weft::seq, weft::views::reverse(in), weft::views::reverse(out));
  EXPECT_THAT(out, ElementsAre(5, 3, -6, 7));
}

TEST(Porting, OneChannelOfAHistogram) {
  const std::vector pixels{0, 1, 2, 0, 2, 2, 1, 1, 2};
  std::vector<int> counts(3);
  weft::histogram(weft::seq, weft::views::stride(std::span(pixels).subspan(1), 3), counts, 0, 3);
  EXPECT_THAT(counts, ElementsAre(0, 2, 1));
}

TEST(Porting, NonTrivialRuns) {
  const std::vector keys{0, 2, 2, 9, 5, 5, 5, 8};
  std::vector<int> lengths(keys.size());
  lengths.resize(weft::run_length_encode(weft::seq, keys, weft::views::discard(), lengths));
  std::vector<int> starts(lengths.size());
  weft::exclusive_scan(weft::seq, lengths, starts);
  std::vector<weft::tuple<int, int>> runs(lengths.size());
  runs.resize(weft::copy_if(weft::seq, weft::views::zip(starts, lengths), lengths, runs, [](int n) { return n > 1; }));
  EXPECT_TRUE(runs == (decltype(runs){{1, 2}, {4, 3}}));
}

TEST(Porting, SegmentsWithGaps) {
  std::vector values{3, 1, 100, 100, 9, 8, 7};
  const std::vector begins{4, 0};
  std::vector<int> offsets(3);
  std::vector<std::int64_t> places(weft::sizes_to_offsets(weft::seq, std::vector{3, 2}, offsets));
  weft::expand(weft::seq, begins, offsets, places, std::plus<>{});
  std::vector<int> sums(2);
  weft::segmented_reduce(weft::seq, weft::views::gather(values, places), offsets, sums);
  EXPECT_THAT(sums, ElementsAre(24, 4));
  weft::segmented_sort(weft::seq, weft::views::gather(values, places), offsets);
  EXPECT_THAT(values, ElementsAre(1, 3, 100, 100, 7, 8, 9));
}

}  // namespace
}  // namespace weft_test
