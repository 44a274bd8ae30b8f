// Picks where the examples run: on the GPU if there is one, and otherwise on the CPU's cores.
#pragma once

#include <iostream>
#include <weft/execution.hpp>

#ifdef WEFT_HAS_GPU_POLICY
#include <weft/graph.hpp>
#endif

#ifdef _OPENMP
#include <omp.h>

#include <weft/omp.hpp>

template <class Program>
int run_on_cpu(Program program) {
  std::cout << "Running on the CPU, with " << omp_get_max_threads() << " OpenMP threads.\n";
  return program(weft::par_omp);
}
#else
template <class Program>
int run_on_cpu(Program program) {
  std::cout << "Running on one CPU core, because this build has no OpenMP.\n";
  return program(weft::seq);
}
#endif

#ifdef WEFT_HAS_GPU_POLICY
template <class Program>
int run_on_best_policy(Program program) {
  cudaDeviceProp gpu{};
  if (const cudaError_t status = cudaGetDeviceProperties(&gpu, 0); status != cudaSuccess) {
    std::cout << "No usable GPU (" << cudaGetErrorString(status) << "). ";
    return run_on_cpu(program);
  }
  std::cout << "Running on " << gpu.name << ".\n";
  return program(weft::gpu);
}
#else
template <class Program>
int run_on_best_policy(Program program) {
  std::cout << "Built without nvcc. ";
  return run_on_cpu(program);
}
#endif

// Runs `work(ex)`, on a GPU as one graph.
template <class Policy, class Work>
void run_whole(const Policy& ex, const Work& work) {
  work(ex);
}

#ifdef WEFT_HAS_GPU_POLICY
template <class Work>
void run_whole(const weft::gpu_policy& ex, const Work& work) {
  const weft::graph recorded(ex, work);
  recorded.replay(ex);
}
#endif
