// Keys that are hard to sort, and the standard library's answers for them.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <numeric>
#include <string_view>
#include <vector>

#include "support/inputs.hpp"

namespace weft_test {

struct less_with_nans_last {
  template <class T>
  bool operator()(T a, T b) const {
    const auto is_nan = [](T x) { return std::isnan(static_cast<double>(x)); };
    return a < b || (!is_nan(a) && is_nan(b));
  }
};

struct greater_with_nans_first {
  template <class T>
  bool operator()(T a, T b) const {
    return less_with_nans_last{}(b, a);
  }
};

// A comparator that no radix sort can know, with many ties.
struct by_remainder {
  std::uint32_t divisor = 1009;
  WEFT_HOST_DEVICE bool operator()(std::uint32_t a, std::uint32_t b) const { return a % divisor < b % divisor; }
};

// It stops if it meets anything but a real map.
struct by_scale {
  template <int Words>
  WEFT_HOST_DEVICE bool operator()(const affine_map<Words>& a, const affine_map<Words>& b) const {
    stop_unless(a.scale % 4 == 1 && b.scale % 4 == 1);
    return a.scale % 4096 < b.scale % 4096;
  }
};

inline std::vector<std::uint32_t> positions(std::size_t n) {
  std::vector<std::uint32_t> all(n);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

// The positions of the keys, with each segment in stable order.
template <class Key, class Compare = less_with_nans_last>
std::vector<std::uint32_t> stable_order(const std::vector<Key>& keys, Compare compare = {},
                                        std::vector<std::int64_t> offsets = {}) {
  if (offsets.empty()) offsets = {0, std::ssize(keys)};
  auto order = positions(keys.size());
  for (std::size_t s = 0; s + 1 < offsets.size(); ++s) {
    std::stable_sort(order.begin() + offsets[s], order.begin() + offsets[s + 1],
                     [&](std::uint32_t a, std::uint32_t b) { return compare(keys[a], keys[b]); });
  }
  return order;
}

template <class T>
std::vector<T> gather(const std::vector<T>& items, const std::vector<std::uint32_t>& order) {
  std::vector<T> gathered;
  gathered.reserve(order.size());
  for (const std::uint32_t i : order) gathered.push_back(items[i]);
  return gathered;
}

template <class Key, class Compare = less_with_nans_last>
std::vector<Key> stably_sorted(std::vector<Key> keys, Compare compare = {}) {
  std::stable_sort(keys.begin(), keys.end(), compare);
  return keys;
}

inline std::vector<std::int64_t> offsets_for(const std::vector<std::int64_t>& lengths, std::int64_t first = 0) {
  std::vector<std::int64_t> offsets{first};
  for (const std::int64_t length : lengths) offsets.push_back(offsets.back() + length);
  return offsets;
}

// Any bit pattern at all, so NaNs with payloads and subnormals too, among many zeros and infinities.
template <class Real, class Bits>
std::vector<Real> hostile_reals(std::size_t n) {
  using limits = std::numeric_limits<Real>;
  const std::array special{Real{0}, limits::infinity(), limits::quiet_NaN(), limits::denorm_min(), limits::max()};
  std::vector<Real> reals;
  for (const Bits bits : random_values<Bits>(n)) {
    const Real magnitude = special[bits / 6 % special.size()];
    reals.push_back(bits % 3 != 0 ? std::bit_cast<Real>(bits)
                                  : std::copysign(magnitude, bits % 2 == 0 ? Real{1} : Real{-1}));
  }
  return reals;
}

struct distribution {
  std::string_view name;
  std::uint64_t (*key)(std::uint64_t index, std::uint64_t random);

  template <class Key>
  [[nodiscard]] std::vector<Key> keys(std::size_t n) const {
    std::vector<Key> made;
    made.reserve(n);
    for (const std::uint64_t random : random_values<std::uint64_t>(n))
      made.push_back(static_cast<Key>(key(made.size(), random)));
    return made;
  }
};

WEFT_HOST_DEVICE constexpr std::uint64_t spread(std::uint64_t x) {
  const std::uint64_t product = (x + 1) * 0x9e3779b97f4a7c15;
  return (product << 29 | product >> 35) * 0xbf58476d1ce4e5b9;  // kernels cannot call std::rotl
}
WEFT_HOST_DEVICE constexpr std::uint64_t zipf_rank(std::uint64_t random) { return random >> 40 >> (random % 24); }

inline constexpr auto distributions = std::to_array<distribution>({
    {"uniform", [](auto, auto r) { return r; }},
    {"Zipf", [](auto, auto r) { return zipf_rank(r); }},
    {"Zipf, spread", [](auto, auto r) { return spread(zipf_rank(r)); }},
    {"16 keys", [](auto, auto r) { return spread(r % 16); }},
    {"all equal", [](auto, auto) { return ~std::uint64_t{0}; }},
    {"all equal but a few", [](auto i, auto r) { return i % 99991 == 77 ? r : 5; }},
    {"sorted", [](auto i, auto) { return i * 3; }},
    {"reversed", [](auto i, auto) { return ~i; }},
    {"tight clusters", [](auto, auto r) { return spread(r % 100) + (r >> 54); }},
    {"AND of four", [](auto, auto r) { return r & spread(r) & spread(~r) & spread(spread(r)); }},
    {"below 2^20", [](auto, auto r) { return r >> 44; }},
    {"around zero", [](auto, auto r) { return (r >> 50) - 8192; }},
    {"every magnitude", [](auto, auto r) { return r >> (spread(r) >> 58); }},
    {"only the end bits", [](auto, auto r) { return r & 0xf0000000f000000f; }},
});

}  // namespace weft_test
