// Random numbers, beside cuRAND's Philox. The two give different numbers, so only their moments are compared.
#include <curand.h>

#include <stdexcept>
#include <weft/random.hpp>

#include "support/harness.cuh"

namespace weft_bench {
namespace {

void require_curand(curandStatus_t status) {
  if (status != CURAND_STATUS_SUCCESS) throw std::runtime_error("cuRAND's error " + std::to_string(status));
}

curandGenerator_t philox() {
  static curandGenerator_t generator = [] {
    curandGenerator_t made = nullptr;
    require_curand(curandCreateGenerator(&made, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    return made;
  }();
  return generator;
}

template <class T>
void curand_fill(const array<T>& out, bool is_normal) {
  const auto n = static_cast<std::size_t>(out.size());
  if constexpr (std::is_same_v<T, float>) {
    require_curand(is_normal ? curandGenerateNormal(philox(), out.begin(), n, 0, 1)
                             : curandGenerateUniform(philox(), out.begin(), n));
  } else {
    require_curand(is_normal ? curandGenerateNormalDouble(philox(), out.begin(), n, 0, 1)
                             : curandGenerateUniformDouble(philox(), out.begin(), n));
  }
}

// cuRAND makes normal numbers in pairs, so `n` must be even.
template <class T>
comparison random_comparison(std::int64_t n, bool is_normal) {
  const array<T> out(n);
  const action ours = [=] {
    is_normal ? weft::copy(weft::gpu, weft::views::normal<T>(n, weft::seed{1}), out)
              : weft::copy(weft::gpu, weft::views::uniform<T>(n, weft::seed{1}), out);
  };
  const action peer = [=] { curand_fill(out, is_normal); };
  const auto moments_after = [=](const action& fill) {
    fill();
    return std::pair{weft::reduce(weft::gpu, out, 0.0), weft::inner_product(weft::gpu, out, out, 0.0)};
  };
  const auto agree = [=] {
    const auto [sum, squares] = moments_after(ours);
    const auto [peer_sum, peer_squares] = moments_after(peer);
    const double tolerance = (is_normal ? 12 : 3) * std::sqrt(n);  // at least six standard deviations
    return std::abs(sum - peer_sum) < tolerance && std::abs(squares - peer_squares) < tolerance;
  };
  return {ours, {peer}, agree};
}

const char* distribution_name(bool is_normal) { return is_normal ? " normal " : " uniform "; }

}  // namespace

void add_random_cases() {
  for (const bool is_normal : {false, true}) {
    add_case({std::string("core/store 2^28") + distribution_name(is_normal) + "float", "cuRAND"},
             [=] { return random_comparison<float>(large_length, is_normal); });
  }
  add_to_sweep({"Random numbers", "store", 30, "cuRAND"}, [](draws& random) {
    return random.with_one_of<float, double>([&]<class T>(T /*zero*/) {
      const std::int64_t n = random.vector().n / 2 * 2;
      const bool is_normal = random.chance(0.5);
      return drawn_case{std::to_string(n) + distribution_name(is_normal) + type_name<T>(),
                        [=] { return random_comparison<T>(n, is_normal); }};
    });
  });
}

}  // namespace weft_bench
