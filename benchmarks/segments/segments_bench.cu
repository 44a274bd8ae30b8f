// Segmented reductions and scans, beside CUB and the limit that memory sets.
#include <algorithm>
#include <cmath>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <random>
#include <weft/segments.hpp>

#include "support/keys.cuh"

namespace weft_bench {
namespace {

constexpr std::int32_t item_count = 1 << 26;

// A length exceeds x with chance 1 / x^1.1, so most are a few items and the longest are millions.
array<std::int32_t> power_law_offsets(std::int32_t shortest) {
  std::mt19937_64 engine(1);
  std::uniform_real_distribution<double> share(0, 1);
  std::vector<std::int32_t> offsets{0};
  while (offsets.back() < item_count) {
    const double length = shortest * std::pow(1 - share(engine), -1 / 1.1);
    offsets.push_back(static_cast<std::int32_t>(std::min<double>(offsets.back() + length, item_count)));
  }
  const array<std::int32_t> uploaded(std::ssize(offsets));
  weft::copy(weft::gpu, offsets, uploaded);
  return uploaded;
}

comparison segmented_reduce_comparison(const array<std::int32_t>& offsets) {
  const auto values = array<float>::random(item_count, 1, 0, 0);
  const array<float> sums(offsets.size() - 1);
  const action ours = [=] { weft::segmented_reduce(weft::gpu, values, offsets, sums); };
  const action peer = with_scratch([=](void* scratch, std::size_t& bytes) {
    return cub::DeviceSegmentedReduce::Sum(scratch, bytes, values.begin(), sums.begin(), sums.size(), offsets.begin(),
                                           offsets.begin() + 1);
  });
  return {ours, {peer}, same_output(ours, peer, sums)};
}

comparison reduce_limit_comparison(const array<std::int32_t>& offsets) {
  comparison calls = segmented_reduce_comparison(offsets);
  calls.peers = {copy_moving(item_count * sizeof(float) + 2 * offsets.bytes())};
  return calls;
}

// CUB checks the answer, with a key for each item.
comparison scan_limit_comparison(const array<std::int32_t>& offsets) {
  const auto values = array<float>::random(item_count, 1, 0, 0);
  const array<float> sums(item_count);
  const array<std::int32_t> keys(item_count);
  weft::expand(weft::gpu, weft::views::iota(offsets.size() - 1), offsets, keys);
  const action ours = [=] { weft::segmented_inclusive_scan(weft::gpu, values, offsets, sums); };
  const action by_key = with_scratch([=](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSumByKey(scratch, bytes, keys.begin(), values.begin(), sums.begin(), item_count);
  });
  return {ours, {copy_moving(2 * values.bytes() + offsets.bytes())}, same_output(ours, by_key, sums)};
}

}  // namespace

void add_segment_cases() {
  for (const std::int32_t length : {1, 8, 31, 256, 3001, 1 << 14, 100003, 1 << 24}) {
    add_case({"segments/reduce, lengths of " + (length <= 256 ? std::to_string(length) : size_name(length)), "CUB"},
             [=] { return segmented_reduce_comparison(even_offsets(item_count / length, length)); });
  }
  for (const std::int32_t shortest : {1, 16}) {
    const std::string lengths = "power-law lengths from " + std::to_string(shortest);
    add_case({"segments/reduce, " + lengths, "a copy"},
             [=] { return reduce_limit_comparison(power_law_offsets(shortest)); });
    add_case({"segments/scan, " + lengths, "a copy"},
             [=] { return scan_limit_comparison(power_law_offsets(shortest)); });
  }
}

}  // namespace weft_bench
