// The OpenMP policy.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#ifndef _OPENMP
#error "<weft/omp.hpp> needs OpenMP: link weft::omp, or pass -fopenmp (to nvcc, -Xcompiler=-fopenmp)"
#endif

#include <omp.h>

#include <concepts>
#include <cstdint>
#include <exception>
#include <weft/execution.hpp>

namespace weft {
namespace detail {

struct omp_scheduler {
  static constexpr bool is_sequential = false;
  static int threads() { return omp_get_max_threads(); }

  template <std::invocable<std::int64_t> Body>
  static void parallel_chunks(std::int64_t count, const Body& body) {
    std::exception_ptr failure;  // an exception that left the parallel region would end the program
#pragma omp parallel for schedule(static) if (count > 1)
    for (std::int64_t chunk = 0; chunk < count; ++chunk) {
      try {
        body(chunk);
      } catch (...) {
#pragma omp critical(weft_failure)
        failure = std::current_exception();
      }
    }
    if (failure) std::rethrow_exception(failure);
  }
};

}  // namespace detail

/// The type of `weft::par_omp`.
using omp_policy = detail::basic_host_policy<detail::omp_scheduler>;

/// The policy that runs on OpenMP's threads. A call has finished when it returns, and rethrows an operator's exception.
inline constexpr omp_policy par_omp{};

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
