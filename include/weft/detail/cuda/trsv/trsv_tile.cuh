// One warp's 32 x 32 tile of a triangular system, in shared memory. Rows and columns are numbered in the order of the
// substitution, so an upper triangle looks like a lower one. Each lane computes on one row.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/core/linalg/jobs.hpp>
#include <weft/detail/cuda/collective/warp.cuh>
#include <weft/detail/cuda/matrix/fetch.cuh>
#include <weft/detail/cuda/matrix/quotient.cuh>
#include <weft/detail/cuda/matrix/row_cursor.cuh>

namespace weft::detail::device {

template <class Config, class T>
class trsv_tile {
  using V = math_t<T>;

 public:
  // Starts asynchronous, coalesced loads of the elements that are left of the diagonal and inside the band. Returns
  // which elements those are.
  __device__ band<int> start_loading(const triangular_system<T>& system, std::int64_t top, std::int64_t left) {
    const std::int64_t n = system.x.rows;
    const band<int> wanted = band<std::int64_t>{n, n, -system.bandwidth(), -1}.tile(top, left, warp_size, warp_size);
    const bool row_major = system.a.matrix.is_row_major();
    const band_ref<const T> contiguous = row_major ? system.a.matrix : system.a.matrix.transposed();
    const unsigned mask = mask_of((row_major ? wanted.transposed() : wanted).columns_of(lane_id()));
    row_cursor cursor(contiguous, system.unknown_at(row_major ? top : left),
                      system.unknown_at((row_major ? left : top) + lane_id()), system.a.matrix.is_upper() ? -1 : 1);
    V* target = row_major ? &elements_[0][lane_id()] : &elements_[lane_id()][0];
    __syncwarp();  // all lanes have read the previous tile
#pragma unroll Config::load_unroll
    for (int k = 0; k < warp_size; ++k, target += row_major ? warp_size + 1 : 1)
      device::start_async_load(*target, cursor.next(), (mask >> k & 1) != 0);
    return wanted;
  }

  __device__ static void finish_loading() {
    wait_for_async_loads();
    __syncwarp();
  }

  // Adds the dot product of this lane's row and the tile's 32 unknowns to `sum`. Lane k supplies unknown k.
  [[nodiscard]] __device__ V add_row(V sum, const band<int>& loaded, V unknown, bool conjugated) const {
    const auto element = [&](int k) { return detail::conjugate(elements_[lane_id()][k], conjugated); };
    if (loaded.fills(warp_size, warp_size)) {
      V sums[2] = {sum, V()};  // two accumulators halve the chain of dependent multiply-adds
#pragma unroll
      for (int k = 0; k < warp_size; ++k)
        sums[k % 2] = detail::multiply_add(element(k), device::shuffle(unknown, k), sums[k % 2]);
      return sums[0] + sums[1];
    }
    const index_range<int> cols = loaded.columns_of(lane_id());
#pragma unroll Config::row_unroll
    for (int k = 0; k < warp_size; ++k) {
      const V x_item = device::shuffle(unknown, k);
      if (cols.holds(k)) sum = detail::multiply_add(element(k), x_item, sum);
    }
    return sum;
  }

  // Loads the diagonal tile that starts at row `top`, ready for `substitute`, and returns this lane's columns left of
  // the diagonal. Rows past the end of the matrix become rows of the identity.
  __device__ index_range<int> load_diagonal(const triangular_system<T>& system, std::int64_t top) {
    const index_range<int> cols = start_loading(system, top, top).columns_of(lane_id());
    const std::int64_t unknown = system.unknown_at(top + lane_id());
    const V divisor =
        top + lane_id() >= system.x.rows || system.has_unit_diagonal() ? V(1) : system.a(unknown, unknown);
    finish_loading();
    const load_transform<T> read = system.a.read.with_scales_loaded();
    V* row = elements_[lane_id()];
#pragma unroll Config::row_unroll
    for (int k = 0; k < warp_size; ++k)
      row[k] = cols.holds(k) ? read.scale(detail::conjugate(row[k], read.conjugated)) : V();
    divisors_[lane_id()] = divisor;
    if constexpr (std::floating_point<real_t<T>>) row[reciprocal_col] = device::quick_reciprocal(divisor);
    __syncwarp();
    return cols;
  }

  // Solves the diagonal tile. Each lane passes its right-hand side minus the terms of earlier tiles, and gets its
  // unknown. If the fast path gives an infinity or a NaN, the tile is solved again with true divisions.
  [[nodiscard]] __device__ V substitute(V residual, index_range<int> cols, bool has_divisors) const {
    if constexpr (std::floating_point<real_t<T>>) {
      const V fast = substitute_with_reciprocals(residual);
      if (device::ballot(!detail::is_finite(fast)) == 0) return fast;
    }
    const V* row = elements_[lane_id()];
#pragma unroll 1
    for (int k = 0; k < warp_size; ++k) {
      if (lane_id() == k && has_divisors) residual = detail::divide(residual, divisors_[k]);
      const V unknown = device::shuffle(residual, k);
      if (cols.holds(k)) residual = static_cast<V>(residual - row[k] * unknown);
    }
    return residual;
  }

 private:
  // The padding column, which avoids bank conflicts, also holds the reciprocal of each row's divisor.
  static constexpr int reciprocal_col = warp_size;

  __device__ static unsigned mask_of(index_range<int> range) {
    return range.size() == 0 ? 0 : all_lanes >> (warp_size - range.size()) << range.begin;
  }

  [[nodiscard]] __device__ V quotient(V residual, int row) const {
    return device::quick_quotient(residual, divisors_[row], elements_[row][reciprocal_col]);
  }

  // Each unknown depends on the one before it. A shuffle has a longer latency than a few multiply-adds, so between
  // shuffles every lane solves the same few unknowns redundantly. The result is correct whenever it is finite.
  [[nodiscard]] __device__ V substitute_with_reciprocals(V residual) const {
    constexpr int count =
        sizeof(V) <= 8 && !complex<V> ? Config::unknowns_per_shuffle : Config::unknowns_per_shuffle_large;
#pragma unroll
    for (int first = 0; first < warp_size; first += count) {
      V unknowns[count];
#pragma unroll
      for (int i = 0; i < count; ++i) unknowns[i] = device::shuffle(residual, first + i);
#pragma unroll
      for (int i = 0; i < count; ++i) {
        const int k = first + i;
        const V unknown = quotient(unknowns[i], k);
#pragma unroll
        for (int j = i + 1; j < count; ++j)
          unknowns[j] = detail::multiply_add(-elements_[first + j][k], unknown, unknowns[j]);
        // A row holds zeros from its diagonal on, so this leaves lanes up to k unchanged.
        residual = detail::multiply_add(-elements_[lane_id()][k], unknown, residual);
      }
    }
    return quotient(residual, lane_id());
  }

  V elements_[warp_size][warp_size + 1];
  V divisors_[warp_size];
};

}  // namespace weft::detail::device
