// What the cases beside cuBLAS share. Matrices are column-major, so "T" is also the row-major case.
#pragma once

#include <complex>
#include <limits>
#include <tuple>
#include <weft/blas.hpp>

#include "support/harness.cuh"

namespace weft_bench {

inline constexpr auto col_major = weft::layout::col_major;

// Choosing a stream makes cuBLAS forget its workspace.
inline void set_stream_and_workspace(cublasHandle_t handle, cudaStream_t stream) {
  static const array<char> workspace(std::int64_t{64} << 20);
  require(cublasSetStream(handle, stream));
  require(cublasSetWorkspace(handle, workspace.begin(), workspace.size()));
}

// cuBLAS at its best: scalars on the device, a workspace, and atomics allowed.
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
  return (parts_of<T> == 2 ? "complex " : "") + std::string(type_name<real_of<T>>());
}

// Calls `add(T())` for each of the four types.
template <class Add>
void in_every_precision(const Add& add) {
  add(float());
  add(double());
  add(std::complex<float>());
  add(std::complex<double>());
}

// Real or complex numbers, whose parts are random and in [low, 1).
template <class T>
struct numbers {
  numbers(std::int64_t n, std::uint64_t seed, double low = -1)
      : parts(array<real_of<T>>::random(n * parts_of<T>, seed, 0, low)) {}

  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(parts.begin()); }
  array<real_of<T>> parts;
};

template <class T>
struct scalars {
  static constexpr real_of<T> alpha = 0.75;
  static constexpr real_of<T> beta = -1.25;

  static const T* on_device(int index) {
    static const weft::device_vector<T> values{T(alpha), T(beta), T(), T(1)};
    return values.data() + index;
  }
  static const T* device_alpha() { return on_device(0); }
  static const T* device_beta() { return on_device(1); }
  static const T* device_zero() { return on_device(2); }
  static const T* device_one() { return on_device(3); }
};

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

inline std::string shape_name(std::int64_t m, std::int64_t n) { return std::to_string(m) + " × " + std::to_string(n); }

// Both calls take their output. `k` is the length of each sum, whose rounding errors grow with it. A call that
// would overflow if it were repeated `starts_afresh`.
template <class T, class Ours, class Peer>
comparison blas_comparison(std::int64_t outputs, std::int64_t k, Ours ours, Peer peer, bool starts_afresh = false) {
  const numbers<T> out(outputs, 3);
  const auto agree = [=] {
    const numbers<T> expected(outputs, 3);
    peer(expected.data());
    ours(out.data());
    return nearly_equal(out.parts, expected.parts,
                        4 * std::numeric_limits<real_of<T>>::epsilon() * static_cast<double>(k * parts_of<T>));
  };
  comparison calls{[=] { ours(out.data()); }, {[=] { peer(out.data()); }}, agree};
  if (starts_afresh)
    calls.reset = [=, first = numbers<T>(outputs, 3)] { weft::copy(weft::gpu, first.parts, out.parts); };
  return calls;
}

}  // namespace weft_bench
