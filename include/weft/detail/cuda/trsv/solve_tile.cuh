// A warp's square of a triangular system, in shared memory. Rows and columns count the steps of the substitution, so
// every triangle looks like a lower one. Each lane has a row.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/core/linalg/jobs.hpp>
#include <weft/detail/cuda/collective/warp.cuh>
#include <weft/detail/cuda/matrix/fetch.cuh>
#include <weft/detail/cuda/matrix/line_cursor.cuh>
#include <weft/detail/cuda/matrix/quotient.cuh>

namespace weft::detail::device {

template <class T>
class solve_tile {
  using V = math_t<T>;

 public:
  // Starts to load the elements that lie left of the diagonal and within reach, and returns which those are.
  __device__ band<int> start_loading(const triangular_system<T>& system, std::int64_t top, std::int64_t left) {
    const std::int64_t n = system.x.rows;
    const band<int> wanted = band<std::int64_t>{n, n, -system.reach(), -1}.tile(top, left, warp_size, warp_size);
    const bool by_rows = system.a.matrix.runs_along_rows();
    const shaped_ref<const T> lines = by_rows ? system.a.matrix : system.a.matrix.transposed();
    const unsigned mine = bits_of((by_rows ? wanted.transposed() : wanted).columns_of(lane_id()));
    line_cursor cursor(lines, system.unknown_at(by_rows ? top : left),
                       system.unknown_at((by_rows ? left : top) + lane_id()), system.a.matrix.is_upper() ? -1 : 1);
    V* slot = by_rows ? &elements_[0][lane_id()] : &elements_[lane_id()][0];
    __syncwarp();  // the last tile has been read
#pragma unroll 8
    for (int k = 0; k < warp_size; ++k, slot += by_rows ? warp_size + 1 : 1)
      device::start_fetching(*slot, cursor.next(), (mine >> k & 1) != 0);
    return wanted;
  }

  __device__ static void finish_loading() {
    finish_fetching();
    __syncwarp();
  }

  // Adds this lane's row times the unknowns, of which each lane has one.
  [[nodiscard]] __device__ V add_row(V sum, const band<int>& loaded, V unknown, bool conjugated) const {
    const auto element = [&](int k) { return detail::conjugate(elements_[lane_id()][k], conjugated); };
    if (loaded.fills(warp_size, warp_size)) {
      V sums[2] = {sum, V()};  // two short chains end sooner than a long one
#pragma unroll
      for (int k = 0; k < warp_size; ++k)
        sums[k % 2] = detail::multiply_add(element(k), device::shuffle(unknown, k), sums[k % 2]);
      return sums[0] + sums[1];
    }
    const index_range<int> mine = loaded.columns_of(lane_id());
#pragma unroll 4
    for (int k = 0; k < warp_size; ++k) {
      const V factor = device::shuffle(unknown, k);
      if (mine.holds(k)) sum = detail::multiply_add(element(k), factor, sum);
    }
    return sum;
  }

  // Makes this the square on the diagonal at `top`, ready for `substitute`. Rows past the end are the identity's.
  __device__ index_range<int> load_diagonal(const triangular_system<T>& system, std::int64_t top) {
    const index_range<int> mine = start_loading(system, top, top).columns_of(lane_id());
    const std::int64_t unknown = system.unknown_at(top + lane_id());
    const V divisor =
        top + lane_id() >= system.x.rows || system.has_unit_diagonal() ? V(1) : system.a(unknown, unknown);
    finish_loading();
    const reading<T> read = system.a.read.settled();
    V* row = elements_[lane_id()];
#pragma unroll 4
    for (int k = 0; k < warp_size; ++k)
      row[k] = mine.holds(k) ? read.scale(detail::conjugate(row[k], read.conjugated)) : V();
    divisors_[lane_id()] = divisor;
    if constexpr (std::floating_point<real_t<T>>) row[reciprocal] = device::quick_reciprocal(divisor);
    __syncwarp();
    return mine;
  }

  // Each lane gets its unknown from the rest of its right-hand side.
  [[nodiscard]] __device__ V substitute(V rest, index_range<int> mine, bool divides) const {
    if constexpr (std::floating_point<real_t<T>>) {
      const V quick = substitute_quickly(rest);
      if (device::ballot(!detail::is_finite(quick)) == 0) return quick;
    }
    const V* row = elements_[lane_id()];
#pragma unroll 1
    for (int k = 0; k < warp_size; ++k) {
      if (lane_id() == k && divides) rest = detail::divide(rest, divisors_[k]);
      const V unknown = device::shuffle(rest, k);
      if (mine.holds(k)) rest = static_cast<V>(rest - row[k] * unknown);
    }
    return rest;
  }

 private:
  static constexpr int reciprocal = warp_size;  // in the column that also spreads the rows over the banks

  __device__ static unsigned bits_of(index_range<int> some) {
    return some.size() == 0 ? 0 : all_lanes >> (warp_size - some.size()) << some.begin;
  }

  [[nodiscard]] __device__ V quotient(V rest, int row) const {
    return device::quick_quotient(rest, divisors_[row], elements_[row][reciprocal]);
  }

  // Every unknown waits for the one before it. A shuffle is slower than a few multiply-adds, so every lane solves the
  // same few unknowns between shuffles. This is right unless something is infinite or NaN, and then so is the result.
  [[nodiscard]] __device__ V substitute_quickly(V rest) const {
    constexpr int together = sizeof(V) <= 8 && !complex<V> ? 4 : 2;
#pragma unroll
    for (int first = 0; first < warp_size; first += together) {
      V unknowns[together];
#pragma unroll
      for (int i = 0; i < together; ++i) unknowns[i] = device::shuffle(rest, first + i);
#pragma unroll
      for (int i = 0; i < together; ++i) {
        const int k = first + i;
        const V unknown = quotient(unknowns[i], k);
#pragma unroll
        for (int j = i + 1; j < together; ++j)
          unknowns[j] = detail::multiply_add(-elements_[first + j][k], unknown, unknowns[j]);
        rest = detail::multiply_add(-elements_[lane_id()][k], unknown, rest);  // from the diagonal on, these are zeros
      }
    }
    return quotient(rest, lane_id());
  }

  V elements_[warp_size][warp_size + 1];
  V divisors_[warp_size];
};

}  // namespace weft::detail::device
