// The tuned numbers of BLAS levels 1 and 2.
#pragma once

#include <cstdint>

namespace weft::detail::device {

template <int Architecture>
struct level2_tuning {
  // The dense matrix-vector product, in gemv/gemv.cuh.
  struct gemv {
    static constexpr int threads = 256;             // a power of two
    static constexpr int min_blocks_per_sm = 3;     // for __launch_bounds__, which limits the registers
    static constexpr int bytes_in_flight = 64;      // that a thread loads from the matrix before it uses any
    static constexpr int max_loads_in_flight = 16;  // caps that for small items that are not vectorised
    static constexpr int min_iterations = 2;        // of a thread's loop; a row is not shared or split more finely
    // Split-K stops when a block has this many bytes, but within these limits on the grid.
    static constexpr int split_block_bytes = 65536;
    static constexpr int min_split_blocks_per_sm = 4;
    static constexpr int max_split_blocks_per_sm = 16;
    static constexpr int row_major_threads_per_sm = 384;
    // While an SM keeps this many threads, groups shrink until each thread has so many iterations or they read so few
    // bytes at once. A thread's first load is slow to start.
    static constexpr int busy_threads_per_sm = 768;
    static constexpr int busy_iterations = 8;
    static constexpr int min_group_bytes = 64;
    static constexpr int min_col_major_group = 16;  // threads that read one column together, for coalescing
    // Those groups widen once the rows fill this many blocks. It balances the length of a coalesced read against the
    // number of splits. Split-K is what fills the GPU, so this does not grow with the SM count.
    static constexpr int col_major_row_blocks = 64;
  };

  // The product of a vector and a narrow band, with one thread for each row, in gemv/narrow_band_mv.cuh.
  struct narrow_band_mv {
    static constexpr int threads = 256;
    static constexpr int min_sum_bytes = 1024;       // of a block's row sums, which sets its fewest rows
    static constexpr int max_staged_diagonals = 43;  // in shared memory at once; at most `threads`
    static constexpr int max_diagonals = 256;        // wider bands go to `tiled_band_mv`
    static constexpr int min_blocks_per_sm = 1;  // and so do bands of several stages that give fewer blocks than this
    static constexpr int target_blocks_per_sm =
        8;  // with few diagonals, blocks take more rows until this many are left
    static constexpr int load_unroll = 4;
    static constexpr int sum_unroll = 8;
  };

  // The product of a vector and a triangle, a symmetric matrix or a wide band, in gemv/tiled_band_mv.cuh.
  // The first five are powers of two, and `cols_per_lane` is at most `warps`.
  struct tiled_band_mv {
    static constexpr int warps = 8;
    static constexpr int cols_per_lane = 8;         // for items of up to 4 bytes
    static constexpr int cols_per_lane_large = 4;   // for larger items
    static constexpr int rows_in_flight = 8;        // that a warp loads before it uses any, for items of up to 8 bytes
    static constexpr int rows_in_flight_large = 2;  // for larger items
    static constexpr int min_blocks_per_sm = 2;     // for __launch_bounds__, which limits the registers
    static constexpr int target_tiles_per_sm = 16;  // the tiles' height is halved until there are this many
  };

  // The smallest products of matrices and vectors, in matrix/small_sums.cuh.
  struct small_sums {
    static constexpr int threads = 256;  // a power of two
    static constexpr int terms_in_flight = 4;

    // For GEMM's cost model.
    static constexpr int blocks_per_sm = 8;
    static constexpr std::int64_t max_products = 268435456;  // at most 2^30
    static constexpr int runs_per_unused_sector = 6;

    // For other products.
    static constexpr std::int64_t threads_per_sm = 1024;  // more slices than fill these do not pay
    static constexpr int min_k_major_slices = 8;
    static constexpr std::int64_t max_terms_per_thread = 16;
    static constexpr std::int64_t max_terms_per_sm = 8192;
    // With more terms than this, trmm leaves a triangle of so few rows to its own kernel.
    static constexpr std::int64_t max_tiny_triangle_terms_per_sm = 2048;
    static constexpr std::int64_t max_tiny_triangle_rows = 32;
    static constexpr std::int64_t max_batched_cols = 8;  // of column-major matrices, in a batch of any size
  };

  // The kernel that adds the partial sums of split-K and of `tiled_band_mv`, in matrix/split_k.cuh.
  struct split_k_reduce {
    static constexpr int threads = 256;
    static constexpr int min_blocks_per_sm = 3;  // without this bound, ptxas saves registers by serialising the loads
    static constexpr int loads_in_flight = 16;   // partial sums for each thread, for sums of up to 8 bytes
    static constexpr int loads_in_flight_large = 8;  // for larger sums
    static constexpr int max_threads_per_sum = 32;   // a power of two that divides `threads`
  };

  // The triangular solve with one right-hand side, in trsv/.
  struct trsv {
    static constexpr int max_tile_rows = 4;        // a block has the square of this many warps, if shared memory allows
    static constexpr int poll_pause_cycles = 800;  // between polls for unknowns that are not the last a block needs
    static constexpr int unknowns_per_shuffle = 4;  // solved between shuffles, for reals of up to 8 bytes; divides 32
    static constexpr int unknowns_per_shuffle_large = 2;  // for other types
    static constexpr int load_unroll = 8;
    static constexpr int row_unroll = 4;  // of the loops over a row of a partial or a diagonal tile
  };

  // Rank-1 and rank-2 updates, in matrix_update/rank_update.cuh. All are powers of two.
  struct rank_update {
    static constexpr int threads = 256;
    static constexpr int max_threads_per_row = 64;   // unless the matrix has too few rows to occupy the block
    static constexpr int rows_per_thread = 4;        // for items of up to 8 bytes
    static constexpr int rows_per_thread_large = 2;  // for larger items
    static constexpr int cols_per_thread = 4;
    static constexpr std::int64_t max_untiled_per_sm = 2048;  // up to this many elements, each gets a thread
  };

  // Sums, copies and transposes of matrices that are not contiguous alike, in matrix_update/matrix_add.cuh.
  struct matrix_add {
    static constexpr int threads = 256;         // a multiple of the tile's size
    static constexpr int tile_size = 64;        // rows and columns, for items of up to 4 bytes
    static constexpr int tile_size_large = 32;  // for larger items
    // Fewer rows or columns than these would leave most of a tile empty.
    static constexpr int min_tiled_rows = 16;
    static constexpr int min_tiled_cols = 16;
    static constexpr int rows_in_flight = 4;                 // for each thread, with fewer rows
    static constexpr std::int64_t max_untiled_per_sm = 512;  // up to this many elements, each gets a thread
  };
};

}  // namespace weft::detail::device
