// Segmented reductions, scans and copies, beside CUB.
#include <cub/device/device_memcpy.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <weft/segments.hpp>

#include "support/segments.cuh"

#if CUB_VERSION >= 300500
#include <cub/device/device_segmented_scan.cuh>
#endif

namespace weft_bench {
namespace {

template <class T>
comparison segmented_reduce_comparison(const segments& given) {
  const auto values = array<T>::random(given.shape.n, 1, 0, 0);
  const array<T> sums(given.count());
  const action ours = [=] {
    given.with_offsets([&](const auto& offsets) { weft::segmented_reduce(weft::gpu, values, offsets, sums); });
  };
  std::vector<action> peers{with_scratch([=](void* scratch, std::size_t& bytes) {
    return cub::DeviceSegmentedReduce::Sum(scratch, bytes, values.begin(), sums.begin(), given.count(), given.begins(),
                                           given.ends());
  })};
#if CUB_VERSION >= 300500
  if (given.shape.kind == lengths::even) {
    peers.push_back(with_scratch([=](void* scratch, std::size_t& bytes) {
      return cub::DeviceSegmentedReduce::Sum(scratch, bytes, values.begin(), sums.begin(), given.count(),
                                             given.shape.length);
    }));
  }
#endif
  return {ours, peers, same_output(ours, peers.back(), sums)};
}

// Before CUB had a segmented scan, it needed a key for each item. That is made beforehand.
template <class T>
comparison segmented_scan_comparison(const segments& given) {
  const auto values = array<T>::random(given.shape.n, 1, 0, 0);
  const array<T> sums(given.shape.n);
  const array<std::int32_t> keys(given.shape.n);
  weft::expand(weft::gpu, weft::views::iota(given.count()), given.offsets, keys);
  const action ours = [=] {
    given.with_offsets([&](const auto& offsets) { weft::segmented_inclusive_scan(weft::gpu, values, offsets, sums); });
  };
  std::vector<action> peers{with_scratch([=](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSumByKey(scratch, bytes, keys.begin(), values.begin(), sums.begin(), given.items);
  })};
#if CUB_VERSION >= 300500
  peers.push_back(with_scratch([=](void* scratch, std::size_t& bytes) {
    return cub::DeviceSegmentedScan::InclusiveSegmentedSum(scratch, bytes, values.begin(), sums.begin(), given.begins(),
                                                           given.ends(), given.count());
  }));
#endif
  return {ours, peers, same_output(ours, peers.front(), sums)};
}

struct describe_buffer {
  const std::int32_t* offsets;
  std::uint8_t *from, *to;

  __device__ auto operator()(std::int64_t i) const {
    return weft::tuple{from + offsets[i], to + offsets[i], offsets[i + 1] - offsets[i]};
  }
};

comparison copy_comparison(const segments& given) {
  const auto from = array<std::uint8_t>::random(given.shape.n, 1);
  const array<std::uint8_t> to(from.size());
  const array<std::uint8_t*> sources(given.count());
  const array<std::uint8_t*> targets(given.count());
  const array<std::int32_t> sizes(given.count());
  weft::tabulate(weft::gpu, weft::views::zip(sources, targets, sizes),
                 describe_buffer{given.begins(), from.begin(), to.begin()});
  const action ours = [sources, targets, sizes, from] { weft::batched_copy(weft::gpu, sources, targets, sizes); };
  const action peer = with_scratch([=](void* scratch, std::size_t& bytes) {
    return cub::DeviceMemcpy::Batched(scratch, bytes, sources.begin(), targets.begin(), sizes.begin(), sizes.size());
  });
  return {ours, {peer}, same_output(ours, peer, to)};
}

void sweep_segments() {
  const std::string family = "Segments";
  add_to_sweep({family, "segmented_reduce", 80}, [](draws& random) {
    return random.with_one_of<float, std::uint64_t>([&]<class T>(T /*zero*/) {
      const auto shape = segment_shape::draw(random);
      return drawn_case{type_name<T>() + ", " + shape.name(),
                        [=] { return segmented_reduce_comparison<T>(segments(shape)); }};
    });
  });
  add_to_sweep({family, "segmented_inclusive_scan", 50}, [](draws& random) {
    return random.with_one_of<float, std::uint64_t>([&]<class T>(T /*zero*/) {
      const auto shape = segment_shape::draw(random);
      return drawn_case{type_name<T>() + ", " + shape.name(),
                        [=] { return segmented_scan_comparison<T>(segments(shape)); }};
    });
  });
  add_to_sweep({family, "batched_copy", 20}, [](draws& random) {
    const auto shape = segment_shape::draw(random);
    return drawn_case{"bytes, " + shape.name(), [=] { return copy_comparison(segments(shape)); }};
  });
}

}  // namespace

void add_segment_cases() {
  const auto add = [](const std::string& call, auto compare, segment_shape shape) {
    add_case({"segments/" + call + ", " + shape.name(), "CUB"}, [=] { return compare(segments(shape)); });
  };
  for (const std::int32_t length : {8, 31, 256, 3001, 1 << 14, 1 << 24})
    add("reduce", segmented_reduce_comparison<float>, {large_length, length, lengths::even});
  for (const segment_shape shape : {segment_shape{100'000, 256},
                                    {100'000, 8, lengths::even},
                                    {3'000'000, 8, lengths::even},
                                    {1 << 26, 8},
                                    {1 << 26, 3001},
                                    {1 << 26, 16, lengths::power_law}})
    add("reduce", segmented_reduce_comparison<float>, shape);
  for (const segment_shape shape : {segment_shape{1 << 26, 3001}, {1 << 26, 16, lengths::power_law}})
    add("scan", segmented_scan_comparison<float>, shape);
  sweep_segments();
}

}  // namespace weft_bench
