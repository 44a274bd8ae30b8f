// Collectives over a warp, for values of any type. They keep operands in order and combine only real ones, so an
// operator needs neither commutativity nor an identity. All 32 lanes must call them.
#pragma once

#include <cstdint>
#include <cstring>
#include <weft/detail/core/bytes.hpp>
#include <weft/detail/core/length.hpp>

namespace weft::detail::device {

inline constexpr int warp_size = 32;
inline constexpr unsigned all_lanes = 0xffffffff;

__device__ inline int thread_id() { return static_cast<int>(threadIdx.x); }
__device__ inline int lane_id() { return static_cast<int>(threadIdx.x % warp_size); }
__device__ inline int warp_id() { return static_cast<int>(threadIdx.x / warp_size); }
__device__ inline std::int64_t block_id() { return blockIdx.x; }

// A value that may be missing: the total of no items, or what precedes the first.
template <class T>
struct maybe {
  T value = zero_bytes<T>();
  bool present = false;
};

template <class T, class Op>
__device__ T append(const maybe<T>& before, const T& value, const Op& op) {
  return before.present ? op(before.value, value) : value;
}

template <class T, class Op>
__device__ maybe<T> append(const maybe<T>& before, const maybe<T>& next, const Op& op) {
  return next.present ? maybe<T>{device::append(before, next.value, op), true} : before;
}

// A value cut into the 32-bit words that a shuffle or a flagged store carries.
template <class T>
struct words_of {
  static constexpr int count = ceil_div(sizeof(T), sizeof(std::uint32_t));

  words_of() = default;
  __device__ explicit words_of(const T& value) { std::memcpy(words, static_cast<const void*>(&value), sizeof(T)); }
  [[nodiscard]] __device__ T value() const { return detail::from_bytes<T>(words); }

  std::uint32_t words[count] = {};
};

template <class T, class Shuffle>
__device__ T shuffle_words(const T& value, Shuffle shuffle) {
  constexpr int unrolled = words_of<T>::count <= 16 ? words_of<T>::count : 1;  // keeps large types quick to compile
  words_of<T> parts(value);
#pragma unroll unrolled
  for (int w = 0; w < words_of<T>::count; ++w) parts.words[w] = shuffle(parts.words[w]);
  return parts.value();
}

template <class T>
__device__ T shuffle(const T& value, int lane) {
  return device::shuffle_words(value, [lane](std::uint32_t word) { return __shfl_sync(all_lanes, word, lane); });
}

template <class T>
__device__ T shuffle_up(const T& value, int distance) {
  return device::shuffle_words(value,
                               [distance](std::uint32_t word) { return __shfl_up_sync(all_lanes, word, distance); });
}

template <class T>
__device__ T shuffle_down(const T& value, int distance) {
  return device::shuffle_words(value,
                               [distance](std::uint32_t word) { return __shfl_down_sync(all_lanes, word, distance); });
}

template <class T>
__device__ T shuffle_xor(const T& value, int lane_bits) {
  return device::shuffle_words(value,
                               [lane_bits](std::uint32_t word) { return __shfl_xor_sync(all_lanes, word, lane_bits); });
}

// A value that all lanes share already. Knowing that, the compiler computes with it once for the warp.
__device__ inline int uniform(int value) { return shuffle(value, 0); }

// Lane 0 gets the total of the first `count` lanes.
template <bool Unrolled = true, class T, class Op>
__device__ T warp_reduce(T value, const Op& op, int count = warp_size, int lane = lane_id()) {
  constexpr int copies = Unrolled ? warp_size : 1;
#pragma unroll copies
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const T right = device::shuffle_down(value, distance);
    if (lane + distance < count) value = op(value, right);
  }
  return value;
}

// Each of the first `count` lanes gets the total through itself.
template <class T, class Op>
__device__ T warp_inclusive_scan(T value, const Op& op, int count = warp_size, int lane = lane_id()) {
#pragma unroll
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const T left = device::shuffle_up(value, distance);
    if (lane >= distance && lane < count) value = op(left, value);
  }
  return value;
}

__device__ inline unsigned ballot(bool holds) { return __ballot_sync(all_lanes, static_cast<int>(holds)); }
__device__ inline unsigned lanes_below() { return (1U << lane_id()) - 1; }

// An inclusive scan that starts again in each lane that `restarts`, and after each that `closes`.
template <class T, class Op>
__device__ T warp_scan_runs(T value, bool restarts, bool closes, const Op& op, int count = warp_size) {
  const unsigned starts = ballot(restarts) | ballot(closes) << 1 | 1;
  const int reach = lane_id() < count ? __clz(static_cast<int>(starts << (warp_size - 1 - lane_id()))) : 0;
#pragma unroll
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const T left = device::shuffle_up(value, distance);
    if (distance <= reach) value = op(left, value);
  }
  return value;
}

// The first lane whose `rising` is greater than `value`, or the last lane.
__device__ inline int first_lane_above(int rising, int value) {
  int lane = 0;
#pragma unroll
  for (int step = warp_size / 2; step > 0; step /= 2) lane += shuffle(rising, lane + step - 1) <= value ? step : 0;
  return lane;
}

struct add {
  template <class T>
  __device__ T operator()(T left, T right) const {
    return left + right;
  }
};

// Every lane gets the result of these. From sm_80, those on 32 bits are one instruction.
template <class T, class Op>
__device__ T warp_all_reduce(T value, const Op& op) {
  return device::shuffle(device::warp_reduce(value, op), 0);
}

__device__ inline std::int64_t warp_sum(std::int64_t value) { return warp_all_reduce(value, add{}); }

#if __CUDA_ARCH__ >= 800
__device__ inline unsigned warp_sum(unsigned value) { return __reduce_add_sync(all_lanes, value); }
__device__ inline unsigned warp_max(unsigned value) { return __reduce_max_sync(all_lanes, value); }
#else
__device__ inline unsigned warp_sum(unsigned value) { return warp_all_reduce(value, add{}); }
__device__ inline unsigned warp_max(unsigned value) {
  return warp_all_reduce(value, [](unsigned a, unsigned b) { return ::max(a, b); });
}
#endif

__device__ inline std::uint64_t warp_max(std::uint64_t value) {
  const unsigned high = warp_max(static_cast<unsigned>(value >> 32));
  return std::uint64_t{high} << 32 | warp_max(value >> 32 == high ? static_cast<unsigned>(value) : 0U);
}

}  // namespace weft::detail::device
