// Selection and the algorithms on runs of keys, beside CUB.
#include <cub/device/device_partition.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <weft/compact.hpp>
#include <weft/scan.hpp>
#include <weft/views.hpp>

#include "support/harness.cuh"

namespace weft_bench {
namespace {

template <class T>
struct below {
  T limit;
  __host__ __device__ bool operator()(T item) const { return item < limit; }
};

template <class T>
below<T> keeping(double share) {
  return {static_cast<T>(share * static_cast<double>(std::numeric_limits<T>::max()))};
}

template <class T>
comparison copy_if_comparison(std::int64_t n, double share, int shift = 0) {
  const auto in = array<T>::random(n, 1, shift);
  const array<T> out(n, shift);
  const array<std::int64_t> kept(1);
  const auto keep = keeping<T>(share);
  const action ours = [=] { weft::copy_if(weft::gpu, in, out, keep, weft::into(kept.begin())); };
  const action peer = with_scratch([=](void* scratch, std::size_t& bytes) {  // its length is always 64-bit
    return cub::DeviceSelect::If(scratch, bytes, in.begin(), out.begin(), kept.begin(), n, keep);
  });
  return {ours, {peer}, [=] { return same_output(ours, peer, out)() && same_output(ours, peer, kept)(); }};
}

// CUB puts the rejected items at the back of the same array, last first.
comparison partition_comparison(std::int64_t n) {
  const auto in = array<std::uint32_t>::random(n, 1);
  const array<std::uint32_t> chosen(n);
  const array<std::uint32_t> others(n);
  const array<std::uint32_t> both(n);
  const array<std::int64_t> kept(1);
  const auto keep = keeping<std::uint32_t>(0.5);
  const action ours = [=] { weft::partition_copy(weft::gpu, in, chosen, others, keep, weft::into(kept.begin())); };
  const auto peers = cub_settings(n, [=](void* scratch, std::size_t& bytes, auto count) {
    return cub::DevicePartition::If(scratch, bytes, in.begin(), both.begin(), kept.begin(), count, keep);
  });
  const auto agree = [=] {
    peers.front()();
    const std::int64_t count = weft::partition_copy(weft::gpu, in, chosen, others, keep);
    weft::reverse_copy(weft::gpu, others.begin(), others.end() - count, chosen.begin() + count);
    return nearly_equal(chosen, both);
  };
  return {ours, peers, agree};
}

struct key_of_run {
  std::int64_t length;
  __device__ std::uint32_t operator()(std::int64_t i) const { return static_cast<std::uint32_t>(scramble(i / length)); }
};

// Runs of equal keys, with their values and room for any results.
struct keyed_runs {
  keyed_runs(std::int64_t n, std::int64_t length)
      : keys(n), values(array<float>::random(n, 1, 0, 0)), out_keys(n), out_values(n) {
    weft::tabulate(weft::gpu, keys, key_of_run{length});
  }

  array<std::uint32_t> keys;
  array<float> values;
  array<std::uint32_t> out_keys;
  array<float> out_values;
  array<std::int64_t> count{1};
};

comparison reduce_by_key_comparison(const keyed_runs& runs) {
  const action ours = [=] {
    weft::reduce_by_key(weft::gpu, runs.keys, runs.values, runs.out_keys, runs.out_values,
                        weft::into(runs.count.begin()));
  };
  const auto peers = cub_settings(runs.keys.size(), [=](void* scratch, std::size_t& bytes, auto count) {
    return cub::DeviceReduce::ReduceByKey(scratch, bytes, runs.keys.begin(), runs.out_keys.begin(), runs.values.begin(),
                                          runs.out_values.begin(), runs.count.begin(), cuda::std::plus<>{}, count);
  });
  return {ours, peers, [=] {
            return same_output(ours, peers.front(), runs.out_keys)() &&
                   same_output(ours, peers.front(), runs.out_values)();
          }};
}

comparison scan_by_key_comparison(const keyed_runs& runs) {
  const action ours = [=] { weft::inclusive_scan_by_key(weft::gpu, runs.keys, runs.values, runs.out_values); };
  const auto peers = cub_settings(runs.keys.size(), [=](void* scratch, std::size_t& bytes, auto count) {
    return cub::DeviceScan::InclusiveSumByKey(scratch, bytes, runs.keys.begin(), runs.values.begin(),
                                              runs.out_values.begin(), count);
  });
  return {ours, peers, same_output(ours, peers.front(), runs.out_values)};
}

comparison unique_comparison(const keyed_runs& runs) {
  const action ours = [=] { weft::unique_copy(weft::gpu, runs.keys, runs.out_keys, weft::into(runs.count.begin())); };
  const action peer = with_scratch([=](void* scratch, std::size_t& bytes) {
    return cub::DeviceSelect::Unique(scratch, bytes, runs.keys.begin(), runs.out_keys.begin(), runs.count.begin(),
                                     runs.keys.size());
  });
  return {ours, {peer}, same_output(ours, peer, runs.out_keys)};
}

comparison run_length_comparison(const keyed_runs& runs) {
  const array<std::int32_t> lengths(runs.keys.size());
  const action ours = [=] {
    weft::run_length_encode(weft::gpu, runs.keys, runs.out_keys, lengths, weft::into(runs.count.begin()));
  };
  const auto peers = cub_settings(runs.keys.size(), [=](void* scratch, std::size_t& bytes, auto count) {
    return cub::DeviceRunLengthEncode::Encode(scratch, bytes, runs.keys.begin(), runs.out_keys.begin(), lengths.begin(),
                                              runs.count.begin(), count);
  });
  return {ours, peers, same_output(ours, peers.front(), lengths)};
}

}  // namespace

void add_compaction_cases() {
  constexpr std::int64_t large = 1 << 28;
  const auto add = [](const std::string& what, const std::function<comparison()>& prepare) {
    add_case({"selection/" + what, "CUB"}, prepare);
  };
  add("copy_if, half of 2^28 uint32", [] { return copy_if_comparison<std::uint32_t>(large, 0.5); });
  add("copy_if, 1% of 2^28 uint32", [] { return copy_if_comparison<std::uint32_t>(large, 0.01); });
  add("copy_if, 99% of 2^28 uint32", [] { return copy_if_comparison<std::uint32_t>(large, 0.99); });
  add("copy_if, half of 2^28 uint32, unaligned", [] { return copy_if_comparison<std::uint32_t>(large, 0.5, 1); });
  add("copy_if, half of 2^28 uint64", [] { return copy_if_comparison<std::uint64_t>(large, 0.5); });
  add("copy_if, half of 2^28 uint8", [] { return copy_if_comparison<std::uint8_t>(large, 0.5); });
  for (const std::int64_t n : {1001, 100003, 1000003, 10000019}) {
    add("copy_if, half of " + size_name(n) + " uint32", [=] { return copy_if_comparison<std::uint32_t>(n, 0.5); });
  }
  add("partition_copy, 2^28 uint32", [] { return partition_comparison(large); });
  for (const std::int64_t length : {1, 7, 64, 100003}) {
    add("reduce_by_key, 2^28, runs of " + std::to_string(length),
        [=] { return reduce_by_key_comparison({large, length}); });
  }
  add("reduce_by_key, 1000003, runs of 64", [] { return reduce_by_key_comparison({1000003, 64}); });
  add("inclusive_scan_by_key, 2^28, runs of 64", [] { return scan_by_key_comparison({large, 64}); });
  add("unique_copy, 2^28, runs of 7", [] { return unique_comparison({large, 7}); });
  add("run_length_encode, 2^28, runs of 64", [] { return run_length_comparison({large, 64}); });
}

}  // namespace weft_bench
