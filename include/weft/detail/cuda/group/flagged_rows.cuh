// A warp's way through its share of a chunk of the input, which skips the rows that are not flagged.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/collective/block.cuh>
#include <weft/detail/cuda/group/config.cuh>

namespace weft::detail::device {

// Some flagged rows, in a warp-striped arrangement.
struct listed_rows {
  std::int64_t first;
  const std::uint16_t* offsets;  // from `first`
  int count;
  bool are_consecutive;  // and fill the arrangement; the offsets are then not stored

  // Rows past the count repeat one that exists.
  template <int Rows, class View, class Use>
  __device__ void read(const View& view, Use use) const {
    if (are_consecutive) {
      const auto from_lane = detail::shifted(view, first + volatile_lane_id());
#pragma unroll
      for (int k = 0; k < Rows; ++k) use(k, device::read(from_lane, k * warp_size));
    } else {
      const auto from_first = detail::shifted(view, first);
#pragma unroll
      for (int k = 0; k < Rows; ++k) use(k, device::read(from_first, offsets[k * warp_size + volatile_lane_id()]));
    }
  }
};

class flagged_rows {
 public:
  // Without `flags`, all rows are flagged.
  __device__ flagged_rows(const unsigned* flags, std::int64_t n, std::int64_t first_word, int words)
      : flags_(flags), n_(n), next_(first_word), words_left_(words) {
    fetch();
  }

  [[nodiscard]] __device__ bool has_more() const { return words_left_ > 0; }

  // Takes up to `wanted` rows, which is at most `Rows` for each lane. `offsets` is shared memory for that many.
  template <int Rows>
  __device__ listed_rows take(int wanted, std::uint16_t* offsets) {
    listed_rows taken{next_ * warp_size, offsets, 0, false};
    if (wanted == Rows * warp_size && device::ballot(volatile_lane_id() < Rows && word_ != all_lanes) == 0) {
      advance(Rows);
      return {taken.first, offsets, wanted, true};
    }
    __syncwarp();
    bool is_full = false;
#pragma unroll 1
    for (int offset = 0; has_more() && !is_full; offset += warp_size * warp_size) {
      const int inclusive = device::warp_inclusive_scan(__popc(word_), add{});
      const unsigned fitting = device::ballot(taken.count + inclusive <= wanted);
#pragma unroll 1
      for (unsigned left = fitting & device::ballot(word_ != 0); left != 0; left &= left - 1) {
        const int lane = __ffs(static_cast<int>(left)) - 1;
        const unsigned word = device::shuffle(word_, lane);
        if ((word >> volatile_lane_id() & 1) != 0)
          offsets[taken.count + __popc(word & lanemask_lt())] = offset + lane * warp_size + volatile_lane_id();
        taken.count += __popc(word);
      }
      is_full = fitting != all_lanes;
      advance(__popc(fitting));
    }
    for (int i = taken.count + volatile_lane_id(); i < Rows * warp_size; i += warp_size) offsets[i] = 0;
    if (taken.count == 0) taken.first = 0;
    __syncwarp();
    return taken;
  }

 private:
  __device__ void advance(int words) {
    next_ += words;
    words_left_ -= words;
    fetch();
  }

  __device__ void fetch() {
    const std::int64_t rows = volatile_lane_id() < words_left_ ? n_ - (next_ + volatile_lane_id()) * warp_size : 0;
    word_ = rows <= 0           ? 0
            : flags_ != nullptr ? flags_[next_ + volatile_lane_id()]
                                : all_lanes >> (warp_size - min<std::int64_t>(rows, warp_size));
  }

  const unsigned* flags_;
  std::int64_t n_;
  std::int64_t next_;  // word
  int words_left_;
  unsigned word_;
};

// How the input is cut for the partition. A *chunk* is expected to have a tile of flagged rows.
template <class Config>
class input_chunks {
 public:
  __device__ input_chunks(const group_state<Config>& state, std::int64_t n)
      : flags_(state.plan->has_flags ? state.other_flags : nullptr),
        n_(n),
        words_per_warp_(device::uniform(state.plan->chunk_words_per_warp)) {
    count_ = state.plan->has_other_rows ? static_cast<unsigned>(ceil_div(n, words_per_warp_ * Config::threads)) : 0;
    per_stripe_ = max<unsigned>((count_ + state.counting_stripes - 1) / state.counting_stripes, 1);
  }

  [[nodiscard]] __device__ unsigned count() const { return count_; }
  [[nodiscard]] __device__ unsigned per_stripe() const { return per_stripe_; }

  __device__ flagged_rows operator[](unsigned chunk) const {
    return {flags_, n_, (std::int64_t{chunk} * Config::warps + device::uniform(volatile_warp_id())) * words_per_warp_,
            words_per_warp_};
  }

 private:
  const unsigned* flags_;
  std::int64_t n_;
  int words_per_warp_;
  unsigned count_;
  unsigned per_stripe_;
};

}  // namespace weft::detail::device
