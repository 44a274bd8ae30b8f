// What the cases on the GPU share: their memory, the checks of their answers, and the peers' settings.
#pragma once

#include <cublas_v2.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>
#include <weft/reduce.hpp>
#include <weft/transform.hpp>
#include <weft/vector.hpp>

#include "support/cases.hpp"
#include "support/scramble.cuh"
#include "support/sweep.hpp"

namespace weft_bench {

inline constexpr std::int64_t large_length = 1 << 28;

void require(cudaError_t status);
void require(cublasStatus_t status);

// "2^20", or the plain number.
std::string size_name(std::int64_t n);

template <class T>
std::string type_name() {
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? "float" : "double";
  return "uint" + std::to_string(8 * sizeof(T));
}

template <class T>
std::string name_of(extent items) {
  return items.name() + " " + type_name<T>();
}

// Adds a call's row to the table of short calls. The report needs names of the form "series, length".
void add_short_calls(const std::string& call, const std::string& peer,
                     const std::function<comparison(extent)>& prepare);

// Integers use all their bits; reals lie in [low, 1).
template <class T>
struct randomize {
  const T* first;
  std::uint64_t seed;
  double low;

  __device__ void operator()(T& item) const {
    const std::uint64_t bits = scramble((&item - first + (seed << 40)) * 0x9e3779b97f4a7c15);
    item = std::is_integral_v<T> ? static_cast<T>(bits)
                                 : static_cast<T>(low + (1 - low) * static_cast<double>(bits >> 11) * 0x1p-53);
  }
};

// Device memory that the calls of a comparison share. It may start `shift` items past an aligned address.
template <class T>
class array {
 public:
  explicit array(std::int64_t n, int shift = 0)
      : storage_(std::make_shared<weft::device_vector<T>>(n + shift, weft::no_init)),
        first_(storage_->data() + shift),
        n_(n) {}

  explicit array(extent items) : array(items.n, items.shift) {}

  static array random(std::int64_t n, std::uint64_t seed, int shift = 0, double low = -1) {
    const array values(n, shift);
    weft::for_each(weft::gpu, values, randomize<T>{values.begin(), seed, low});
    return values;
  }

  [[nodiscard]] array first(std::int64_t n) const {
    array part = *this;
    part.n_ = n;
    return part;
  }

  [[nodiscard]] T* begin() const { return first_; }
  [[nodiscard]] T* end() const { return first_ + n_; }
  [[nodiscard]] std::int64_t size() const { return n_; }
  [[nodiscard]] std::size_t bytes() const { return n_ * sizeof(T); }

 private:
  std::shared_ptr<weft::device_vector<T>> storage_;
  T* first_;
  std::int64_t n_;
};

template <class T>
__global__ void count_differences(const T* a, const T* b, std::int64_t n, double absolute, double relative,
                                  unsigned* count) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const auto x = static_cast<double>(a[i]);
  const auto y = static_cast<double>(b[i]);
  if (std::is_integral_v<T> ? a[i] != b[i] : !(fabs(x - y) <= absolute + relative * fabs(y))) *count = 1;
}

template <class T>
bool nearly_equal(const array<T>& a, const array<T>& b, double absolute = 0, double relative = 0) {
  weft::device_scalar<unsigned> differ;
  count_differences<<<(a.size() + 255) / 256, 256>>>(a.begin(), b.begin(), a.size(), absolute, relative, differ.data());
  require(cudaGetLastError());
  return differ.value() == 0;
}

// Sums of positive reals in two different orders agree to this relative error.
inline constexpr double sum_tolerance = 1e-4;

// Whether two calls leave the same in `out`.
template <class T>
std::function<bool()> same_output(const action& ours, const action& peer, const array<T>& out) {
  return [=] {
    const array<T> expected(out.size());
    require(cudaMemset(out.begin(), 0, out.bytes()));
    peer();
    require(cudaMemcpy(expected.begin(), out.begin(), out.bytes(), cudaMemcpyDefault));
    require(cudaMemset(out.begin(), 0, out.bytes()));
    ours();
    return nearly_equal(out, expected, 0, sum_tolerance);
  };
}

// The bound that memory bandwidth sets: a copy that reads half of `bytes`, and writes the other half.
action copy_moving(std::size_t bytes);

// The CUB call `call(scratch, bytes)`, with its scratch allocated beforehand.
template <class Call>
action with_scratch(Call call) {
  std::size_t needed = 0;
  require(call(nullptr, needed));
  return [=, scratch = array<char>(static_cast<std::int64_t>(needed))] {
    std::size_t bytes = needed;
    require(call(scratch.begin(), bytes));
  };
}

// The CUB call `call(scratch, bytes, n)` with its scratch, once with a 32-bit length and once with a 64-bit one.
template <class Call>
std::vector<action> cub_settings(std::int64_t n, Call call) {
  const auto with_length = [&](auto length) {
    return with_scratch([=](void* scratch, std::size_t& bytes) { return call(scratch, bytes, length); });
  };
  return {with_length(static_cast<std::int32_t>(n)), with_length(n)};
}

}  // namespace weft_bench
