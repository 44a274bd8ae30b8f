// The product of floats on the tensor cores, with float's accuracy, after Ootomo and Yokota.
//
// Each line is scaled by a power of two until its largest element is in [2^14, 2^15). An element is then the sum of a
// high and a low half, to 23 bits, and three products of halves make one of floats.
//
// An element below 2^-2 may be *lost*: its error is up to 2^-25, so each of its products is off by up to 2^-10. One
// below 2^6 is *faint*. The steps in which neither factor is faint add 2^12 or more to the sum of magnitudes, so four
// of them for each lost element keep that error under 2^-24 of the sum. If two lines may lack those, `ieee` runs
// instead.
#pragma once

#include <cstdint>
#include <weft/detail/cuda/gemm/choose.cuh>
#include <weft/detail/cuda/map/map.cuh>

namespace weft::detail::device {

struct line_survey {
  unsigned largest;  // the bits of a magnitude, which are in the same order as magnitudes
  unsigned lost;
  unsigned faint;

  [[nodiscard]] __device__ int shift() const { return 14 - (static_cast<int>(largest >> 23) - 127); }

  // 2^-shift in two halves. Multiplied with another line's, each still fits a float.
  [[nodiscard]] __device__ float2 undoing_factors() const {
    const int half = shift() >> 1;
    return {__int_as_float((127 - half) << 23), __int_as_float((127 + half - shift()) << 23)};
  }
};

// The lines of all members of one operand.
struct line_surveys {
  line_survey* data;
  std::int64_t lines;
  std::int64_t members;

  __device__ line_survey& operator()(std::int64_t member, std::int64_t line) const {
    return data[(members > 1 ? member * lines : 0) + line];
  }
};

// A warp has part of several lines of a tile. Lane k speaks for the k-th, so that their atomics go together.
using float_square = square_tile<float>;

__device__ inline line_survey* survey_for_lane(const line_surveys& surveys, std::int64_t member, std::int64_t top) {
  const std::int64_t line = top + float_square::row_of(lane_id());
  return lane_id() < float_square::items_per_thread && line < surveys.lines ? &surveys(member, line) : nullptr;
}

// Most calls change nothing, and a load is much cheaper than an atomic that many blocks share.
__device__ inline void raise_to(unsigned& greatest, unsigned value) {
  if (value > load_relaxed(&greatest)) atomicMax(&greatest, value);
}

struct find_largest {
  line_surveys surveys;

  __device__ void operator()(std::int64_t member, std::int64_t top, std::int64_t /*left*/,
                             const float_square& tile) const {
    unsigned mine = 0;
#pragma unroll
    for (int k = 0; k < float_square::items_per_thread; ++k) {
      const unsigned largest = warp_max(__float_as_uint(tile.items[k]) & 0x7fffffff);
      if (lane_id() == k) mine = largest;
    }
    if (line_survey* survey = survey_for_lane(surveys, member, top)) raise_to(survey->largest, mine);
  }
};

__device__ inline std::uint16_t to_half(float value) {
  std::uint16_t half = 0;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
  return half;
}

__device__ inline float from_half(std::uint16_t half) {
  float value = 0;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(half));
  return value;
}

// Writes the two parts along the depth: in planes of their own, or as `split_pair`s.
struct write_parts {
  line_surveys surveys;
  std::uint16_t* halves;
  std::int64_t depth;
  std::int64_t pitch;  // of one part
  bool in_planes;

  [[nodiscard]] __host__ __device__ std::int64_t member_size() const { return 2 * surveys.lines * pitch; }

  __device__ void operator()(std::int64_t member, std::int64_t top, std::int64_t left, const float_square& tile) const {
    line_survey* survey = survey_for_lane(surveys, member, top);
    const line_survey before{survey != nullptr ? survey->largest : 0, 0, 0};
    line_survey found = before;
    const std::int64_t step = left + float_square::col();  // within the pitch, which is made of whole tiles
    const std::int64_t line_stride = in_planes ? pitch : 2 * pitch;
    std::uint16_t* slot = halves + member * member_size() + (top + float_square::row_of(0)) * line_stride +
                          (in_planes ? step : 2 * step - (step & 1));
#pragma unroll
    for (int k = 0; k < float_square::items_per_thread; ++k, slot += float_square::rows_at_once * line_stride) {
      if (top + float_square::row_of(k) >= surveys.lines) break;
      const float scaled = scalbnf(tile.items[k], shuffle(before.shift(), k));
      const std::uint16_t high = to_half(scaled);
      const float rest = scaled - from_half(high);
      const std::uint16_t low = to_half(rest);
      slot[0] = high;
      slot[in_planes ? surveys.lines * pitch : 2] = low;

      const unsigned lost =
          ballot(tile.items[k] != 0 && (scaled == 0 || fabsf(rest - from_half(low)) * 0x1p23F > fabsf(scaled)));
      const unsigned faint = ballot(step < depth && fabsf(scaled) < 0x1p6F);
      if (lane_id() == k) found = {before.largest, lost, faint};
    }
    if (found.lost != 0) atomicAdd(&survey->lost, __popc(found.lost));
    if (found.faint != 0 && found.largest > 0)
      atomicAdd(&survey->faint, __popc(found.faint));  // a line of zeros has no error
  }
};

