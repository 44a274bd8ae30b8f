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

// `compare_and_swap` returns the word's earlier value. `raise_atomically` takes a maximum, and `lower_atomically` a
// minimum. `load_possibly_stale` may return any value that the word has had in this kernel, so that it can hit in L1.
#ifdef __CUDA_ARCH__
template <atomic_word Word>
WEFT_HOST_DEVICE Word load_atomically(const Word* word) {
  return *static_cast<const volatile Word*>(word);
}

template <atomic_word Word>
WEFT_HOST_DEVICE Word load_possibly_stale(const Word* word) {
  return *word;
}

template <atomic_word Word>
WEFT_HOST_DEVICE void store_atomically(Word* word, Word value) {
  *static_cast<volatile Word*>(word) = value;
}

template <atomic_word Word>
using cuda_word = std::conditional_t<sizeof(Word) == 8, unsigned long long, unsigned>;

template <atomic_word Word>
WEFT_HOST_DEVICE Word compare_and_swap(Word* word, Word expected, Word wanted) {
  return ::atomicCAS(reinterpret_cast<cuda_word<Word>*>(word), cuda_word<Word>{expected}, cuda_word<Word>{wanted});
}

template <atomic_word Word>
WEFT_HOST_DEVICE void add_atomically(Word* word, Word amount) {
  ::atomicAdd(reinterpret_cast<cuda_word<Word>*>(word), cuda_word<Word>{amount});
}

template <atomic_word Word>
WEFT_HOST_DEVICE void raise_atomically(Word* word, Word least) {
  if (*word < least) ::atomicMax(reinterpret_cast<cuda_word<Word>*>(word), cuda_word<Word>{least});
}

template <atomic_word Word>
WEFT_HOST_DEVICE void lower_atomically(Word* word, Word most) {
  ::atomicMin(reinterpret_cast<cuda_word<Word>*>(word), cuda_word<Word>{most});
}
#else
template <atomic_word Word>
WEFT_HOST_DEVICE Word load_atomically(const Word* word) {
  return __atomic_load_n(word, __ATOMIC_RELAXED);
}

template <atomic_word Word>
WEFT_HOST_DEVICE Word load_possibly_stale(const Word* word) {
  return detail::load_atomically(word);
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

template <atomic_word Word>
WEFT_HOST_DEVICE void add_atomically(Word* word, Word amount) {
  __atomic_fetch_add(word, amount, __ATOMIC_RELAXED);
}

template <atomic_word Word>
WEFT_HOST_DEVICE void raise_atomically(Word* word, Word least) {
  for (Word seen = detail::load_atomically(word); seen < least;) seen = detail::compare_and_swap(word, seen, least);
}

template <atomic_word Word>
WEFT_HOST_DEVICE void lower_atomically(Word* word, Word most) {
  for (Word seen = detail::load_atomically(word); seen > most;) seen = detail::compare_and_swap(word, seen, most);
}
#endif

}  // namespace weft::detail
