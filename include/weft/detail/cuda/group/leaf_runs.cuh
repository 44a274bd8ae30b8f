// Where the rows of a leaf lie. A bucket is cut into tiles, and a partition orders each tile in place by digit, so the
// rows of neighbouring digits are one run in each tile.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/collective/block.cuh>
#include <weft/detail/cuda/group/config.cuh>

namespace weft::detail::device {

// Level 0 is the whole bucket, as one digit. Each further level divides digits of the one before.
inline constexpr int max_group_level = 2;

// Up to 32 consecutive rows of one run, which a warp reads at once.
struct row_slice {
  unsigned tile;
  unsigned start_and_count;  // within the tile

  [[nodiscard]] __device__ unsigned start() const { return start_and_count >> 16; }
  [[nodiscard]] __device__ unsigned count() const { return start_and_count & 0xffff; }
};

// This lives in shared memory, to leave the registers to the rows. All of a block's threads must call each member that
// is not const.
template <class Config>
class leaf_runs {
  static constexpr int max_shared_runs = Config::tuning::max_shared_runs;

 public:
  // One thread calls this.
  __device__ void enter(const group_state<Config>& state, int index) {
    bucket_ = state.plan->buckets[index];
    tile_rows_ = state.sizes.tile;
    tiles_ = static_cast<int>(ceil_div(bucket_.rows, tile_rows_));
    const std::int64_t first_tile = bucket_.first_page * Config::page_rows / tile_rows_ + 2 * index;
    for (int level = 0; level < max_group_level; ++level)
      digit_starts_[level] = state.digit_starts[level] + first_tile * group_digits;
    slices_before_ = tiles_ <= max_shared_runs ? shared_lists_[0] : state.run_lists[0] + first_tile;
    runs_ = tiles_ <= max_shared_runs ? shared_lists_[1] : state.run_lists[1] + first_tile;
  }

  [[nodiscard]] __device__ const bucket_region& bucket() const { return bucket_; }
  [[nodiscard]] __device__ int tiles() const { return tiles_; }
  [[nodiscard]] __device__ std::int64_t first_row_of(unsigned tile) const {
    return bucket_.first_row + std::uint64_t{tile} * tile_rows_;
  }

  // Where each digit of a level from 1 on starts in a tile.
  [[nodiscard]] __device__ std::uint16_t* digit_starts(int level, int tile) const {
    return digit_starts_[level - 1] + std::int64_t{tile} * group_digits;
  }

  // Selects the runs of the digits from `first` up to `end`. It starts and ends with a barrier.
  __device__ void select(int level, int first, int end) {
    __syncthreads();
    for (int tile = volatile_thread_id(); tile < tiles_; tile += Config::threads) {
      const unsigned start = level == 0 ? 0 : digit_starts(level, tile)[first];
      const unsigned count = level == 0 ? min<std::int64_t>(bucket_.rows - std::int64_t{tile} * tile_rows_, tile_rows_)
                                        : digit_starts(level, tile)[end] - start;
      slices_before_[tile] = (count + warp_size - 1) / warp_size;
      runs_[tile] = start << 16 | count;
    }
    __syncthreads();
    device::block_exclusive_sum_in_place(slices_before_, tiles_);
  }

  [[nodiscard]] __device__ row_slice run(unsigned tile) const { return {tile, runs_[tile]}; }
  [[nodiscard]] __device__ unsigned slices_before(unsigned tile) const { return slices_before_[tile]; }
  [[nodiscard]] __device__ unsigned slices() const { return slices_before_[tiles_]; }

  // A slice from `end` on has no rows, but its first can be read.
  [[nodiscard]] __device__ row_slice slice(unsigned index, unsigned end) const {
    if (index >= end) return {0, 0};
    const unsigned* const before = slices_before_;
    const unsigned last = tiles_ - 1;
    unsigned tile = 0;
#pragma unroll 1
    for (unsigned step = 1 << (31 - ::__clz(last | 1)); step > 0; step /= 2) {
      if (before[min(tile + step, last)] <= index) tile = min(tile + step, last);
    }
    const unsigned skipped = (index - before[tile]) * warp_size;
    const row_slice whole = run(tile);
    return {tile, (whole.start() + skipped) << 16 | min<unsigned>(whole.count() - skipped, warp_size)};
  }

 private:
  bucket_region bucket_;
  unsigned tile_rows_;
  int tiles_;
  std::uint16_t* digit_starts_[max_group_level];
  unsigned* slices_before_;
  unsigned* runs_;
  unsigned shared_lists_[2][max_shared_runs + 1];
};

template <class Config>
__device__ leaf_runs<Config>& current_leaf() {
  __shared__ leaf_runs<Config> leaf;
  return leaf;
}

// Up to `Rows` consecutive slices of the current leaf. Each lane finds one, and the warp then reads them in turn.
template <class Config, int Rows>
class slice_batch {
 public:
  __device__ slice_batch(unsigned first, unsigned end) {
    const leaf_runs<Config>& leaf = device::current_leaf<Config>();
    const unsigned lane = volatile_lane_id();
    const row_slice own = leaf.slice(first + lane, end);
    tile_ = own.tile;
    position_ = leaf.first_row_of(own.tile) + own.start();
#pragma unroll
    for (int k = 0; k < Rows; ++k) exist_ |= lane < device::shuffle(own.count(), k) ? 1U << k : 0;
  }

  // A bit for each of this lane's rows that exists.
  [[nodiscard]] __device__ unsigned exist() const { return exist_; }
  [[nodiscard]] __device__ bool exists(int k) const { return (exist_ >> k & 1) != 0; }
  [[nodiscard]] __device__ unsigned tile_of(int k) const { return device::shuffle(tile_, k); }

  // The rows that do not exist repeat the first of their slice.
  template <class T, class Use>
  __device__ void read(const T* rows, Use use) const {
    const unsigned lane = volatile_lane_id();
#pragma unroll
    for (int k = 0; k < Rows; ++k) {
      const T* const slice = device::shuffle(rows + position_, k);
      __builtin_assume(::__isGlobal(slice));
      use(k, slice[exists(k) ? lane : 0]);
    }
  }

 private:
  unsigned tile_;
  unsigned exist_ = 0;
  std::int64_t position_;
};

}  // namespace weft::detail::device
