// The top 1 of each segment of a short input, as a segmented reduction, which takes a single launch.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/segments/reduce_by_length.cuh>

namespace weft::detail::device {

template <class Key>
struct alignas(sizeof(Key) <= sizeof(int) ? 8 : 16) placed_key {
  Key key;
  int position;  // negative for no key
};

template <class Key>
struct place_key {
  using accessor_result = placed_key<Key>;
  __device__ placed_key<Key> operator()(accessor /*accessor*/, const auto& key, std::int64_t position) const {
    return {device::convert<Key>(key), static_cast<int>(position)};
  }
};

// Of keys that tie, the first wins.
template <class Less>
struct greater_placed_key {
  Less less;
  using placed = placed_key<typename Less::key>;
  __device__ placed operator()(const placed& left, const placed& right) const {
    return left.position < 0 || less(left.key, right.key) ? right : left;
  }
};

template <class Offsets, class Out>
struct write_maximum {
  Offsets offsets;
  Out out;

  __device__ void operator()(std::int64_t segment, const auto& greatest) const {
    if (greatest.position < 0) return;
    device::write(out.keys, segment, greatest.key);
    if constexpr (Out::has_values)
      device::write(out.values, segment, greatest.position - static_cast<std::int64_t>(device::read(offsets, segment)));
  }
};

// Writes the maxima and returns true, if that will be done sooner this way.
template <class Key, cuda_policy Policy, class Keys, class Offsets, class Out, class Less>
bool try_segment_maxima(const Policy& policy, const Keys& keys, length n, const Offsets& offsets, std::int64_t segments,
                        const Out& out, const Less& less) {
  constexpr const char* call = "segmented_top_k";
  using T = placed_key<Key>;
  using Op = greater_placed_key<Less>;
  const auto placed = detail::transformed(place_key<Key>{}, keys, index_view{0});
  using Config = by_length_config<Policy, T, std::remove_const_t<decltype(placed)>, false>;
  if (segments == 0 || n.bound > tuning_for<Policy>::top_k::max_reduced_keys_per_sm * sm_count() ||
      !device::suits_reduce_by_length<Config>(call, offsets, segments, n))
    return false;
  device::launch_reduce_by_length<Config>(policy, call, placed, n, offsets, segments,
                                          callback_view<write_maximum<Offsets, Out>>{{offsets, out}}, T{Key(), -1},
                                          Op{less});
  return true;
}

}  // namespace weft::detail::device
