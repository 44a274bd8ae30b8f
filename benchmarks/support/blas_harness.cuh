// What the cases beside cuBLAS share. Matrices are column-major, so "T" is also the row-major case.
#pragma once

#include <array>
#include <complex>
#include <concepts>
#include <limits>
#include <tuple>
#include <weft/blas.hpp>
#include <weft/views.hpp>

#include "support/harness.cuh"

namespace weft_bench {

inline constexpr auto col_major = weft::layout::col_major;

inline const array<char>& cublas_workspace() {
  static const array<char> workspace(std::int64_t{64} << 20);
  return workspace;
}

// Choosing a stream makes cuBLAS forget its workspace.
inline void set_stream_and_workspace(cublasHandle_t handle, cudaStream_t stream) {
  require(cublasSetStream(handle, stream));
  require(cublasSetWorkspace(handle, cublas_workspace().begin(), cublas_workspace().size()));
}

// cuBLAS has a workspace and may use atomics. Its scalars are on the device, but within `in_both_pointer_modes`.
inline cublasHandle_t cublas() {
  static cublasHandle_t handle = [] {
    cublasHandle_t made = nullptr;
    require(cublasCreate(&made));
    require(cublasSetPointerMode(made, CUBLAS_POINTER_MODE_DEVICE));
    require(cublasSetAtomicsMode(made, CUBLAS_ATOMICS_ALLOWED));
    set_stream_and_workspace(made, nullptr);
    return made;
  }();
  return handle;
}

template <class T>
struct real_part : std::type_identity<T> {};

template <class R>
struct real_part<std::complex<R>> : std::type_identity<R> {};

template <class T>
using real_of = typename real_part<T>::type;

template <class T>
inline constexpr int parts_of = std::is_same_v<T, real_of<T>> ? 1 : 2;

template <class T>
inline constexpr int precision_index = (parts_of<T> - 1) * 2 + (std::is_same_v<real_of<T>, double> ? 1 : 0);

template <class T>
std::string precision_name() {
  return (parts_of<T> == 2 ? "complex " : "") + type_name<real_of<T>>();
}

// Adds a call to the sweep, in all four types. `draw(T(), random)` returns a case, whose shape then gets the type's
// name.
template <class Draw>
void sweep_every_precision(const std::string& family, const std::string& call, int cases, Draw draw) {
  add_to_sweep({family, call, cases, "cuBLAS"}, [=](draws& random) {
    return random.with_one_of<float, double, std::complex<float>, std::complex<double>>([&]<class T>(T zero) {
      drawn_case drawn = draw(zero, random);
      drawn.shape.append(" ").append(precision_name<T>());
      return drawn;
    });
  });
}

// Each side is log-uniform from 1. In one shape of five, one may be far longer. In every other, all but the shortest
// are multiples of 8. Shapes are drawn until one `fits`.
template <std::size_t Count, std::predicate<const std::array<int, Count>&> Fits>
std::array<int, Count> draw_sides(draws& random, Fits fits) {
  const int long_side = random.chance(0.2) ? random.below(Count) : -1;
  const bool are_round = random.chance(0.5);
  while (true) {
    std::array<int, Count> sides{};
    for (int i = 0; int& side : sides) {
      side = random.log_uniform(1, i++ == long_side ? 1 << 22 : 1 << 13);
      if (are_round && side > 4) side = (side + 7) / 8 * 8;
    }
    if (fits(sides)) return sides;
  }
}

inline constexpr double max_swept_elements = 0x1p26;  // of an operand
inline constexpr double max_swept_products = 0x1p36;

inline std::array<int, 2> draw_matrix(draws& random) {
  return draw_sides<2>(random, [](auto sides) { return 1.0 * sides[0] * sides[1] <= max_swept_elements; });
}

// Real or complex numbers, whose parts are random and in [low, 1).
template <class T>
struct numbers {
  numbers(std::int64_t n, std::uint64_t seed, double low = -1, int shift = 0)
      : parts(array<real_of<T>>::random(n * parts_of<T>, seed, shift * parts_of<T>, low)) {}

  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(parts.begin()); }
  array<real_of<T>> parts;
};

