// Undoes hide_macros.hpp.
#ifndef __CUDACC_RTC__
#pragma pop_macro("max")
#pragma pop_macro("min")
#endif

#if defined(__clang__) && defined(__CUDA_ARCH__) && defined(__OPTIMIZE__) && !defined(__NVCC__)
#pragma clang attribute weft.pop
#endif
