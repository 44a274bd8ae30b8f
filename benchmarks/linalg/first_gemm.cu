// Prints the seconds that a new process takes to load a library and multiply two matrices, once CUDA's context exists.
// usage: first_gemm weft|cublas SIDE
#include <cublas_v2.h>
#include <dlfcn.h>

#include <chrono>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>
#include <weft/blas.hpp>
#include <weft/vector.hpp>

namespace {

void multiply_with_cublas(int n, const float* a, float* c) {
  void* library = dlopen(("libcublas.so." + std::to_string(CUBLAS_VER_MAJOR)).c_str(), RTLD_LAZY);
  if (library == nullptr) throw std::runtime_error(dlerror());
  const float one = 1;
  const float zero = 0;
  cublasHandle_t handle = nullptr;
  reinterpret_cast<decltype(&cublasCreate)>(dlsym(library, "cublasCreate_v2"))(&handle);
  reinterpret_cast<decltype(&cublasSgemm)>(dlsym(library, "cublasSgemm_v2"))(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n,
                                                                             &one, a, n, a, n, &zero, c, n);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: first_gemm weft|cublas SIDE");
  const int n = std::stoi(argv[2]);
  const weft::device_vector<float> a = std::vector<float>(n * n, 1);
  weft::device_vector<float> c = std::vector<float>(n * n, 0);

  const auto start = std::chrono::steady_clock::now();
  if (std::string(argv[1]) == "weft") {
    using weft::blas::op;
    weft::blas::gemm(weft::gpu, weft::layout::col_major, op::none, op::none, n, n, n, 1, a.data(), n, a.data(), n, 0,
                     c.data(), n);
  } else {
    multiply_with_cublas(n, a.data(), c.data());
  }
  weft::gpu.synchronize();
  std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << '\n';
  return c.to_host() == std::vector<float>(n * n, static_cast<float>(n)) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