// A square matrix whose triangles are well conditioned.
template <class T>
numbers<T> with_heavy_diagonal(int n) {
  const numbers<T> a(std::int64_t{n} * n, 1);
  weft::fill(weft::gpu, weft::views::stride(a.parts, (n + 1) * parts_of<T>), 3 * std::sqrt(n));
  return a;
}

// Where cuBLAS finds the scalars of a call.
template <class T>
struct scalars {
  static constexpr real_of<T> alpha_value = 0.75;
  static constexpr real_of<T> beta_value = -1;

  static scalars on_host() {
    static const std::array values{T(alpha_value), T(beta_value), T(), T(1)};
    return {values.data()};
  }

  static scalars on_device() {
    static const weft::device_vector<T> values(on_host().alpha, on_host().alpha + 4);
    return {values.data()};
  }

  const T* alpha;
  const T* beta = alpha + 1;
  const T* zero = alpha + 2;
  const T* one = alpha + 3;
};

template <class T, std::invocable<scalars<T>> Call>
std::vector<action> in_both_pointer_modes(Call call) {
  return {[=] { call(scalars<T>::on_device()); },
          [=] {
            require(cublasSetPointerMode(cublas(), CUBLAS_POINTER_MODE_HOST));
            call(scalars<T>::on_host());
            require(cublasSetPointerMode(cublas(), CUBLAS_POINTER_MODE_DEVICE));
          }};
}

template <class Parameter, class Argument>
Parameter as_cublas_has_it(Argument argument) {
  if constexpr (std::is_pointer_v<Parameter>) {
    return reinterpret_cast<Parameter>(argument);
  } else {
    return argument;
  }
}

// Calls the one of `routines` that is for `T`. They come in the order S, D, C, Z.
template <class T, class... Routines, class... Arguments>
void call_cublas(const std::tuple<Routines...>& routines, Arguments... arguments) {
  [&]<class... Parameters>(cublasStatus_t (*routine)(cublasHandle_t, Parameters...)) {
    require(routine(cublas(), as_cublas_has_it<Parameters>(arguments)...));
  }(std::get<precision_index<T>>(routines));
}

inline weft::blas::op weft_op(char letter) { return letter == 'N' ? weft::blas::op::none : weft::blas::op::trans; }
inline cublasOperation_t cublas_op(char letter) { return letter == 'N' ? CUBLAS_OP_N : CUBLAS_OP_T; }

inline weft::blas::uplo weft_uplo(char letter) {
  return letter == 'L' ? weft::blas::uplo::lower : weft::blas::uplo::upper;
}
inline cublasFillMode_t cublas_uplo(char letter) {
  return letter == 'L' ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}

inline std::string shape_name(std::int64_t m, std::int64_t n) { return std::to_string(m) + " × " + std::to_string(n); }

template <class T>
void add_blas_case(const std::string& name, const std::function<comparison()>& prepare) {
  add_case({name + " " + precision_name<T>(), "cuBLAS"}, prepare);
}

// Both calls take their output, and the peer its scalars too. `k` is the length of each sum, whose rounding errors grow
// with it. A call that would overflow if it were repeated `starts_afresh`.
template <class T, class Ours, class Peer>
comparison blas_comparison(extent outputs, std::int64_t k, Ours ours, Peer peer, bool starts_afresh = false) {
  const numbers<T> out(outputs.n, 3, -1, outputs.shift);
  const auto agree = [=] {
    const numbers<T> expected(outputs.n, 3);
    peer(expected.data(), scalars<T>::on_device());
    ours(out.data());
    // The relative part is for sums whose terms do not cancel, as on the diagonal of syrk.
    const double rounding = std::numeric_limits<real_of<T>>::epsilon();
    const auto terms = static_cast<double>(k * parts_of<T>);
    return nearly_equal(out.parts, expected.parts, 4 * rounding * terms, rounding * std::sqrt(terms));
  };
  comparison calls{[=] { ours(out.data()); }, in_both_pointer_modes<T>([=](scalars<T> s) { peer(out.data(), s); }),
                   agree};
  if (starts_afresh)
    calls.reset = [=, first = numbers<T>(outputs.n, 3)] { weft::copy(weft::gpu, first.parts, out.parts); };
  return calls;
}

}  // namespace weft_bench