// The lines of b follow those of a.
struct note_damage {
  const line_survey* lines;
  std::int64_t lines_of_a;
  split_damage* damage;

  __device__ void operator()(std::int64_t i) const {
    raise_to(damage->lost[i < lines_of_a ? 0 : 1], lines[i].lost);
    raise_to(damage->faint[i < lines_of_a ? 0 : 1], lines[i].faint);
    raise_to(damage->not_finite, lines[i].largest >= 0x7f800000 ? 1 : 0);
  }
};

// Undoes the scaling of both lines.
template <class Output>
struct unscaled_output : Output {
  static constexpr bool takes_any_cell = false;
  line_surveys of_a;
  line_surveys of_b;

  [[nodiscard]] __device__ unscaled_output of_member(std::int64_t index) const {
    return {Output::of_member(index), {&of_a(index, 0), 0, 1}, {&of_b(index, 0), 0, 1}};
  }

  __device__ float result(accessor caller, std::int64_t row, std::int64_t col, float sum, auto old) const {
    const float2 a = of_a.data[row].undoing_factors();
    const float2 b = of_b.data[col].undoing_factors();
    return Output::result(caller, row, col, sum * (a.x * b.x) * (a.y * b.y), old);
  }
};

// Splitting takes a few kernels and three passes over the operands. In a short sum, the rounding of the operands would
// also outweigh that of the additions.
template <class Job>
bool splitting_pays(const Job& job) {
  constexpr std::int64_t least_depth = 128;
  constexpr double saved_per_product = 29e-6;  // in nanoseconds, on an H100 80GB HBM3
  constexpr double spent_per_element = 4.6e-3;
  constexpr double spent_at_least = 25000;
  const auto rows = static_cast<double>(job.rows());
  const auto cols = static_cast<double>(job.cols());
  const double saved = (saved_per_product * rows * cols - spent_per_element * (rows + cols)) *
                       static_cast<double>(job.members * job.depth());
  return job.depth() >= least_depth && saved > spent_at_least && device::fits_copy_engine(job);
}

template <cuda_policy Policy, class Output>
void multiply_split(const Policy& policy, const product_job<float, Output>& job) {
  constexpr std::int64_t damage_words = 4;
  const std::int64_t lines_of_a = device::distinct_members(job.a, job.members) * job.rows();
  const std::int64_t lines = lines_of_a + device::distinct_members(job.b, job.members) * job.cols();
  const std::int64_t pitch = round_up(job.depth(), float_square::side);
  const auto halves = detail::scratch<std::uint16_t>(policy, 2 * lines * pitch);
  const auto words =
      detail::zeroed_scratch(policy, damage_words + ceil_div(lines * std::int64_t{sizeof(line_survey)}, 8));
  auto* damage = reinterpret_cast<split_damage*>(words.data());
  auto* surveys = reinterpret_cast<line_survey*>(words.data() + damage_words);
  const line_surveys of_a{surveys, job.rows(), lines_of_a / job.rows()};
  const line_surveys of_b{surveys + lines_of_a, job.cols(), (lines - lines_of_a) / job.cols()};
  const unscaled_output<Output> output{job.output, of_a, of_b};

  bool in_groups = false;
  if constexpr (may_have_groups<Policy>)
    in_groups =
        device::can_run_groups<Policy>(tiles_in<group_tile, split_group_table>{},
                                       product_job<float, unscaled_output<Output>>{job.a, job.b, output, job.members});
  const write_parts parts_of_a{of_a, halves.data(), job.depth(), pitch, in_groups};
  const write_parts parts_of_b{of_b, halves.data() + 2 * lines_of_a * pitch, job.depth(), pitch, in_groups};
  const auto visit = [&]<class Sink>(const Sink& for_a, const Sink& for_b) {
    device::visit_operands(policy, operand_visits<float, Sink>{
                                       {{job.a, of_a.members, true, for_a}, {job.b, of_b.members, true, for_b}}, {}});
  };
  visit(find_largest{of_a}, find_largest{of_b});
  visit(parts_of_a, parts_of_b);
  detail::for_each_index(policy, {lines}, note_damage{surveys, lines_of_a, damage});

  // `T` is a half, or the parts of two.
  const auto job_on = [&]<class T>(const T* /*type*/, std::int64_t steps) {
    const auto factor_of = [&](const write_parts& parts) {
      const std::int64_t stride = parts.surveys.members > 1 ? parts.member_size() * 2 / std::int64_t{sizeof(T)} : 0;
      return factor<T>{
          {reinterpret_cast<const T*>(parts.halves), parts.surveys.lines, steps, steps, 1}, false, {stride}};
    };
    return product_job<T, unscaled_output<Output>>{factor_of(parts_of_a), factor_of(parts_of_b), output, job.members};
  };
  const gate if_harmless{damage, job.depth(), true};
  if (!in_groups) {
    device::run_best_ring(ring_tiles<split_pair>{}, policy, job_on(static_cast<split_pair*>(nullptr), pitch / 2),
                          if_harmless);
  } else if constexpr (may_have_groups<Policy>) {
    device::run_best_groups(tiles_in<group_tile, split_group_table>{}, policy,
                            job_on(static_cast<half_bits*>(nullptr), pitch), if_harmless);
  }
  device::run_best_ring(ring_tiles<float>{}, policy, job, {damage, job.depth(), false});
}

}  // namespace weft::detail::device
