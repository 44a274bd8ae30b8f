// The public macros, which say what this translation unit can do: compile kernels, only call CUDA, or neither.
#pragma once

#include <weft/version.hpp>

#ifdef __CUDACC__
/// Marks a function or lambda that every policy can call. Empty under a host compiler.
#define WEFT_HOST_DEVICE __host__ __device__
#else
#define WEFT_HOST_DEVICE
#endif

#if !defined(WEFT_NO_CUDA) && __has_include(<cuda_runtime_api.h>)
/// Defined when streams and device containers are available.
#define WEFT_HAS_CUDA_RUNTIME
#ifdef __CUDACC__
/// Defined when algorithms can run on `weft::gpu`.
#define WEFT_HAS_GPU_POLICY
#endif
#endif
