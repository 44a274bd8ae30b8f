// The microkernel of the host's GEMM: a tile of accumulators in SIMD registers, fed by packed panels of a and b.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <weft/detail/core/linalg/product_job.hpp>
#include <weft/detail/host/access.hpp>

#ifdef __NVCC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1675  // the unrolling pragmas are for the host compiler
#endif

namespace weft::detail::host {

struct vector_unit {
  int bytes;
  int registers;
};

// The SIMD registers of the CPU that this file is compiled for.
#if defined(__AVX512F__)
constexpr vector_unit compiled_vectors{64, 32};
#elif defined(__AVX__)
constexpr vector_unit compiled_vectors{32, 16};
#elif defined(__aarch64__)
constexpr vector_unit compiled_vectors{16, 32};
#else
constexpr vector_unit compiled_vectors{16, 16};
#endif

template <class Number, int Lanes>
struct vector_of {
  // NOLINTNEXTLINE(modernize-use-using): an alias would drop the attribute
  typedef Number type __attribute__((vector_size(Lanes * sizeof(Number))));
};

template <class Number>
struct vector_of<Number, 1> {
  using type = Number;
};

// A complex product is a real one of twice the n and twice the k (Van Zee's 1m method). `Bytes` and `Registers` are
// part of the type, so that files which are compiled for different CPUs do not share code.
template <class Sum, class Math, int Bytes, int Registers>
struct gemm_microkernel {
  using number = real_t<Sum>;
  static constexpr int parts = complex<Sum> ? 2 : 1;
  static constexpr bool has_vectors = ieee_real<number> || std::same_as<number, std::int32_t>;
  static constexpr int lanes = Math::is_ordinary && has_vectors ? Bytes / sizeof(number) : 1;
  static constexpr int vectors = lanes > 1 ? Registers / 8 : 4;
  static constexpr int rows = lanes > 1 ? 6 : 2;
  static constexpr int width = vectors * lanes;
  static constexpr int cols = width / parts;
  static constexpr int tile = rows * width;

  // Calls `put(row, k, value)` for each element of a panel. If the operand has too few rows, the last is repeated, so
  // that a user's operators see only real elements.
  template <int Rows, class T, class Put>
  static void visit_panel(matrix_ref<const T> operand, bool conjugated, Put put) {
    const auto read = [&](const T& element) { return detail::conjugate(static_cast<Sum>(element), conjugated); };
    if (operand.rows >= Rows && operand.row_stride == 1) {
      for (std::int64_t k = 0; k < operand.cols; ++k) {
        const T* first = &operand(0, k);
        for (int row = 0; row < Rows; ++row) put(row, k, read(first[row]));
      }
      return;
    }
    const T* starts[Rows];
    for (int row = 0; row < Rows; ++row) starts[row] = &operand(min<std::int64_t>(row, operand.rows - 1), 0);
    for (std::int64_t k = 0; k < operand.cols; ++k) {
#pragma GCC unroll 8
      for (int row = 0; row < Rows; ++row) put(row, k, read(starts[row][k * operand.col_stride]));
    }
  }

  template <class T>
  static void pack_rows(matrix_ref<const T> a, bool conjugated, number* __restrict panel) {
    visit_panel<rows>(a, conjugated, [&](int row, std::int64_t k, Sum value) {
      panel[k * parts * rows + row] = detail::real_part(value);
      if constexpr (parts == 2) panel[(k * 2 + 1) * rows + row] = value.im;
    });
  }

  template <class T>
  static void pack_cols(matrix_ref<const T> b, bool conjugated, number* __restrict panel) {
    visit_panel<cols>(b, conjugated, [&](int col, std::int64_t k, Sum value) {
      number* slot = panel + (k * width + col) * parts;
      slot[0] = detail::real_part(value);
      if constexpr (parts == 2) {
        slot[1] = value.im;
        slot[width] = -value.im;
        slot[width + 1] = value.re;
      }
    });
  }

  // Adds the product of two panels to a tile of sums. If `overwrites`, it replaces those sums instead.
  static void multiply(const Math& math, const number* a, const number* b, std::int64_t k, bool overwrites,
                       number* sums) {
    using vector = typename vector_of<number, lanes>::type;
    const auto load = [](const number* first) {
      vector loaded;
      std::memcpy(&loaded, first, sizeof(vector));
      return loaded;
    };
    vector block[rows * vectors] = {};
    if constexpr (!Math::is_ordinary) {
      for (vector& sum : block) sum = math.zero();
    }
    for (const number* end = a + k * parts * rows; a != end; a += rows, b += width) {
#pragma GCC unroll 32
      for (int i = 0; i < rows * vectors; ++i) {
        if constexpr (lanes > 1) {
          block[i] += a[i / vectors] * load(b + i % vectors * lanes);
        } else {
          block[i] = math.add_product(accessor{}, block[i], a[i / vectors], b[i % vectors]);
        }
      }
    }
#pragma GCC unroll 32
    for (int i = 0; i < rows * vectors; ++i) {
      vector sum = block[i];
      if constexpr (lanes > 1) {
        if (!overwrites) sum += load(sums + i * lanes);
      } else if (!overwrites) {
        sum = math.add(accessor{}, sums[i], sum);
      }
      std::memcpy(sums + i * lanes, &sum, sizeof(vector));
    }
  }
};

}  // namespace weft::detail::host

#ifdef __NVCC__
#pragma nv_diagnostic pop
#endif
