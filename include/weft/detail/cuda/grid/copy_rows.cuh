// Copies the rows of a tile between global and shared memory in 16-byte chunks, whatever their alignment in global
// memory. All threads of the block take part.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/core/bit_counts.hpp>
#include <weft/detail/cuda/arch/cp_async.cuh>
#include <weft/detail/cuda/collective/block.cuh>

namespace weft::detail::device {

inline constexpr int chunk_bytes = 16;

// The fewest elements that fill whole chunks.
template <class T>
inline constexpr int elements_per_chunks = chunk_bytes / min<int>(sizeof(T) & -sizeof(T), chunk_bytes);

// Calls `body(row, col)` for each cell of a grid of under 2^20, with neighbouring threads in neighbouring columns.
template <class Body>
__device__ void for_each_in_block(int rows, int cols, const Body& body) {
  const float inverse = __fdividef(1, static_cast<float>(cols));
#pragma unroll 1
  for (int i = thread_id(); i < rows * cols; i += thread_count()) {
    const auto row = static_cast<int>((static_cast<float>(i) + 0.5F) * inverse);
    body(row, i - row * cols);
  }
}

// Calls `body(first_row, row_step, col)`, so that each thread goes down one column, and computes its addresses once.
template <class Body>
__device__ void for_each_column_in_block(int cols, const Body& body) {
  const int step =
      max(static_cast<int>(__fdividef(static_cast<float>(thread_count()) + 0.5F, static_cast<float>(cols))), 1);
  device::for_each_in_block(cols == 0 ? 0 : step, cols, [&](int row, int col) { body(row, step, col); });
}

// Reads up to 4 bytes on each side of the chunk too.
__device__ inline uint4 load_unaligned_chunk(const std::byte* from) {
  const unsigned offset = reinterpret_cast<std::uintptr_t>(from) % 4;
  const auto* const words = reinterpret_cast<const std::uint32_t*>(from - offset);
  const std::uint32_t around[] = {words[0], words[1], words[2], words[3], words[4]};
  const auto word = [&](int w) { return detail::funnel_shift_right(around[w], around[w + 1], 8 * offset); };
  return {word(0), word(1), word(2), word(3)};
}

// Copies `chunks` from each row to aligned shared memory. The caller must wait for `cp.async`.
__device__ inline void load_chunk_rows(void* shared, int shared_pitch, const void* global, std::int64_t pitch, int rows,
                                       int chunks) {
  const bool is_aligned = (reinterpret_cast<std::uintptr_t>(global) | pitch) % chunk_bytes == 0;
  device::for_each_column_in_block(chunks, [&](int row, int step, int chunk) {
    std::byte* to = static_cast<std::byte*>(shared) + (row * shared_pitch + chunk * chunk_bytes);
    const std::byte* from = static_cast<const std::byte*>(global) + (row * pitch + chunk * chunk_bytes);
    if (is_aligned) {
#pragma unroll 1
      for (; row < rows; row += step, to += step * shared_pitch, from += step * pitch)
        device::cp_async<chunk_bytes>(to, from);
      return;
    }
    // Two loads are in flight, and the last may be repeated.
#pragma unroll 1
    for (; row < rows; row += 2 * step, to += 2 * step * shared_pitch, from += 2 * step * pitch) {
      const int next = row + step < rows ? step : 0;
      const uint4 loaded[] = {device::load_unaligned_chunk(from), device::load_unaligned_chunk(from + next * pitch)};
      *reinterpret_cast<uint4*>(to) = loaded[0];
      *reinterpret_cast<uint4*>(to + next * shared_pitch) = loaded[1];
    }
  });
}

// Copies `bytes` from aligned shared memory at `source_of(row)` to each row.
template <class SourceOf>
__device__ void store_chunk_rows(void* global, std::int64_t pitch, int rows, int bytes, const SourceOf& source_of) {
  const auto target_of = [&](int row) { return static_cast<std::byte*>(global) + row * pitch; };
  const auto source = [&](int row) { return reinterpret_cast<const std::byte*>(source_of(row)); };
  if ((reinterpret_cast<std::uintptr_t>(global) | pitch | bytes) % chunk_bytes == 0) {
    return device::for_each_column_in_block(bytes / chunk_bytes, [&](int row, int step, int chunk) {
      std::byte* to = target_of(row) + chunk * chunk_bytes;
#pragma unroll 1
      for (; row < rows; row += step, to += step * pitch)
        *reinterpret_cast<uint4*>(to) = reinterpret_cast<const uint4*>(source(row))[chunk];
    });
  }
  const auto head_of = [&](int row) {
    return min(static_cast<int>(-reinterpret_cast<std::uintptr_t>(target_of(row)) % chunk_bytes), bytes);
  };
  device::for_each_in_block(rows, bytes / chunk_bytes, [&](int row, int chunk) {
    const int first = head_of(row) + chunk * chunk_bytes;
    if (first + chunk_bytes <= bytes)
      *reinterpret_cast<uint4*>(target_of(row) + first) = device::load_unaligned_chunk(source(row) + first);
  });
  // A warp writes the bytes before and after the chunks of a row.
#pragma unroll 1
  for (int row = warp_id(); row < rows; row += warp_count()) {
    const int head = head_of(row);
    const bool is_head = lane_id() < chunk_bytes;
    const int byte = is_head ? lane_id() : head + ((bytes - head) & -chunk_bytes) + lane_id() - chunk_bytes;
    if (byte < (is_head ? head : bytes)) target_of(row)[byte] = source(row)[byte];
  }
}

}  // namespace weft::detail::device
