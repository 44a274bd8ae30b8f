// The last step of a GEMM's epilogue: a thread scales its sums, adds the addend, calls the user's function, and stores
// the results in a rectangle of one output matrix.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <weft/detail/core/linalg/product_job.hpp>
#include <weft/detail/cuda/access/accessor.cuh>
#include <weft/detail/cuda/access/packet.cuh>
#include <weft/detail/cuda/arch/architecture.cuh>
#include <weft/detail/cuda/arch/global_memory.cuh>
#include <weft/detail/cuda/matrix/element_access.cuh>

namespace weft::detail::device {

struct cell {
  int row;
  int col;
};

template <int Width, class T>
__host__ __device__ bool has_rows_in_packets(matrix_ref<T> matrix) {
  using vector = packet<std::remove_const_t<T>, Width>;
  return matrix.col_stride == 1 && vector::fits(matrix.data) && matrix.row_stride * sizeof(T) % vector::word_bytes == 0;
}

// A vectorised store that the compiler cannot split.
template <class T, int Width>
__device__ void store_vector(void* address, const packet<T, Width>& items) {
  constexpr std::size_t bytes = packet<T, Width>::word_bytes;
  if constexpr (bytes < 8) {
    items.store(static_cast<T*>(address));
  } else {
    std::uint32_t raw[sizeof(items) / 4];
    std::memcpy(raw, static_cast<const void*>(items.items), sizeof(raw));
#pragma unroll
    for (std::size_t byte = 0; byte < bytes * packet<T, Width>::words; byte += bytes)
      device::store_words<bytes / 4>(static_cast<std::byte*>(address) + byte, raw + byte / 4);
  }
}

// Rounding two floats to a half type at once is several times as fast as rounding one.
template <short_float Half>
__device__ std::uint32_t rounded_pair(float first, float second) {
  std::uint32_t pair = 0;
  if constexpr (half_float<Half>) {  // NOLINT(bugprone-branch-clone): the check does not look inside asm
    asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(first), "f"(second));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(first), "f"(second));
  }
  return pair;
}

template <class Out, class Sum, int Width>
__device__ void store_rounded(Out* address, const packet<Sum, Width>& sums) {
  if constexpr (Width == 1) {
    device::store_element(address, static_cast<Out>(sums[0]));
  } else if constexpr (short_float<Out> && Width == 4 && this_architecture >= 800) {
    const std::uint32_t pairs[] = {device::rounded_pair<Out>(sums[0], sums[1]),
                                   device::rounded_pair<Out>(sums[2], sums[3])};
    device::store_words<2>(address, pairs);
  } else {
    packet<Out, Width> elements;
#pragma unroll
    for (int k = 0; k < Width; ++k) elements.set(k, sums[k]);
    device::store_vector(address, elements);
  }
}

struct output_tile {
  std::int64_t top;
  std::int64_t left;
  int rows;
  int cols;
};

// Brings a tile of a row-major addend into L2, as thread `rank` of `threads`. The epilogue reads a few rows at a time,
// and would wait for memory each time.
template <class Output>
__device__ void prefetch_addend(const Output& output, std::int64_t batch_index, output_tile tile, int rank,
                                int threads) {
  constexpr int per_fetch = max<int>(64 / sizeof(typename Output::element_type), 1);
  if (output.finish.addend.is_zero() || output.finish.addend.matrix.col_stride != 1) return;
  const auto addend = output.batching.matrix_at(output.finish.addend.matrix, batch_index);
  const int across = (tile.cols + per_fetch - 1) / per_fetch;
#pragma unroll 1
  for (int i = rank; i < tile.rows * across; i += threads) {
    const std::int64_t row = tile.top + i / across;
    const std::int64_t col = tile.left + i % across * per_fetch;
    if (row < output.written.rows && col < output.written.cols) device::prefetch_l2(&addend(row, col));
  }
}

// A rectangle of one output matrix of the batch. Its first column must be a multiple of the packets' width.
template <class Output>
struct output_window {
  using Out = typename Output::element_type;
  using Sum = typename Output::sum_type;
  Output output;
  std::int64_t top;
  std::int64_t left;
  band<int> written;
  bool ignores_sums;  // alpha is zero, so the caller must pass zeros as the sums, which saves a test for each sum

  __device__ output_window(const Output& all, std::int64_t batch_index, std::int64_t top, std::int64_t left, int height,
                           int width)
      : output(all.at_batch(batch_index)),
        top(top),
        left(left),
        written(all.written_in(batch_index).tile(top, left, height, width)),
        ignores_sums(decltype(Output::math)::is_ordinary && output.finish.left_scale.skips_operand()) {
    output.finish.left_scale.zero_skips_operand = false;
    output.finish.out.data = &output.finish.out(top, Output::is_gated ? left / 2 : left);
    output.finish.addend.matrix.data = &output.finish.addend.matrix(top, left);
  }

  template <int Width>
  [[nodiscard]] __device__ bool can_store_packets() const {
    return written.fills(written.rows, written.cols) && written.cols % Width == 0 &&
           device::has_rows_in_packets<Width>(output.finish.out) &&
           (output.finish.addend.is_zero() || device::has_rows_in_packets<Width>(output.finish.addend.matrix));
  }

