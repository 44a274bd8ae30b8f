// What scripts/tune times. WEFT_WORKLOAD names one of the workloads below, and only that one is compiled. The program
// prints a checksum of all outputs, and the microseconds of each case. Inputs are small integers, whose sums are exact
// in any order, so every correct table of tuned numbers gives the same checksum.
#include <cuda_bf16.h>
#include <cuda_fp8.h>

#include <algorithm>
#include <complex>
#include <cstdint>
#include <exception>
#include <functional>
#include <iostream>
#include <string_view>
#include <vector>
#include <weft/group.hpp>
#include <weft/image.hpp>
#include <weft/join.hpp>
#include <weft/weft.hpp>

namespace workloads {

namespace blas = weft::blas;
using std::int64_t;

inline constexpr int64_t lengths[] = {100'003, 3'000'017, 1 << 26};
inline constexpr int64_t segment_lengths[] = {13, 256, 100'003};
inline constexpr int64_t orders[] = {250, 1001, 4096};
inline constexpr auto col_major = weft::layout::col_major;

class timer {
 public:
  // Times `call`, which writes `out`. `prepare` runs before each call, untimed.
  template <class Output>
  void measure(const Output& out, const std::function<void()>& call, const std::function<void()>& prepare = [] {}) {
    constexpr int runs = 11;
    std::vector<double> seconds;
    for (int run = 0; run < runs; ++run) {
      prepare();
      // Clearing this buffer empties L2, and keeps the GPU busy while the host queues the call.
      cudaMemsetAsync(flush_.data(), 0, flush_.size(), weft::gpu.stream());
      start_.record(weft::gpu);
      call();
      stop_.record(weft::gpu);
      seconds.push_back(weft::seconds_between(start_, stop_));
    }
    std::ranges::sort(seconds);
    microseconds_.push_back(seconds[runs / 2] * 1e6);
    const auto result = out.to_host();
    const std::string_view bytes(reinterpret_cast<const char*>(result.data()), result.size() * sizeof(result[0]));
    checksum_ = checksum_ * 31 + std::hash<std::string_view>{}(bytes);
  }

  void print() const {
    std::cout << checksum_;
    for (const double time : microseconds_) std::cout << ' ' << time;
    std::cout << '\n';
  }

 private:
  weft::device_vector<char> flush_{4 * weft::query_device().l2_cache, weft::no_init};
  weft::event start_;
  weft::event stop_;
  std::vector<double> microseconds_;
  std::size_t checksum_ = 0;
};

template <class T>
struct convert_to {
  WEFT_HOST_DEVICE T operator()(int64_t value) const { return T(static_cast<float>(value)); }
};

// Random integers from 0 up to `limit`.
template <class T>
weft::device_vector<T> random(const auto& ex, int64_t n, int64_t limit = 2) {
  weft::device_vector<T> values(n);
  const auto integers = weft::views::uniform(n, weft::seed{1, 0}, int64_t{0}, limit);
  if constexpr (std::is_integral_v<T>) {
    weft::copy(ex, integers, values);
  } else if constexpr (std::is_floating_point_v<T> || sizeof(T) <= 2) {
    weft::transform(ex, integers, values, convert_to<T>{});
  } else {
    using Real = typename T::value_type;
    const auto parts = workloads::random<Real>(ex, 2 * n, limit);
    weft::copy(ex, parts, std::span(reinterpret_cast<Real*>(values.data()), 2 * n));
  }
  return values;
}

// Calls `use(in, out)` at each length.
template <class T>
void at_each_length(const auto& ex, int64_t limit, const auto& use) {
  for (const int64_t n : lengths) {
    const auto in = workloads::random<T>(ex, n, limit);
    weft::device_vector<T> out(n);
    use(in, out);
  }
}

// Calls `use(in, offsets, out)` for each length of segment.
void with_each_segmenting(const auto& ex, int64_t limit, const auto& use) {
  for (const int64_t length : segment_lengths) {
    const int64_t segments = (1 << 24) / length;
    const auto in = workloads::random<int>(ex, segments * length, limit);
    weft::device_vector<int64_t> offsets(segments + 1);
    weft::copy(ex, weft::views::even_offsets(segments, length), offsets);
    weft::device_vector<int> out(in.size());
    use(in, offsets, out);
  }
}

template <class T>
struct keep_lower_left {
  T* cells;
  int64_t n;

  WEFT_HOST_DEVICE void operator()(int64_t col, int64_t row) const {
    if (row < n / 2 || col >= n / 2) cells[col * n + row] = T(0);
  }
};

// Calls `use(n, a, b, out)` for squares of each order. `a` has ones only in its lower left quarter, so solves with its
// lower triangle and a unit diagonal are exact too.
template <class T>
void at_each_order(const auto& ex, const auto& use) {
  for (const int64_t n : orders) {
    auto a = workloads::random<T>(ex, n * n);
    const auto b = workloads::random<T>(ex, n * n);
    weft::for_each_2d(ex, n, n, keep_lower_left<T>{a.data(), n});
    weft::device_vector<T> out(n * n);
    use(n, a.data(), b, out);
  }
}

struct is_odd {
  WEFT_HOST_DEVICE bool operator()(int value) const { return value % 2 != 0; }
};

struct by_comparison {
  WEFT_HOST_DEVICE bool operator()(int a, int b) const { return a < b; }
};

struct fill_cell {
  float* cells;
  int64_t n;

  WEFT_HOST_DEVICE void operator()(int64_t row, int64_t col) const {
    cells[row * n + col] = static_cast<float>((row ^ col) & 15);
  }
};

struct cross_sum {
  WEFT_HOST_DEVICE float operator()(weft::window<float> at) const {
    return at(0, 0) + at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1);
  }
};

struct complement {
  WEFT_HOST_DEVICE void operator()(int& item) const { item = ~item; }
};

void transform(const auto& ex, timer& t) {
  at_each_length<int>(ex, 100, [&](auto& in, auto& out) {
    t.measure(out, [&] { weft::transform(ex, in, out, std::negate<>{}); });
    t.measure(out, [&] { weft::reverse(ex, out); });
    t.measure(out, [&] { weft::for_each(ex, out, complement{}); });
  });
}

void reduce(const auto& ex, timer& t) {
  at_each_length<int>(
      ex, 2, [&](auto& in, auto& out) { t.measure(out, [&] { weft::reduce(ex, in, weft::into(out.begin())); }); });
}

void exact_sum(const auto& ex, timer& t) {
  const auto sum = [&](auto& in, auto& out) {
    t.measure(out, [&] { weft::reduce(ex, in, weft::reproducible, weft::into(out.begin())); });
  };
  at_each_length<float>(ex, 1000, sum);
  at_each_length<double>(ex, 1000, sum);
}

void find(const auto& ex, timer& t) {
  at_each_length<int>(
      ex, 2, [&](auto& in, auto& out) { t.measure(out, [&] { weft::find(ex, in, 2, weft::into(out.begin())); }); });
}

void histogram(const auto& ex, timer& t) {
  for (const int bins : {256, 1 << 18}) {
    weft::device_vector<int> counts(bins);
    at_each_length<float>(ex, bins, [&](auto& in, auto& /*out*/) {
      t.measure(counts, [&] { weft::histogram(ex, in, counts, 0, bins); });
    });
  }
}

void scan(const auto& ex, timer& t) {
  at_each_length<int>(ex, 2, [&](auto& in, auto& out) { t.measure(out, [&] { weft::inclusive_scan(ex, in, out); }); });
}

void compact(const auto& ex, timer& t) {
  weft::device_scalar<int64_t> kept;
  at_each_length<int>(ex, 1000, [&](auto& in, auto& out) {
    t.measure(out, [&] { weft::copy_if(ex, in, out, is_odd{}, weft::into(kept)); });
  });
}

void segments(const auto& ex, timer& t) {
  with_each_segmenting(ex, 2, [&](auto& in, auto& offsets, auto& out) {
    const std::span each(out.data(), offsets.size() - 1);
    t.measure(out, [&] { weft::segmented_reduce(ex, in, offsets, each); });
    t.measure(out, [&] { weft::segmented_inclusive_scan(ex, in, offsets, out); });
    t.measure(out, [&] { weft::expand(ex, std::span(in.data(), each.size()), offsets, out); });
    const auto few = std::span(offsets.data(), std::min<std::size_t>(offsets.size(), 1000));
    const auto short_input = std::span(in.data(), int64_t{offsets[few.size() - 1]});
    t.measure(out, [&] { weft::segmented_reduce(ex, short_input, few, each); });
    t.measure(out, [&] { weft::segmented_inclusive_scan(ex, short_input, few, out); });
  });
}

void grid(const auto& ex, timer& t) {
  for (const int64_t n : orders) {
    weft::device_matrix<float> in(n, n);
    weft::device_matrix<float> out(n, n);
    const fill_cell fill{in.data(), n};
    t.measure(in, [&] { weft::for_each_2d(ex, n, n, fill); });
    t.measure(out, [&] { weft::stencil(ex, in, out, 1, cross_sum{}); });
  }
}

void images(const auto& ex, timer& t) {
  namespace image = weft::image;
  for (const int64_t n : orders) {
    const auto in = weft::make_matrix<std::uint8_t>(ex, n, n, workloads::random<std::uint8_t>(ex, n * n));
    weft::device_matrix<std::uint8_t> out(n, n);
    weft::device_matrix<std::uint32_t> sums(n + 1, n + 1);
    t.measure(out, [&] { image::add(ex, in, 1, out); });
    t.measure(out, [&] { image::resize(ex, image::views::crop(in, {0, 0, n / 2 + 1, n / 2 + 1}), out); });
    t.measure(sums, [&] { image::integral(ex, in, sums); });
    for (const int radius : {2, 7}) {
      t.measure(out, [&] { image::gaussian(ex, in, out, radius); });
      t.measure(out, [&] { image::dilate(ex, in, out, radius); });
      t.measure(out, [&] { image::median(ex, in, out, radius); });
    }
  }
}

void axis(const auto& ex, timer& t) {
  for (const int64_t cols : {16, 1001, 8192}) {
    const int64_t rows = (int64_t{1} << 26) / cols;
    weft::device_matrix<std::uint32_t> in(rows, cols);
    weft::device_matrix<std::uint32_t> out(rows, cols);
    weft::sequence(ex, in);
    for (const int along : {0, 1}) {
      t.measure(out, [&] { weft::reduce(ex, in, std::span(out.data(), out.size()), weft::axis{along}); });
      t.measure(out, [&] { weft::inclusive_scan(ex, in, out, weft::axis{along}); });
    }
  }
}

template <class Key>
void sort_keys(const auto& ex, timer& t, int64_t limit, auto... order) {
  at_each_length<Key>(ex, limit, [&](auto& in, auto& out) {
    t.measure(out, [&] { weft::sort(ex, out, order...); }, [&] { weft::copy(ex, in, out); });
  });
}

template <class Key>
void sort_pairs(const auto& ex, timer& t, int64_t limit) {
  at_each_length<Key>(ex, limit, [&](auto& in, auto& keys) {
    weft::device_vector<std::uint32_t> values(in.size());
    const auto prepare = [&] { weft::copy(ex, in, keys), weft::sequence(ex, values); };
    t.measure(values, [&] { weft::sort_by_key(ex, keys, values); }, prepare);
  });
}

void radix_sort(const auto& ex, timer& t) {
  sort_keys<std::uint32_t>(ex, t, int64_t{1} << 32);
  sort_keys<std::uint32_t>(ex, t, 1 << 18);
  sort_pairs<std::uint32_t>(ex, t, int64_t{1} << 32);
}

void lsd_sort(const auto& ex, timer& t) {
  sort_pairs<std::uint8_t>(ex, t, 1 << 8);
  sort_pairs<std::uint16_t>(ex, t, 1 << 16);
  sort_keys<std::uint32_t>(ex, t, int64_t{1} << 32);
}

void counting_sort(const auto& ex, timer& t) { sort_keys<std::uint16_t>(ex, t, 1 << 16); }

void merge_sort(const auto& ex, timer& t) { sort_keys<int>(ex, t, 1 << 30, by_comparison{}); }

void segmented_sort(const auto& ex, timer& t) {
  with_each_segmenting(ex, 1 << 30, [&](auto& in, auto& offsets, auto& out) {
    t.measure(out, [&] { weft::segmented_sort(ex, out, offsets); }, [&] { weft::copy(ex, in, out); });
    const auto few = std::span(offsets.data(), std::min<std::size_t>(offsets.size(), 30));
    const auto short_input = std::span(out.data(), int64_t{offsets[few.size() - 1]});
    t.measure(out, [&] { weft::segmented_sort(ex, short_input, few); }, [&] { weft::copy(ex, in, out); });
  });
}

void sets(const auto& ex, timer& t) {
  weft::device_scalar<int64_t> kept;
  for (const int64_t n : lengths) {
    weft::device_vector<int> left(n);
    weft::device_vector<int> right(n);
    weft::device_vector<int> out(2 * n);
    weft::sequence(ex, left, 0, 2);
    weft::sequence(ex, right, 0, 3);
    t.measure(out, [&] { weft::set_union(ex, left, right, out, weft::into(kept)); });
  }
}

void top_k(const auto& ex, timer& t) {
  for (const int k : {10, 1001}) {
    weft::device_vector<float> best(k);
    at_each_length<float>(ex, 1 << 24,
                          [&](auto& in, auto& /*out*/) { t.measure(best, [&] { weft::top_k(ex, in, best); }); });
  }
}

void grouping(const auto& ex, timer& t) {
  weft::device_scalar<int64_t> groups;
  for (const int64_t keys : {100, 100'003, 1 << 25}) {
    at_each_length<int64_t>(ex, keys, [&](auto& in, auto& out) {
      t.measure(out, [&] { weft::group_by(ex, in, in, weft::views::discard(), out, weft::into(groups)); });
    });
  }
}

// Each left key has at most one match.
void join(const auto& ex, timer& t) {
  weft::device_scalar<int64_t> pairs;
  for (const int64_t keys : {100'003, 1 << 25}) {
    at_each_length<int64_t>(ex, keys, [&](auto& in, auto& out) {
      t.measure(out,
                [&] { weft::join(ex, in, weft::views::iota(keys), weft::views::discard(), out, weft::into(pairs)); });
    });
  }
}

void gemv(const auto& ex, timer& t) {
  at_each_order<float>(ex, [&](int64_t n, float* a, auto& x, auto& y) {
    for (const blas::op op : {blas::op::none, blas::op::trans})
      t.measure(y, [&] { blas::gemv(ex, col_major, op, n, n, 1, a, n, x.data(), 1, 0, y.data(), 1); });
  });
}

void band_mv(const auto& ex, timer& t) {
  at_each_order<float>(ex, [&](int64_t n, float* a, auto& x, auto& y) {
    constexpr int diagonals = 9;
    const int64_t rows = n * n / diagonals;
    t.measure(y, [&] { blas::symv(ex, col_major, blas::uplo::lower, n, 1, a, n, x.data(), 1, 0, y.data(), 1); });
    t.measure(y, [&] {
      blas::gbmv(ex, col_major, blas::op::none, rows, rows, diagonals / 2, diagonals / 2, 1, a, diagonals, x.data(), 1,
                 0, y.data(), 1);
    });
  });
}

void trsv(const auto& ex, timer& t) {
  at_each_order<float>(ex, [&](int64_t n, float* a, auto& b, auto& x) {
    t.measure(
        x,
        [&] { blas::trsv(ex, col_major, blas::uplo::lower, blas::op::none, blas::diag::unit, n, a, n, x.data(), 1); },
        [&] { weft::copy(ex, b, x); });
  });
}

void trsm(const auto& ex, timer& t) {
  at_each_order<float>(ex, [&](int64_t n, float* a, auto& b, auto& x) {
    const auto solve = [&] {
      blas::trsm(ex, col_major, blas::side::left, blas::uplo::lower, blas::op::none, blas::diag::unit, n, n, 1, a, n,
                 x.data(), n);
    };
    t.measure(x, solve, [&] { weft::copy(ex, b, x); });
  });
}

// The matrix is a permutation, so its factors are exact.
void getrf(const auto& ex, timer& t) {
  for (const int64_t n : orders) {
    std::vector<double> elements(n * n);
    for (int64_t col = 0; col < n; ++col) elements[col * n + (col * 1'000'003 + 1) % n] = 1;
    const auto original = weft::make_vector(ex, elements);
    auto a = weft::make_vector<double>(ex, n * n);
    auto pivots = weft::make_vector<int>(ex, n);
    auto info = weft::make_scalar<int>(ex);
    t.measure(
        pivots, [&] { weft::lapack::getrf(ex, col_major, n, n, a.data(), n, pivots.data(), weft::into(info)); },
        [&] { weft::copy(ex, original, a); });
  }
}

struct band_column {
  int64_t row_length;
  int64_t cols;
  __device__ int operator()(int64_t entry) const {
    return static_cast<int>((entry / row_length + entry % row_length * 37) % cols);
  }
};

void sparse(const auto& ex, timer& t) {
  constexpr int64_t entries = 1 << 25;
  constexpr int64_t unknowns = 1 << 20;
  constexpr int64_t width = 32;
  const auto values = workloads::random<float>(ex, entries);
  const auto x = workloads::random<float>(ex, unknowns);
  const auto b = weft::make_matrix<float>(ex, unknowns, width, workloads::random<float>(ex, unknowns * width));
  auto columns = weft::make_vector<int>(ex, entries);
  for (const int64_t length : segment_lengths) {
    const int64_t rows = entries / length;
    weft::transform(ex, weft::views::iota(entries), columns, band_column{length, unknowns});
    const weft::csr_view a(rows, unknowns, weft::views::even_offsets(rows, length), columns, values);
    auto y = weft::make_vector<float>(ex, rows);
    auto c = weft::make_matrix<float>(ex, rows, width);
    t.measure(y, [&] { weft::linalg::matrix_vector_product(ex, a, x, y); });
    t.measure(c, [&] { weft::linalg::matrix_product(ex, a, b, c); });
  }
}

void matrix_update(const auto& ex, timer& t) {
  at_each_order<float>(ex, [&](int64_t n, float* a, auto& b, auto& c) {
    t.measure(c, [&] { blas::ger(ex, col_major, n, n, 1, b.data(), 1, b.data(), 1, c.data(), n); });
    t.measure(c, [&] {
      blas::geam(ex, col_major, blas::op::none, blas::op::trans, n, n, 1, a, n, 1, b.data(), n, c.data(), n);
    });
  });
}

// Squares, a thin product, one with a long k, and a tiny one.
template <class T, class Out = T>
void multiply(const auto& ex, timer& t, auto... options) {
  struct shape {
    int64_t m, n, k;
  };
  for (const auto [m, n, k] :
       {shape{1001, 1001, 1001}, {4096, 4096, 4096}, {64, 4096, 4096}, {128, 128, 65536}, {16, 16, 8}}) {
    const auto a = workloads::random<T>(ex, m * k);
    const auto b = workloads::random<T>(ex, k * n);
    weft::device_vector<Out> c(m * n);
    t.measure(c, [&, m = m, n = n, k = k] {
      blas::gemm(ex, col_major, blas::op::none, blas::op::none, m, n, k, 1, a.data(), m, b.data(), k, 0, c.data(), m,
                 options...);
    });
  }
}

void gemm_float(const auto& ex, timer& t) { multiply<float>(ex, t); }
void gemm_double(const auto& ex, timer& t) { multiply<double>(ex, t); }
void gemm_complex_float(const auto& ex, timer& t) { multiply<std::complex<float>>(ex, t); }
void gemm_complex_double(const auto& ex, timer& t) { multiply<std::complex<double>>(ex, t); }
void gemm_half(const auto& ex, timer& t) { multiply<__nv_bfloat16>(ex, t); }
void gemm_split(const auto& ex, timer& t) { multiply<float>(ex, t, weft::precision::split); }
void gemm_tf32(const auto& ex, timer& t) { multiply<float>(ex, t, weft::precision::tf32); }
void gemm_modular(const auto& ex, timer& t) { multiply<std::complex<float>>(ex, t, weft::precision::split); }
void gemm_fp8(const auto& ex, timer& t) { multiply<__nv_fp8_e4m3, __nv_bfloat16>(ex, t); }
void gemm_int8(const auto& ex, timer& t) { multiply<std::int8_t, std::int32_t>(ex, t); }
void gemm_int32(const auto& ex, timer& t) { multiply<std::int32_t>(ex, t); }
void gemm_int64(const auto& ex, timer& t) { multiply<int64_t>(ex, t); }

// The linter instantiates this, which shows that every workload compiles.
void all(const auto& ex, timer& t) {
  using workload = void (*)(decltype(ex), timer&);
  for (const workload run : std::initializer_list<workload>{transform,
                                                            reduce,
                                                            exact_sum,
                                                            find,
                                                            histogram,
                                                            scan,
                                                            compact,
                                                            segments,
                                                            grid,
                                                            images,
                                                            axis,
                                                            radix_sort,
                                                            lsd_sort,
                                                            counting_sort,
                                                            merge_sort,
                                                            segmented_sort,
                                                            sets,
                                                            top_k,
                                                            gemv,
                                                            band_mv,
                                                            trsv,
                                                            trsm,
                                                            getrf,
                                                            sparse,
                                                            matrix_update,
                                                            gemm_float,
                                                            gemm_double,
                                                            gemm_complex_float,
                                                            gemm_complex_double,
                                                            gemm_half,
                                                            gemm_split,
                                                            gemm_tf32,
                                                            gemm_modular,
                                                            gemm_fp8,
                                                            gemm_int8,
                                                            gemm_int32,
                                                            gemm_int64})
    run(ex, t);
}

}  // namespace workloads

#ifndef WEFT_WORKLOAD
#define WEFT_WORKLOAD all
#endif

int main() try {
  workloads::timer timer;
  workloads::WEFT_WORKLOAD(weft::gpu, timer);
  timer.print();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
