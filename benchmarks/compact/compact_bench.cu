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
comparison copy_if_comparison(extent items, double share = 0.5) {
  const auto in = array<T>::random(items.n, 1, items.shift);
  const array<T> out(items);
  const array<std::int64_t> kept(1);
  const auto keep = keeping<T>(share);
  const action ours = [=] { weft::copy_if(weft::gpu, in, out, keep, weft::into(kept.begin())); };
  const action peer = with_scratch([=](void* scratch, std::size_t& bytes) {  // its length is always 64-bit
    return cub::DeviceSelect::If(scratch, bytes, in.begin(), out.begin(), kept.begin(), items.n, keep);
  });
  return {ours, {peer}, [=] { return same_output(ours, peer, out)() && same_output(ours, peer, kept)(); }};
}

// CUB puts the rejected items at the back of the same array, last first.
comparison partition_comparison(extent items, double share = 0.5) {
  const std::int64_t n = items.n;
  const auto in = array<std::uint32_t>::random(n, 1, items.shift);
  const array<std::uint32_t> chosen(n);
  const array<std::uint32_t> others(n);
  const array<std::uint32_t> both(n);
  const array<std::int64_t> kept(1);
  const auto keep = keeping<std::uint32_t>(share);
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
  keyed_runs(extent items, std::int64_t length)
      : keys(items), values(array<float>::random(items.n, 1, items.shift, 0)), out_keys(items), out_values(items) {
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

void sweep_selections() {
  const std::string family = "Selection, runs of keys";
  const auto percent = [](double share) { return ", keeping " + std::to_string(std::lround(100 * share)) + "%"; };
  add_to_sweep({family, "copy_if", 50}, [=](draws& random) {
    return random.with_one_of<std::uint8_t, std::uint32_t, std::uint64_t>([&]<class T>(T /*zero*/) {
      const extent items = random.vector();
      const double share = random.fraction();
      return drawn_case{name_of<T>(items) + percent(share), [=] { return copy_if_comparison<T>(items, share); }};
    });
  });
  add_to_sweep({family, "partition_copy", 20}, [=](draws& random) {
    const extent items = random.vector();
    const double share = random.fraction();
    return drawn_case{name_of<std::uint32_t>(items) + percent(share),
                      [=] { return partition_comparison(items, share); }};
  });
  for (const auto& [call, compare] : {std::pair{"reduce_by_key", &reduce_by_key_comparison},
                                      {"inclusive_scan_by_key", &scan_by_key_comparison},
                                      {"unique_copy", &unique_comparison},
                                      {"run_length_encode", &run_length_comparison}}) {
    add_to_sweep({family, call, 25}, [compare = compare](draws& random) {
      const extent items = random.vector();
      const auto length = random.log_uniform<std::int64_t>(1, std::min<std::int64_t>(items.n, 100'000));
      return drawn_case{items.name() + " in runs of " + std::to_string(length),
                        [=] { return compare({items, length}); }};
    });
  }
}

}  // namespace

void add_compaction_cases() {
  constexpr extent large{large_length};
  const auto add = [](const std::string& what, const std::function<comparison()>& prepare) {
    add_case({"selection/" + what, "CUB"}, prepare);
  };
  add("copy_if, half of 2^28 uint32", [=] { return copy_if_comparison<std::uint32_t>(large); });
  add("copy_if, half of 2^28 uint8", [=] { return copy_if_comparison<std::uint8_t>(large); });
  add("partition_copy, 2^28 uint32", [=] { return partition_comparison(large); });
  for (const std::int64_t length : {1, 64}) {
    add("reduce_by_key, 2^28, runs of " + std::to_string(length),
        [=] { return reduce_by_key_comparison({large, length}); });
  }
  add("inclusive_scan_by_key, 2^28, runs of 64", [=] { return scan_by_key_comparison({large, 64}); });
  add("unique_copy, 2^28, runs of 7", [=] { return unique_comparison({large, 7}); });
  add("run_length_encode, 2^28, runs of 64", [=] { return run_length_comparison({large, 64}); });

  add_short_calls("copy_if", "CUB", [](extent items) { return copy_if_comparison<std::uint32_t>(items); });
  add_short_calls("reduce_by_key", "CUB", [](extent items) { return reduce_by_key_comparison({items, 64}); });
  sweep_selections();
}

}  // namespace weft_bench
