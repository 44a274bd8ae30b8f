// Relaxed atomic operations for code that all back ends share. std::atomic_ref cannot run in a kernel, and
// <cuda/atomic> needs the CUDA toolkit.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <weft/detail/core/config.hpp>

namespace weft::detail {

template <class Word>
concept atomic_word = std::same_as<Word, std::uint32_t> || std::same_as<Word, std::uint64_t>;

// `compare_and_swap` returns the word's earlier value.
#ifdef __CUDA_ARCH__
template <atomic_word Word>
WEFT_HOST_DEVICE Word load_atomically(const Word* word) {
  return *static_cast<const volatile Word*>(word);
}

template <atomic_word Word>
WEFT_HOST_DEVICE void store_atomically(Word* word, Word value) {
  *static_cast<volatile Word*>(word) = value;
}

template <atomic_word Word>
WEFT_HOST_DEVICE Word compare_and_swap(Word* word, Word expected, Word wanted) {
  using cuda_word = std::conditional_t<sizeof(Word) == 8, unsigned long long, unsigned>;
  return ::atomicCAS(reinterpret_cast<cuda_word*>(word), cuda_word{expected}, cuda_word{wanted});
}
#else
template <atomic_word Word>
WEFT_HOST_DEVICE Word load_atomically(const Word* word) {
  return __atomic_load_n(word, __ATOMIC_RELAXED);
}

template <atomic_word Word>
WEFT_HOST_DEVICE void store_atomically(Word* word, Word value) {
  __atomic_store_n(word, value, __ATOMIC_RELAXED);
}

template <atomic_word Word>
WEFT_HOST_DEVICE Word compare_and_swap(Word* word, Word expected, Word wanted) {
  __atomic_compare_exchange_n(word, &expected, wanted, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
}
#endif

}  // namespace weft::detail
