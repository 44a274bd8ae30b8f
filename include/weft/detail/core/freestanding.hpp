// The parts of the standard library that the warp and block collectives need. NVRTC has no standard library, so there
// they come from libcu++. Headers that <weft/collectives.cuh> reaches include this in place of any standard header.
#pragma once

#ifdef __CUDACC_RTC__
#include <cuda/std/bit>
#include <cuda/std/climits>
#include <cuda/std/concepts>
#include <cuda/std/cstddef>
#include <cuda/std/cstdint>
#include <cuda/std/cstring>
#include <cuda/std/functional>
#include <cuda/std/limits>
#include <cuda/std/type_traits>
#include <cuda/std/utility>

// The alias stays out of namespace weft itself, where `using namespace weft` would clash it with NVRTC's own `std`.
namespace weft::detail {
namespace std = ::cuda::std;
}
#else
#include <bit>
#include <climits>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <new>
#include <type_traits>
#include <utility>
#endif
