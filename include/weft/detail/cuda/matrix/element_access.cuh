// Loads and stores one element in global memory. A complex number need only be aligned as its parts are, so the
// compiler gives each part an access of its own. These take one access for both wherever the address allows it.
#pragma once

#include <weft/detail/core/linalg/numbers.hpp>

namespace weft::detail::device {

template <class T>
__device__ T load_element(const T* address) {
  return *address;
}

template <class T>
__device__ void store_element(T* address, const T& value) {
  *address = value;
}

// Predicates, and not branches, so that a thread's loads can be in flight together.
#define WEFT_COMPLEX_ACCESS(Real, type, constraint, part_bytes, low_bits)                                  \
  __device__ inline complex_number<Real> load_element(const complex_number<Real>* address) {               \
    complex_number<Real> value;                                                                            \
    asm volatile("{ .reg .pred p; .reg .b64 low; and.b64 low, %2, " low_bits                               \
                 "; setp.eq.b64 p, low, 0;"                                                                \
                 "  @p ld.global.v2." type                                                                 \
                 " {%0, %1}, [%2];"                                                                        \
                 "  @!p ld.global." type " %0, [%2]; @!p ld.global." type " %1, [%2 + " part_bytes "]; }"  \
                 : "=" constraint(value.re), "=" constraint(value.im)                                      \
                 : "l"(address)                                                                            \
                 : "memory");                                                                              \
    return value;                                                                                          \
  }                                                                                                        \
  __device__ inline void store_element(complex_number<Real>* address, const complex_number<Real>& value) { \
    asm volatile("{ .reg .pred p; .reg .b64 low; and.b64 low, %2, " low_bits                               \
                 "; setp.eq.b64 p, low, 0;"                                                                \
                 "  @p st.global.v2." type                                                                 \
                 " [%2], {%0, %1};"                                                                        \
                 "  @!p st.global." type " [%2], %0; @!p st.global." type " [%2 + " part_bytes "], %1; }"  \
                 :                                                                                         \
                 : constraint(value.re), constraint(value.im), "l"(address)                                \
                 : "memory");                                                                              \
  }

WEFT_COMPLEX_ACCESS(float, "f32", "f", "4", "7")
WEFT_COMPLEX_ACCESS(double, "f64", "d", "8", "15")
#undef WEFT_COMPLEX_ACCESS

}  // namespace weft::detail::device
