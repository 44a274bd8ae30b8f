// A tile whose lines lie side by side in both the input and the output. Neighbouring threads take neighbouring lines,
// so their accesses coalesce at any alignment without passing through shared memory.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/lines/tile_place.cuh>

namespace weft::detail::device {

// It has at most one run for each thread. With `KeepsItems`, shared memory holds the run between a scan's two passes,
// which a line needs if it has several runs.
template <class Config, class In, class Out, bool KeepsItems>
class column_tile {
  using T = typename Config::staged;

 public:
  __device__ column_tile(const line_layout& lines, const line_tiling& tiling, const tile_place& place, const In& in,
                         const Out& out)
      : lines_(lines), tiling_(tiling), place_(place), in_(in), out_(out) {}

  // Calls `visit(item, k)` for the run's items in order.
  template <bool Unrolls, class Visit>
  __device__ void read(const line_run& run, const Visit& visit) const {
    load_each<Unrolls>(run, [&](const T& item, int k) {
      if constexpr (KeepsItems) device::write(kept() + k * Config::threads, 0, item);
      visit(item, k);
    });
  }

  // Writes `change(item)` for each item of the run, in order.
  template <bool Unrolls, class Change>
  __device__ void update(const line_run& run, const Change& change) const {
    Out target = detail::shifted(out_, start_of(run).out);
    std::int64_t index = 0;
    const auto write_next = [&](const T& item, int /*k*/) {
      device::write(target, index, change(item));
      advance(target, index, lines_.along.out_stride);
    };
    if (!tiling_.has_several_runs()) return load_each<Unrolls>(run, write_next);
    constexpr int unroll = Unrolls ? Config::run_unroll : 1;
#pragma unroll unroll
    for (int k = 0; k < run.items; ++k) write_next(kept()[k * Config::threads], k);
  }

  __device__ void store() const {}

 private:
  // A pointer stays opaque, or the compiler would keep the offset of each step of a loop in registers.
  template <class View>
  __device__ static void advance(View& view, std::int64_t& index, std::int64_t stride) {
    if constexpr (std::is_pointer_v<View>) {
      view = device::opaque_address(view + stride);
    } else {
      index += stride;
    }
  }

  template <bool Unrolls, class Visit>
  __device__ void load_each(const line_run& run, const Visit& visit) const {
    constexpr int in_flight =
        max<int>(Config::column_words_in_flight / ceil_div(Config::in_bytes, Config::bank_bytes), 1);
    auto source = detail::shifted(device::innermost_source(in_), start_of(run).in);
    std::int64_t index = 0;
    const auto take = [&](int first, int count) {
      // Items that started undefined would hold their registers from the kernel's start.
      auto loaded = zero_bytes<packet<decltype(device::load<1, false>(source, 0)), in_flight>>();
#pragma unroll
      for (int k = 0; k < in_flight; ++k) {
        if (k < count) loaded.set(k, device::load<1, false>(source, index));
        advance(source, index, lines_.along.in_stride);
      }
#pragma unroll
      for (int k = 0; k < in_flight; ++k) {
        if (k >= count) break;
        visit(device::convert<T>(device::apply_functions(in_, loaded[k])[0]), first + k);
      }
    };
    int first = 0;
    if constexpr (Unrolls) {
#pragma unroll 1
      for (; first + in_flight <= run.items; first += in_flight) take(first, in_flight);
    }
#pragma unroll 1
    for (; first < run.items; first += in_flight) take(first, run.items - first);
  }

  __device__ static T* kept() {
    __shared__ packet<T, Config::tile_items> items;
    return &items[thread_id()];
  }

  [[nodiscard]] __device__ line_start start_of(const line_run& run) const {
    const line_start line = lines_.start_of(place_.first_slab + run.slab, place_.first_col + run.col);
    const std::int64_t row = place_.first_row + run.first_row;
    return {line.in + row * lines_.along.in_stride, line.out + row * lines_.along.out_stride};
  }

  const line_layout& lines_;
  const line_tiling& tiling_;
  const tile_place& place_;
  const In& in_;
  const Out& out_;
};

}  // namespace weft::detail::device