  // Stores a column of packets that are `rows_apart`. Packets of several elements must all lie within the window's
  // rows. The addend is read before the first store, since it may be the output.
  template <int Count, int Width>
    requires(!Output::is_gated)
  __device__ void store(const packet<Sum, Width> (&sums)[Count], cell first, int rows_apart) const {
    const index_range<int> rows = written.transposed().columns_of(first.col);
    if (first.col >= written.cols) return;
    const auto is_written = [&](int p) {
      return Width > 1 ||
             static_cast<unsigned>(first.row + p * rows_apart - rows.begin) < static_cast<unsigned>(rows.size());
    };
    // Returns a function that gives each packet's address in turn.
    const auto addresses = [&](const auto& matrix) {
      return [next = device::opaque_address(matrix.data + first.row * matrix.row_stride +
                                            first.col * (Width > 1 ? 1 : matrix.col_stride)),
              step = rows_apart * matrix.row_stride]() mutable {
        auto* const current = next;
        next = device::opaque_address(next + step);
        return current;
      };
    };
    const auto finish = [&](auto addend_of) {
      packet<Sum, Width> values[Count];
      auto next_target = addresses(output.finish.out);
      const auto put = [&](int p) {
        Out* target = next_target();
        if (is_written(p)) device::store_rounded(target, values[p]);
      };
      const auto compute = [&](bool is_transposed) {
        Output known = output;
        known.is_transposed = is_transposed;
#pragma unroll
        for (int p = 0; p < Count; ++p) {
          if (!Output::accepts_any_cell && !is_written(p)) continue;
#pragma unroll
          for (int k = 0; k < Width; ++k) {
            values[p].set(k, known.result(accessor{}, top + first.row + p * rows_apart, left + first.col + k,
                                          sums[p][k], addend_of(p, k)));
          }
          if constexpr (Output::accepts_any_cell) put(p);
        }
      };
      if constexpr (Output::has_epilogue && Width > 1) {
        // With the flag a constant, the compiler shares what the user's function computes for a row or a column.
        output.is_transposed ? compute(true) : compute(false);
      } else {
        compute(output.is_transposed);
      }
      // A user's function may read memory, and each load would wait for earlier stores. So these stores come last.
#pragma unroll
      for (int p = 0; p < Count && !Output::accepts_any_cell; ++p) put(p);
    };
    if (output.finish.addend.is_zero()) return finish([](int /*p*/, int /*k*/) { return none{}; });

    packet<Out, Width> old[Count];
    auto next_source = addresses(output.finish.addend.matrix);
#pragma unroll
    for (int p = 0; p < Count; ++p) {
      const Out* const source = next_source();
      if (!is_written(p)) continue;
      if constexpr (Width > 1) {
        old[p] = packet<Out, Width>::load(source);
      } else {
        old[p].set(0, *source);
      }
    }
    finish([&](int p, int k) { return old[p][k]; });
  }

  // With a gated epilogue, the packets may lie anywhere, and each gives half as many elements.
  template <int Count, int Width>
    requires Output::is_gated
  __device__ void store(const packet<Sum, Width> (&sums)[Count], cell first, int rows_apart) const {
    static_assert(Width % 2 == 0);
    const int pairs = (written.cols - first.col) / 2;
    const auto exists = [&](int p, int j) { return j < pairs && first.row + p * rows_apart < written.rows; };
    auto values = zero_bytes<packet<packet<Out, Width / 2>, Count>>();
#pragma unroll
    for (int i = 0; i < Count * (Width / 2); ++i) {
      const int p = i / (Width / 2);
      const int j = i % (Width / 2);
      if (exists(p, j))
        values[p].set(
            j, static_cast<Out>(output.gated_result(accessor{}, top + first.row + p * rows_apart,
                                                    (left + first.col) / 2 + j, sums[p][2 * j], sums[p][2 * j + 1])));
    }
    const matrix_ref<Out>& out = output.finish.out;
    const bool is_vectorised = pairs >= Width / 2 && device::has_rows_in_packets<Width / 2>(out);
    Out* target = &out(first.row, first.col / 2);
#pragma unroll
    for (int p = 0; p < Count; ++p, target = device::opaque_address(target + rows_apart * out.row_stride)) {
      if (is_vectorised && exists(p, 0)) values[p].store(target);
#pragma unroll
      for (int j = 0; j < Width / 2 && !is_vectorised; ++j) {
        if (exists(p, j)) target[j * out.col_stride] = values[p][j];
      }
    }
  }

  // Stores all of a window that is one packet wide. `is_vectorised` is `can_store_packets`.
  template <int Count, int Width>
  __device__ void store_all(packet<Sum, Width> (&sums)[Count], bool is_vectorised) const {
#pragma unroll
    for (int i = 0; i < Count * Width; ++i) {
      if (ignores_sums) sums[i / Width].set(i % Width, Sum());
    }
    if (Output::is_gated || (is_vectorised && written.rows == Count)) return store(sums, {0, 0}, 1);
    if constexpr (!Output::is_gated) {
#pragma unroll 1
      for (int k = 0; k < Width; ++k) {
        packet<Sum, 1> column[Count];
#pragma unroll
        for (int i = 0; i < Count * Width; ++i) {
          if (i % Width == k) column[i / Width].set(0, sums[i / Width][i % Width]);
        }
        store(column, {0, k}, 1);
      }
    }
  }
};

}  // namespace weft::detail::device
