// Sixteen rows of a warp tile of a half type in shared memory, on their way from or to a row-major matrix.
#pragma once

#include <cstdint>
#include <cstring>
#include <weft/detail/cuda/arch/cp_async.cuh>
#include <weft/detail/cuda/collective/warp.cuh>
#include <weft/detail/cuda/gemm/output_window.cuh>
#include <weft/detail/cuda/matrix/fetch.cuh>

namespace weft::detail::device {

// `size` is that of the matrix from the subtile's corner on. Without `has_packets`, the lanes move single elements.
template <class Half, int Cols>
struct half_subtile {
  static constexpr int rows = 16;
  static constexpr int cols = Cols;
  std::uint32_t pairs[rows][Cols / 2 + 4];  // padded against bank conflicts

  __device__ void load(const Half* corner, std::int64_t row_stride, cell size, bool has_packets) {
    if (!has_packets) {
      return for_each_row_group(corner, row_stride, size, [&](int top, auto for_each_element) {
        std::uint16_t held[rows_in_group * per_lane] = {};
        for_each_element([&](int i, const Half& element) { held[i] = __builtin_bit_cast(std::uint16_t, element); });
#pragma unroll
        for (int i = 0; i < rows_in_group * per_lane; ++i) std::memcpy(element_at(top, i), held + i, sizeof(Half));
      });
    }
    for_each_packet(corner, row_stride, size, [&](int row, const Half* source, bool exists) {
      device::cp_async<max_vector_bytes>(packet_at(row), source, exists);
    });
    wait_for_async_loads();
  }

  __device__ void store(Half* corner, std::int64_t row_stride, cell size, bool has_packets) {
    if (!has_packets) {
      return for_each_row_group(corner, row_stride, size, [&](int top, auto for_each_element) {
        std::uint16_t held[rows_in_group * per_lane];
#pragma unroll
        for (int i = 0; i < rows_in_group * per_lane; ++i) std::memcpy(held + i, element_at(top, i), sizeof(Half));
        for_each_element([&](int i, Half& element) { element = __builtin_bit_cast(Half, held[i]); });
      });
    }
    packet<std::uint32_t, 4> mine[rows / rows_apart];
#pragma unroll
    for (int row = 0; row < rows; row += rows_apart)
      mine[row / rows_apart] = packet<std::uint32_t, 4>::load(packet_at(row));
    for_each_packet(corner, row_stride, size, [&](int row, Half* target, bool exists) {
      if (exists) device::store_vector(target, mine[row / rows_apart]);
    });
  }

 private:
  static constexpr int per_packet = max_vector_bytes / sizeof(Half);
  static constexpr int lanes_across = Cols / per_packet;
  static constexpr int rows_apart = warp_size / lanes_across;
  static constexpr int per_lane = Cols / warp_size;  // elements of a row
  static constexpr int rows_in_group = 16 / per_lane;

  __device__ std::uint32_t* packet_at(int row) {
    return &pairs[lane_id() / lanes_across + row][lane_id() % lanes_across * per_packet / 2];
  }

  // This lane's `i`-th element of the group of rows at `top`.
  __device__ void* element_at(int top, int i) {
    return __builtin_assume_aligned(
        reinterpret_cast<std::byte*>(pairs[top + i / per_lane]) + (i % per_lane * warp_size + lane_id()) * sizeof(Half),
        sizeof(Half));
  }

  template <class Element, class Visit>
  __device__ static void for_each_packet(Element* corner, std::int64_t row_stride, cell size, Visit visit) {
    const cell first{lane_id() / lanes_across, lane_id() % lanes_across * per_packet};
    const int rows_left = first.col < size.col ? size.row - first.row : 0;
    Element* next = corner + first.row * row_stride + first.col;
#pragma unroll
    for (int row = 0; row < rows; row += rows_apart, next = device::opaque_address(next + rows_apart * row_stride))
      visit(row, next, row < rows_left);
  }

  // Calls `use(top, for_each_element)`, whose second argument visits this lane's elements that are in the matrix.
  template <class Element, class Use>
  __device__ static void for_each_row_group(Element* corner, std::int64_t row_stride, cell size, Use use) {
    Element* next = corner + lane_id();
#pragma unroll 1
    for (int top = 0; top < min(size.row, rows); top += rows_in_group) {
      use(top, [&](auto visit) {
#pragma unroll
        for (int row = 0; row < rows_in_group; ++row, next = device::opaque_address(next + row_stride)) {
#pragma unroll
          for (int j = 0; j < per_lane; ++j) {
            if (row < size.row - top && j * warp_size < size.col - lane_id())
              visit(row * per_lane + j, next[j * warp_size]);
          }
        }
      });
    }
  }
};

}  // namespace weft::detail::device
