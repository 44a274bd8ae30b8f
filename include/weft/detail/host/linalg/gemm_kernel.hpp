// The inner loop of the host's matrix product: a few rows of sums in vector registers, fed by packed panels.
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

// What the compiler was told that the CPU has.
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
  // NOLINTNEXTLINE(modernize-use-using): that would drop the attribute
  typedef Number type __attribute__((vector_size(Lanes * sizeof(Number))));
};

template <class Number>
struct vector_of<Number, 1> {
  using type = Number;
};

// A complex product is a real one of twice the width and depth (Van Zee's 1m method). `Bytes` and `Registers` are in
// the type so that files which are compiled for different CPUs do not share code.
template <class Sum, class Math, int Bytes, int Registers>
struct gemm_kernel {
  using number = real_t<Sum>;
  static constexpr int parts = complex<Sum> ? 2 : 1;
  static constexpr int lanes = Math::is_ordinary && ieee_real<number> ? Bytes / sizeof(number) : 1;
  static constexpr int vectors = lanes > 1 ? Registers / 8 : 4;
  static constexpr int rows = lanes > 1 ? 6 : 2;
  static constexpr int width = vectors * lanes;
  static constexpr int cols = width / parts;
  static constexpr int tile = rows * width;

  // A panel repeats the last line if there are too few, so a user's operators see only real elements.
  template <int Lines, class T, class Put>
  static void visit_panel(matrix_ref<const T> lines, bool conjugated, Put put) {
    const auto read = [&](const T& element) { return detail::conjugate(static_cast<Sum>(element), conjugated); };
    if (lines.rows >= Lines && lines.row_stride == 1) {
      for (std::int64_t step = 0; step < lines.cols; ++step) {
        const T* first = &lines(0, step);
        for (int line = 0; line < Lines; ++line) put(line, step, read(first[line]));
      }
      return;
    }
    const T* starts[Lines];
    for (int line = 0; line < Lines; ++line) starts[line] = &lines(min<std::int64_t>(line, lines.rows - 1), 0);
    for (std::int64_t step = 0; step < lines.cols; ++step) {
#pragma GCC unroll 8
      for (int line = 0; line < Lines; ++line) put(line, step, read(starts[line][step * lines.col_stride]));
    }
  }

  template <class T>
  static void pack_rows(matrix_ref<const T> a, bool conjugated, number* __restrict panel) {
    visit_panel<rows>(a, conjugated, [&](int row, std::int64_t step, Sum value) {
      panel[step * parts * rows + row] = detail::real_part(value);
      if constexpr (parts == 2) panel[(step * 2 + 1) * rows + row] = value.im;
    });
  }

  template <class T>
  static void pack_cols(matrix_ref<const T> b, bool conjugated, number* __restrict panel) {
    visit_panel<cols>(b, conjugated, [&](int col, std::int64_t step, Sum value) {
      number* slot = panel + (step * width + col) * parts;
      slot[0] = detail::real_part(value);
      if constexpr (parts == 2) {
        slot[1] = value.im;
        slot[width] = -value.im;
        slot[width + 1] = value.re;
      }
    });
  }

  // Adds the product of two panels to a tile, or starts the tile with it.
  static void multiply(const Math& math, const number* a, const number* b, std::int64_t steps, bool starts,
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
    for (const number* end = a + steps * parts * rows; a != end; a += rows, b += width) {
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
        if (!starts) sum += load(sums + i * lanes);
      } else if (!starts) {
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
