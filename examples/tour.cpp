// Sort, scan, reduce, matrix add and matrix product, each checked against plain C++ and timed.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <numeric>
#include <random>
#include <string>
#include <vector>
#include <weft/weft.hpp>

#include "best_policy.hpp"

namespace {

// Small whole numbers keep float sums exact, so that answers can be compared for equality.
template <class T>
std::vector<T> random_values(std::size_t n, std::uint32_t limit) {
  static std::mt19937 bits(1);
  std::vector<T> values(n);
  for (T& value : values) value = static_cast<T>(bits() % limit);
  return values;
}

// The best of a few runs, as the first also loads kernels and grows the scratch pool.
template <class Policy, class Prepare, class Call>
double seconds_for(const Policy& policy, Prepare prepare, Call call) {
  std::chrono::duration<double> best = std::chrono::hours(1);
  for (int run = 0; run < 3; ++run) {
    prepare();
    policy.synchronize();
    const auto start = std::chrono::steady_clock::now();
    call();
    policy.synchronize();
    best = std::min<std::chrono::duration<double>>(best, std::chrono::steady_clock::now() - start);
  }
  return best.count();
}

bool report(const char* call, const std::string& input, double seconds, double work, const char* unit, bool correct) {
  std::printf("%-16s %-22s %10.3f %10.1f %-8s %s\n", call, input.c_str(), seconds * 1e3, work / seconds, unit,
              correct ? "ok" : "WRONG");
  return correct;
}

template <class Policy>
bool tour_ranges(const Policy& policy, std::size_t n) {
  const auto values = random_values<std::uint32_t>(n, UINT32_MAX);
  const auto input = weft::make_vector(policy, values);
  auto x = weft::make_vector<std::uint32_t>(policy, n, weft::no_init);
  const auto refill = [&] { weft::copy(policy, input, x); };
  const std::string label = std::to_string(n) + " uint32";
  const auto items = static_cast<double>(n);
  auto expected = values;

  double seconds = seconds_for(policy, refill, [&] { weft::sort(policy, x); });
  std::ranges::sort(expected);
  bool correct = report("sort", label, seconds, items / 1e6, "Mkeys/s", x.to_host() == expected);

  seconds = seconds_for(policy, refill, [&] { weft::inclusive_scan(policy, x, x); });
  std::inclusive_scan(values.begin(), values.end(), expected.begin());
  correct &= report("inclusive_scan", label, seconds, items * 8 / 1e9, "GB/s", x.to_host() == expected);

  std::uint32_t total = 0;
  seconds = seconds_for(policy, [] {}, [&] { total = weft::reduce(policy, input); });
  return report("reduce", label, seconds, items * 4 / 1e9, "GB/s", total == expected.back()) && correct;
}

template <class Policy>
bool tour_matrices(const Policy& policy, std::size_t n) {
  const auto side = static_cast<std::int64_t>(n);
  const auto a_values = random_values<float>(n * n, 8);
  const auto b_values = random_values<float>(n * n, 8);
  const auto a = weft::make_matrix<float>(policy, side, side, a_values);
  const auto b = weft::make_matrix<float>(policy, side, side, b_values);
  auto c = weft::make_matrix<float>(policy, side, side);
  const std::string label = std::to_string(n) + " x " + std::to_string(n) + " float";
  const auto elements = static_cast<double>(n * n);

  double seconds = seconds_for(policy, [] {}, [&] { weft::linalg::add(policy, a, b, c); });
  std::vector<float> sums(n * n);
  std::ranges::transform(a_values, b_values, sums.begin(), std::plus<>{});
  const bool correct = report("matrix add", label, seconds, elements * 12 / 1e9, "GB/s", c.to_host() == sums);

  // Freivalds's check: (a * b) * v must equal a * (b * v) for a random v.
  seconds = seconds_for(policy, [] {}, [&] { weft::linalg::matrix_product(policy, a, b, c); });
  const auto times = [n](const std::vector<float>& matrix, const std::vector<double>& v) {
    std::vector<double> product(n);
    for (std::size_t i = 0; i < n * n; ++i) product[i / n] += matrix[i] * v[i % n];
    return product;
  };
  const auto v = random_values<double>(n, 1000);
  const bool same = times(c.to_host(), v) == times(a_values, times(b_values, v));
  return report("matrix product", label, seconds, 2 * elements * static_cast<double>(n) / 1e9, "GFLOP/s", same) &&
         correct;
}

}  // namespace

int main() try {
  return run_on_best_policy([]<class Policy>(const Policy& policy) {
    constexpr bool on_gpu = requires { policy.stream(); };
    std::printf("\n%-16s %-22s %10s %10s %-8s %s\n", "call", "input", "ms", "rate", "", "check");
    const bool ranges = tour_ranges(policy, std::size_t{1} << (on_gpu ? 25 : 22));
    const bool matrices = tour_matrices(policy, on_gpu ? 4096 : 1024);
    return ranges && matrices ? 0 : 1;
  });
} catch (const std::exception& error) {
  std::cerr << "tour: " << error.what() << '\n';
  return 1;
}
