// What this translation unit can do: compile kernels, only call the CUDA runtime, or neither.
#pragma once

// Unlike #error, a missing file stops the compiler before it reports hundreds more.
#if __cplusplus < 202002L
#include "weft needs C++20: pass -std=c++20"
#endif

#ifdef __CUDACC__
/// Marks a function or lambda that every policy can call. Empty under a host compiler.
#define WEFT_HOST_DEVICE __host__ __device__
#else
#define WEFT_HOST_DEVICE
#endif

// Between these two, `__host__ __device__` code may call functions that exist on one side only, which `weft::seq` needs
// to serve both. nvcc cannot tell which side will run an instance, so it would warn about every host-only operator.
#if defined(__NVCC__) && !defined(WEFT_CHECK_KERNEL_CALLS)
#define WEFT_DETAIL_BEGIN_HOST_DEVICE \
  _Pragma("nv_diagnostic push") _Pragma("nv_diag_suppress 20011, 20013, 20014, 20015")
#define WEFT_DETAIL_END_HOST_DEVICE _Pragma("nv_diagnostic pop")
// nvcc gives the call of a destructor no place, so the region misses it. This precedes a function that makes values of
// the caller's types, such as strings.
#define WEFT_DETAIL_DESTROYS_VALUES _Pragma("nv_exec_check_disable")
#else
#define WEFT_DETAIL_BEGIN_HOST_DEVICE
#define WEFT_DETAIL_END_HOST_DEVICE
#define WEFT_DETAIL_DESTROYS_VALUES
#endif

// Each shared library may have a CUDA runtime of its own, which knows only that library's kernels and errors. A
// function that is handed either must therefore not be replaced by another library's copy. It stands between these two.
#define WEFT_DETAIL_BEGIN_PER_LIBRARY _Pragma("GCC visibility push(hidden)")
#define WEFT_DETAIL_END_PER_LIBRARY _Pragma("GCC visibility pop")

// A function that holds state which all shared libraries must share, even those built with -fvisibility=hidden.
#define WEFT_DETAIL_PER_PROCESS [[gnu::visibility("default")]]

namespace weft::detail {

#ifdef __CUDA_ARCH__
inline constexpr bool compiling_for_device = true;
#else
inline constexpr bool compiling_for_device = false;
#endif

// Whether this is code for kernels, and they may not call `constexpr` functions of the host.
#if defined(__NVCC__) && !defined(__CUDACC_RELAXED_CONSTEXPR__)
inline constexpr bool kernels_lack_constexpr = compiling_for_device;
#else
inline constexpr bool kernels_lack_constexpr = false;
#endif

// For an assertion that fails only when it is reached.
template <class...>
inline constexpr bool never = false;

// Stands for a result after a failed assertion, so that the compiler adds no more errors.
struct anything {
  template <class T>
  WEFT_HOST_DEVICE operator T() const;
};

}  // namespace weft::detail

#if !defined(WEFT_NO_CUDA) && __has_include(<cuda_runtime_api.h>)
/// Defined when streams and device containers are available.
#define WEFT_HAS_CUDA_RUNTIME
#ifdef __CUDACC__
/// Defined when algorithms can run on `weft::gpu`.
#define WEFT_HAS_GPU_POLICY
#endif
#endif
