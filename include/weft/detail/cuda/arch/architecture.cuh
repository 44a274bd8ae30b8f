// The architecture that device code is being compiled for, as a constant for `if constexpr`.
#pragma once

namespace weft::detail::device {

#ifdef __CUDA_ARCH__
inline constexpr int this_architecture = __CUDA_ARCH__;
#else
inline constexpr int this_architecture = 900;  // the host pass only type-checks device code
#endif

}  // namespace weft::detail::device
