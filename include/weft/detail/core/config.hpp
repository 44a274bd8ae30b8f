// Macros and constants that adapt weft to the compiler, the compilation pass and shared libraries.
#pragma once

// Unlike #error, a missing file stops the compiler before it reports hundreds more.
#if __cplusplus < 202002L
#include "weft needs C++20: pass -std=c++20"
#endif

#include <weft/common/macros.hpp>

// Between these two macros, `__host__ __device__` code may call host-only or device-only functions, which `weft::seq`
// needs in order to work in both places. nvcc cannot tell where an instantiation will run, so it would otherwise warn
// about every host-only operator.
#if defined(__NVCC__) && !defined(WEFT_CHECK_KERNEL_CALLS)
#define WEFT_DETAIL_BEGIN_HOST_DEVICE \
  _Pragma("nv_diagnostic push") _Pragma("nv_diag_suppress 20011, 20013, 20014, 20015")
#define WEFT_DETAIL_END_HOST_DEVICE _Pragma("nv_diagnostic pop")
// nvcc gives a destructor call no source location, so the macros above do not silence its warning. This one precedes a
// function that creates values of the caller's types, such as strings.
#define WEFT_DETAIL_DESTROYS_VALUES _Pragma("nv_exec_check_disable")
#else
#define WEFT_DETAIL_BEGIN_HOST_DEVICE
#define WEFT_DETAIL_END_HOST_DEVICE
#define WEFT_DETAIL_DESTROYS_VALUES
#endif

// Loop pragmas for code that all back ends share. Host compilers would warn about them.
#ifdef __CUDA_ARCH__
#define WEFT_DETAIL_UNROLL _Pragma("unroll")
#define WEFT_DETAIL_NO_UNROLL _Pragma("unroll 1")
#else
#define WEFT_DETAIL_UNROLL
#define WEFT_DETAIL_NO_UNROLL
#endif

// Each shared library may have a CUDA runtime of its own, which knows only that library's kernels and errors. A
// function that takes a kernel or a status code must therefore not be replaced by another library's copy. Declaring it
// between these two macros gives it hidden visibility.
#define WEFT_DETAIL_BEGIN_PER_LIBRARY _Pragma("GCC visibility push(hidden)")
#define WEFT_DETAIL_END_PER_LIBRARY _Pragma("GCC visibility pop")

// Marks state, or a function that holds it, which all shared libraries must share even under -fvisibility=hidden.
#define WEFT_DETAIL_PER_PROCESS [[gnu::visibility("default")]]

// Keeps a large or rarely used function out of the kernels that call it. With relocatable device code it is inlined
// after all: ptxas would compile it without those kernels' limit on registers, and then refuse the calls.
#if defined(__CUDA_ARCH__) && defined(__CUDACC_RDC__)
#define WEFT_DETAIL_OUT_OF_LINE [[gnu::always_inline]]
#else
#define WEFT_DETAIL_OUT_OF_LINE [[gnu::noinline]]
#endif

// NVRTC does not know this attribute, and compiles nothing that needs it.
#ifdef __CUDACC_RTC__
#define WEFT_DETAIL_MAY_ALIAS
#else
#define WEFT_DETAIL_MAY_ALIAS [[gnu::may_alias]]
#endif

namespace weft::detail {

#ifdef __CUDA_ARCH__
inline constexpr bool compiling_for_device = true;
#else
inline constexpr bool compiling_for_device = false;
#endif

// Whether this is the device pass without --expt-relaxed-constexpr, so kernels cannot call host `constexpr` functions.
#if defined(__NVCC__) && !defined(__CUDACC_RELAXED_CONSTEXPR__)
inline constexpr bool kernels_lack_constexpr = compiling_for_device;
#else
inline constexpr bool kernels_lack_constexpr = false;
#endif

// A dependent `false`, for a static_assert that fails only when its template is instantiated.
template <class...>
inline constexpr bool never = false;

// Stands for a result after a failed assertion, so that the compiler adds no more errors.
struct anything {
  template <class T>
  WEFT_HOST_DEVICE operator T() const;
};

}  // namespace weft::detail
