// Warp collectives, built on shuffles, for values of any type. They keep operands in order and combine only valid ones,
// so an operator needs neither commutativity nor an identity. All 32 lanes must call them.
#pragma once

#include <weft/detail/core/arithmetic.hpp>
#include <weft/detail/core/bytes.hpp>
#include <weft/detail/core/freestanding.hpp>

namespace weft::detail::device {

inline constexpr int warp_size = 32;
inline constexpr unsigned all_lanes = 0xffffffff;

__device__ inline int thread_id() { return static_cast<int>(threadIdx.x); }
__device__ inline int lane_id() { return static_cast<int>(threadIdx.x % warp_size); }
__device__ inline int warp_id() { return static_cast<int>(threadIdx.x / warp_size); }
__device__ inline std::int64_t block_id() { return blockIdx.x; }

// An optional value, for the total of no items or the prefix of the first item.
template <class T>
struct maybe {
  T value = zero_bytes<T>();
  bool present = false;
};

// Returns `op(prefix, value)`, or just `value` if there is no prefix.
template <class T, class Op>
__device__ T append(const maybe<T>& prefix, const T& value, const Op& op) {
  return prefix.present ? op(prefix.value, value) : value;
}

template <class T, class Op>
__device__ maybe<T> append(const maybe<T>& prefix, const maybe<T>& next, const Op& op) {
  return next.present ? maybe<T>{device::append(prefix, next.value, op), true} : prefix;
}

// A value split into the 32-bit words that a shuffle or a `published_value` carries.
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
  constexpr int unroll = words_of<T>::count <= 16 ? words_of<T>::count : 1;  // keeps large types quick to compile
  words_of<T> parts(value);
#pragma unroll unroll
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

// Returns a value that is already equal in all lanes. The shuffle proves that to the compiler, which can then use
// uniform registers and compute with it once per warp.
__device__ inline int uniform(int value) { return shuffle(value, 0); }

// Returns the total of the first `count` lanes in lane 0.
template <bool Unrolled = true, class T, class Op>
__device__ T warp_reduce(T value, const Op& op, int count = warp_size, int lane = lane_id()) {
  constexpr int unroll = Unrolled ? warp_size : 1;
#pragma unroll unroll
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const T right = device::shuffle_down(value, distance);
    if (lane + distance < count) value = op(value, right);
  }
  return value;
}

// A Kogge-Stone inclusive scan over the first `count` lanes.
template <class T, class Op>
__device__ T warp_inclusive_scan(T value, const Op& op, int count = warp_size, int lane = lane_id()) {
#pragma unroll
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const T left = device::shuffle_up(value, distance);
    if (lane >= distance && lane < count) value = op(left, value);
  }
  return value;
}

__device__ inline unsigned ballot(bool predicate) { return __ballot_sync(all_lanes, static_cast<int>(predicate)); }
__device__ inline unsigned lanemask_lt() { return (1U << lane_id()) - 1; }

// A segmented inclusive scan over the first `count` lanes. A segment starts in each lane that has the head flag, and
// after each lane that has the tail flag.
template <class T, class Op>
__device__ T warp_segmented_scan(T value, bool is_head, bool is_tail, const Op& op, int count = warp_size) {
  const unsigned heads = ballot(is_head) | ballot(is_tail) << 1 | 1;
  const int distance_to_head = lane_id() < count ? __clz(static_cast<int>(heads << (warp_size - 1 - lane_id()))) : 0;
#pragma unroll
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const T left = device::shuffle_up(value, distance);
    if (distance <= distance_to_head) value = op(left, value);
  }
  return value;
}

// A binary search across the warp, whose lanes hold ascending values. Returns the first lane whose value is greater
// than `value`, or the last lane if there is none.
__device__ inline int warp_upper_bound(int sorted, int value) {
  int lane = 0;
#pragma unroll
  for (int step = warp_size / 2; step > 0; step /= 2) lane += shuffle(sorted, lane + step - 1) <= value ? step : 0;
  return lane;
}

struct add {
  template <class T>
  __device__ T operator()(T left, T right) const {
    return left + right;
  }
};

// The reductions from here on return their result in every lane. From sm_80, those on 32 bits are one `redux.sync`.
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
