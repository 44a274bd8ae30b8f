// Every public header starts with this, and ends with restore_macros.hpp. Some headers of Windows and of C libraries
// make `min` and `max` macros, which would break weft and the standard headers that it includes.
#ifndef __CUDACC_RTC__
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max
#endif

// The kernels count on nvcc's inlining of all device functions: a call would move its arguments from registers to local
// memory. clang inlines less unless it is told.
#if defined(__clang__) && defined(__CUDA_ARCH__) && defined(__OPTIMIZE__) && !defined(__NVCC__)
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wignored-attributes"
#pragma clang diagnostic ignored "-Wpragma-clang-attribute"
#pragma clang attribute weft.push(__attribute__((always_inline)), apply_to = function)
#pragma clang diagnostic pop
#endif
