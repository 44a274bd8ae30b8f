// What a Fortran BLAS or LAPACK routine needs to run on weft: a policy, its arrays in memory that the policy can reach,
// and a way to report a bad argument. nvcc gives it the GPU, and a host compiler OpenMP if that is on.
#pragma once

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <memory_resource>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>
#include <weft/blas.hpp>

#if defined(_OPENMP) && !defined(__CUDACC__)
#include <weft/omp.hpp>
#endif
#ifdef __CUDACC__
#include "support/smaller_gpu.hpp"
#endif

// The testers define this, to check which argument was refused.
extern "C" void xerbla_(const char* routine, const int* position, std::size_t routine_length);

namespace weft_netlib {

inline constexpr std::size_t arena_bytes = std::size_t{16} << 20;

#ifdef __CUDACC__
static const auto& policy = weft::gpu;
constexpr bool copies_arrays = true;

inline void* allocate_arena() {
  weft_test::describe_gpu_from_environment();  // the arena is allocated once, before the first call
  void* pinned = nullptr;
  if (cudaMallocHost(&pinned, arena_bytes) != cudaSuccess) throw std::runtime_error("cannot pin memory for the GPU");
  return pinned;
}
#else
#ifdef _OPENMP
static const auto& policy = weft::par_omp;
#else
static const auto& policy = weft::seq;
#endif

constexpr bool copies_arrays = false;

inline void* allocate_arena() { return new std::byte[arena_bytes]; }
#endif

// A letter that is not among `letters` gives a value that the enum lacks, for weft to refuse.
template <class Option>
Option option(const char* letter, std::string_view letters) {
  return static_cast<Option>(letters.find(static_cast<char>(std::toupper(*letter))));
}

inline auto op_of(const char* letter) { return option<weft::blas::op>(letter, "NTC"); }
inline auto uplo_of(const char* letter) { return option<weft::blas::uplo>(letter, "UL"); }
inline auto diag_of(const char* letter) { return option<weft::blas::diag>(letter, "NU"); }
inline auto side_of(const char* letter) { return option<weft::blas::side>(letter, "LR"); }

// Lends the GPU copies of a call's arrays, gaps included, so that the testers see any write that strays.
class staging {
 public:
  template <class T>
  T* array(T* original, std::ptrdiff_t count) {
    if (!copies_arrays) return original;
    const std::size_t bytes = std::max<std::ptrdiff_t>(count, 0) * sizeof(T);
    void* copy = arena_.allocate(bytes + 1, alignof(std::max_align_t));
    std::memcpy(copy, original, bytes);
    if constexpr (!std::is_const_v<T>)
      returns_.emplace_back([=] { std::memcpy(static_cast<void*>(original), copy, bytes); });
    return static_cast<T*>(copy);
  }

  template <class T>
  T* vector(T* x, int n, int increment) {
    return array(x, n > 0 ? 1 + std::ptrdiff_t{n - 1} * std::abs(increment) : 0);
  }

  template <class T>
  T* matrix(T* a, int cols, int leading) {
    return array(a, std::ptrdiff_t{cols} * leading);
  }

  // LAPACK passes parts of its arrays, whose last column may end before a whole leading dimension.
  template <class T>
  T* block(T* a, int rows, int cols, int leading) {
    return array(a, rows > 0 && cols > 0 ? std::ptrdiff_t{cols - 1} * leading + rows : 0);
  }

  template <class T>
  T* packed(T* ap, int n) {
    return array(ap, std::ptrdiff_t{n} * (n + 1) / 2);
  }

  void copy_back() const {
    policy.synchronize();
    for (const auto& copy : returns_) copy();
  }

 private:
  static void* arena() {
    static void* const memory = allocate_arena();
    return memory;
  }

  std::pmr::monotonic_buffer_resource arena_{arena(), arena_bytes, std::pmr::null_memory_resource()};
  std::vector<std::function<void()>> returns_;
};

// Tells the tester which argument of a routine is bad, counting from 1. Returns LAPACK's `info` for that.
inline int refuse(std::string routine, int position) {
  routine.back() = ' ';  // in place of the underscore
  routine.resize(6, ' ');
  for (char& letter : routine) letter = static_cast<char>(std::toupper(letter));
  xerbla_(routine.data(), &position, routine.size());
  return -position;
}

// Runs `body(staging)`, and returns 0 unless it was refused. `parameters` has weft's names for the routine's, in order,
// with a space after each.
template <class Body>
int fortran_call(const char* routine, std::string_view parameters, const Body& body) {
  staging memory;
  try {
    body(memory);
    memory.copy_back();
    return 0;
  } catch (const std::invalid_argument& error) {
    const std::string_view message = error.what();
    const std::size_t start = message.find('`') + 1;
    const std::string argument_name = ' ' + std::string(message.substr(start, message.find('`', start) - start)) + ' ';
    const std::string names = ' ' + std::string(parameters);
    const std::size_t found = names.find(argument_name);
    if (found == std::string::npos) throw;
    return refuse(routine, static_cast<int>(std::ranges::count(names.substr(0, found + 1), ' ')));
  }
}

}  // namespace weft_netlib
