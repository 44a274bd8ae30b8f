// Linear and binary searches, beside a copy of as many bytes, and beside CUB where it has them.
#include <cub/version.cuh>
#include <weft/search.hpp>

#include "support/elementwise.cuh"

#if CUB_VERSION >= 300500
#include <cub/device/device_find.cuh>
#endif

namespace weft_bench {
namespace {

comparison find_nothing_comparison() {
  const auto in = array<float>::random(large_length, 1, 0, 0);
  const array<std::int64_t> index(1);
  const action ours = [=] { weft::find(weft::gpu, in, -1.0F, weft::into(index.begin())); };
  return {
      ours, {copy_moving(in.bytes())}, same_output(ours, [=] { weft::fill(weft::gpu, index, large_length); }, index)};
}

#if CUB_VERSION >= 300500
struct is_negative {
  __device__ bool operator()(auto item) const { return item < 0; }
};

template <class T>
comparison find_comparison(extent items, std::int64_t hit) {
  const auto in = array<T>::random(items.n, 1, items.shift, 0);
  if (hit < items.n) weft::fill(weft::gpu, in.begin() + hit, in.begin() + hit + 1, -1);
  const array<std::int64_t> index(1);
  const action ours = [=] { weft::find_if(weft::gpu, in, is_negative{}, weft::into(index.begin())); };
  const auto peers = cub_settings(items.n, [=](void* scratch, std::size_t& bytes, auto count) {
    return cub::DeviceFind::FindIf(scratch, bytes, in.begin(), index.begin(), is_negative{}, count);
  });
  return {ours, peers, same_output(ours, peers.front(), index)};
}

struct evenly_spread {
  std::int64_t n;
  __device__ std::uint32_t operator()(std::int64_t i) const { return static_cast<std::uint32_t>((i << 32) / n); }
};

comparison lower_bound_comparison(std::int64_t key_count, extent queries) {
  const array<std::uint32_t> keys(key_count);
  weft::tabulate(weft::gpu, keys, evenly_spread{key_count});
  const auto values = array<std::uint32_t>::random(queries.n, 1, queries.shift);
  const array<std::int32_t> out(queries);
  const action ours = [=] { weft::lower_bound(weft::gpu, keys, values, out); };
  const auto peers = cub_settings(queries.n, [=](void* scratch, std::size_t& bytes, auto count) {
    return cub::DeviceFind::LowerBound(scratch, bytes, keys.begin(), static_cast<decltype(count)>(key_count),
                                       values.begin(), count, out.begin(), cuda::std::less<>{});
  });
  return {ours, peers, same_output(ours, peers.front(), out)};
}

void sweep_searches() {
  add_to_sweep({single_passes, "find_if", 25}, [](draws& random) {
    return random.with_one_of<float, double>([&]<class T>(T /*zero*/) {
      const extent items = random.vector();
      const std::int64_t hit = random.chance(0.5) ? items.n : random.log_uniform<std::int64_t>(1, items.n);
      return drawn_case{name_of<T>(items) + (hit == items.n ? ", no hit" : ", hit at " + std::to_string(hit)),
                        [=] { return find_comparison<T>(items, hit); }};
    });
  });
  add_to_sweep({single_passes, "lower_bound", 20}, [](draws& random) {
    const auto keys = random.log_uniform<std::int64_t>(1, 1 << 26);
    const extent queries = random.vector();
    return drawn_case{name_of<std::uint32_t>(queries) + " in " + std::to_string(keys),
                      [=] { return lower_bound_comparison(keys, queries); }};
  });
}
#else
void sweep_searches() {}
#endif

}  // namespace

void add_search_cases() {
  add_case({"streaming/find with no hit, 2^28 float", "a copy"}, find_nothing_comparison);
  sweep_searches();
}

}  // namespace weft_bench
