// Properties that hold for any input, on elements that own memory. RapidCheck shrinks an input that breaks one.
#include <rapidcheck.h>

#include <algorithm>
#include <memory>
#include <numeric>
#include <string>
#include <weft/weft.hpp>

#include "support/fixture.hpp"

namespace weft_test {
namespace {

using words = std::vector<std::string>;

// Few distinct words, too long for a string to hold inline, in runs that may cross the chunks of the parallel policies.
words any_words() {
  const auto run =
      rc::gen::pair(rc::gen::inRange('a', 'g'), rc::gen::weightedElement<int>({{20, 1}, {5, 3}, {1, 1500}}));
  words all;
  for (const auto& [letter, count] : *rc::gen::container<std::vector<std::pair<char, int>>>(run)) {
    for (int i = 0; i < count; ++i) all.push_back(letter + std::string(16, '-') + std::to_string(all.size()));
  }
  return all;
}

bool same_letter(const std::string& a, const std::string& b) { return a.at(0) == b.at(0); }
bool earlier_letter(const std::string& a, const std::string& b) { return a.at(0) < b.at(0); }
bool is_vowel(const std::string& word) { return word.at(0) == 'a' || word.at(0) == 'e'; }

// Associative, not commutative, and of bounded length.
std::string last_joined(const std::string& a, const std::string& b) {
  const std::string both = a + b;
  return both.substr(both.size() - std::min<std::size_t>(both.size(), 50));
}

// CMake fixes the seed, through RC_PARAMS.
template <class Property>
void expect_always(Property property) {
  EXPECT_TRUE(rc::check(property));
}

WEFT_TYPED_SUITE(Properties, policies);

TYPED_TEST(Properties, CompactionsAreThoseOfTheStandardLibrary) {
  expect_always([ex = this->policy()] {
    const words input = any_words();
    words actual = input;
    words expected = input;
    actual.resize(weft::unique(ex, actual, same_letter));
    expected.erase(std::ranges::unique(expected, same_letter).begin(), expected.end());
    RC_ASSERT(actual == expected);

    actual = expected = input;
    actual.resize(weft::remove_if(ex, actual, is_vowel));
    std::erase_if(expected, is_vowel);
    RC_ASSERT(actual == expected);

    actual = expected = input;
    const auto vowels = std::ranges::stable_partition(expected, is_vowel).begin() - expected.begin();
    RC_ASSERT(weft::stable_partition(ex, actual, is_vowel) == vowels);
    RC_ASSERT(actual == expected);
    RC_ASSERT(weft::is_partitioned(ex, actual, is_vowel) && weft::partition_point(ex, actual, is_vowel) == vowels);
  });
}

TYPED_TEST(Properties, SearchesAreThoseOfTheStandardLibrary) {
  expect_always([ex = this->policy()] {
    const words input = any_words();
    const auto begin = input.begin();
    RC_ASSERT(weft::find_if(ex, input, is_vowel) == std::ranges::find_if(input, is_vowel) - begin);
    RC_ASSERT(weft::count_if(ex, input, is_vowel) == std::ranges::count_if(input, is_vowel));
    RC_ASSERT(weft::max_element(ex, input, earlier_letter) == std::ranges::max_element(input, earlier_letter) - begin);
    RC_ASSERT(weft::is_sorted_until(ex, input) == std::ranges::is_sorted_until(input) - begin);
  });
}

TYPED_TEST(Properties, ADifferenceAndAnIntersectionMakeUpTheLeftSet) {
  expect_always([ex = this->policy()] {
    words left = any_words();
    words right = any_words();
    std::ranges::sort(left);
    std::ranges::sort(right);
    words parts(2 * left.size());
    auto end =
        weft::set_difference(ex, left.begin(), left.end(), right.begin(), right.end(), parts.begin(), earlier_letter);
    RC_ASSERT(std::ranges::includes(left, right, earlier_letter) ==
              (end - parts.begin() == std::ssize(left) - std::ssize(right)));
    end = weft::set_intersection(ex, left.begin(), left.end(), right.begin(), right.end(), end, earlier_letter);
    parts.erase(end, parts.end());
    std::ranges::sort(parts);
    RC_ASSERT(parts == left);
  });
}

TYPED_TEST(Properties, RunsAndSegmentsAreTwoSpellingsOfOneThing) {
  expect_always([ex = this->policy()] {
    const words input = any_words();
    words keys(input.size());
    std::vector<int> lengths(input.size());
    lengths.resize(weft::run_length_encode(ex, input, keys, lengths, same_letter));
    std::vector<int> offsets(lengths.size() + 1);
    RC_ASSERT(weft::sizes_to_offsets(ex, lengths, offsets) == std::ssize(input));

    words by_key(input.size());
    words by_segment(input.size());
    weft::reduce_by_key(ex, input, input, keys, by_key, same_letter, last_joined);
    weft::segmented_reduce(ex, input, offsets, by_segment, std::string(), last_joined);
    RC_ASSERT(by_key == by_segment);
    weft::inclusive_scan_by_key(ex, input, input, by_key, same_letter, last_joined);
    weft::segmented_inclusive_scan(ex, input, offsets, by_segment, last_joined);
    RC_ASSERT(by_key == by_segment);

    keys.resize(lengths.size());
    weft::expand(ex, keys, offsets, by_key);
    RC_ASSERT(std::ranges::equal(by_key, input, same_letter));
  });
}

TYPED_TEST(Properties, RearrangementsLoseNothing) {
  expect_always([ex = this->policy()] {
    const words input = any_words();
    const auto seed = *rc::gen::arbitrary<std::uint64_t>();
    std::vector<int> order(input.size());
    weft::sequence(ex, order);
    weft::shuffle(ex, order, seed);
    words shuffled = input;
    weft::shuffle(ex, shuffled, seed);
    words restored(input.size());
    weft::scatter(ex, shuffled, order, restored);
    RC_ASSERT(restored == input);

    weft::reverse(ex, restored);
    RC_ASSERT(weft::equal(ex, weft::views::reverse(restored), input));
    words expected = restored;
    std::adjacent_difference(expected.begin(), expected.end(), expected.begin(), last_joined);
    weft::adjacent_difference(ex, restored, restored, last_joined);
    RC_ASSERT(restored == expected);
  });
}

TYPED_TEST(Properties, AReproducibleSumIgnoresOrder) {
  expect_always([ex = this->policy()](std::vector<double> values, std::uint64_t seed) {
    const double before = weft::reduce(weft::seq, values, weft::reproducible);
    weft::shuffle(ex, values, seed);
    RC_ASSERT(weft::reduce(ex, values, weft::reproducible) == before);
  });
}

TYPED_TEST(Properties, RawStorageIsConstructedInto) {
  expect_always([ex = this->policy()] {
    const words input = any_words();
    std::allocator<std::string> allocator;
    const std::size_t n = input.size();
    std::string* storage = allocator.allocate(2 * n);
    weft::uninitialized_fill_n(ex, weft::uninitialized_copy_n(ex, input.begin(), n, storage), n, "filler");
    const words actual(storage, storage + 2 * n);
    std::destroy_n(storage, 2 * n);
    allocator.deallocate(storage, 2 * n);
    words expected = input;
    expected.resize(2 * n, "filler");
    RC_ASSERT(actual == expected);
  });
}

}  // namespace
}  // namespace weft_test
