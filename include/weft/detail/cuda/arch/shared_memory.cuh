// Loads and stores of shared memory that CUDA C++ cannot express.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <weft/detail/core/bytes.hpp>

namespace weft::detail::device {

// One vectorised load of words that other warps may be changing.
__device__ inline uint4 load_volatile_shared(const uint4* address) {
  uint4 words;
  asm volatile("ld.volatile.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
               : "r"(static_cast<unsigned>(::__cvta_generic_to_shared(address))));
  return words;
}

// Accesses that are predicated, where the compiler would branch. A `T` moves in words of its alignment, up to 8 bytes.
template <class T>
struct predicated_words {
  static constexpr std::size_t bytes = alignof(T) < 8 ? alignof(T) : 8;
  static constexpr int count = sizeof(T) / bytes;
  std::conditional_t<bytes == 8, std::uint64_t, std::uint32_t> words[count] = {};
};

// Returns zero bytes if it does not load.
template <class T>
__device__ T load_shared_if(bool loads, const T* address) {
  using Words = predicated_words<T>;
  const auto first = static_cast<unsigned>(::__cvta_generic_to_shared(address));
  Words loaded;
  unsigned char bytes[sizeof(T)];
#pragma unroll
  for (unsigned w = 0; w < Words::count; ++w) {
    const unsigned at = first + w * Words::bytes;
    if constexpr (Words::bytes == 8) {  // NOLINT(bugprone-branch-clone): it does not look inside asm
      asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p ld.shared.u64 %0, [%1]; }"
                   : "+l"(loaded.words[w])
                   : "r"(at), "r"(unsigned{loads})
                   : "memory");
    } else {
      asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p ld.shared.u%3 %0, [%1]; }"
                   : "+r"(loaded.words[w])
                   : "r"(at), "r"(unsigned{loads}), "n"(8 * Words::bytes)
                   : "memory");
    }
    std::memcpy(bytes + w * Words::bytes, loaded.words + w, Words::bytes);
  }
  return detail::from_bytes<T>(bytes);
}

template <class T>
__device__ void store_shared_if(bool stores, T* address, const T& value) {
  using Words = predicated_words<T>;
  const auto first = static_cast<unsigned>(::__cvta_generic_to_shared(address));
  Words stored;
#pragma unroll
  for (unsigned w = 0; w < Words::count; ++w) {
    const unsigned at = first + w * Words::bytes;
    std::memcpy(stored.words + w, reinterpret_cast<const unsigned char*>(&value) + w * Words::bytes, Words::bytes);
    if constexpr (Words::bytes == 8) {  // NOLINT(bugprone-branch-clone)
      asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p st.shared.u64 [%1], %0; }"
                   :
                   : "l"(stored.words[w]), "r"(at), "r"(unsigned{stores})
                   : "memory");
    } else {
      asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p st.shared.u%3 [%1], %0; }"
                   :
                   : "r"(stored.words[w]), "r"(at), "r"(unsigned{stores}), "n"(8 * Words::bytes)
                   : "memory");
    }
  }
}

}  // namespace weft::detail::device
