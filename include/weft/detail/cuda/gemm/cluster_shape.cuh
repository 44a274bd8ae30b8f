// The shape of a thread block cluster of the sm90 GEMM, whose blocks have neighbouring output tiles. The blocks of a
// row share their k tiles of a, and those of a column share their k tiles of b. Each loads a part, and multicasts it.
#pragma once

namespace weft::detail::device {

// Ranks go down the columns.
struct cluster_shape {
  int down_bits = 0;  // the logarithms of its sides; it has up to four blocks
  int across_bits = 0;

  [[nodiscard]] __host__ __device__ int down() const { return 1 << down_bits; }
  [[nodiscard]] __host__ __device__ int across() const { return 1 << across_bits; }
  [[nodiscard]] __host__ __device__ int size_bits() const { return down_bits + across_bits; }
  [[nodiscard]] __host__ __device__ int size() const { return 1 << size_bits(); }

  [[nodiscard]] __device__ int own_row() const { return static_cast<int>(blockIdx.x) & (down() - 1); }
  [[nodiscard]] __device__ int own_col() const { return static_cast<int>(blockIdx.x >> down_bits) & (across() - 1); }

  // A bit for the rank of each block in this one's row, or in its column.
  [[nodiscard]] __device__ int ranks_in_own_row() const {
    const int first_row = across_bits == 0 ? 1 : across_bits == 1 ? 1 | 1 << down() : 0b1111;
    return first_row << own_row();
  }
  [[nodiscard]] __device__ int ranks_in_own_col() const { return ((1 << down()) - 1) << (own_col() << down_bits); }
};

inline constexpr cluster_shape cluster_shapes[] = {{0, 0}, {1, 0}, {0, 1}, {2, 0}, {0, 2}, {1, 1}};

}  // namespace weft::detail::device
