// All-pairs shortest paths, by squaring a matrix of distances in the (min, +) semiring.
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <functional>
#include <iostream>
#include <limits>
#include <utility>
#include <vector>
#include <weft/linalg.hpp>

#include "best_policy.hpp"

namespace {

constexpr float no_path = std::numeric_limits<float>::infinity();

struct shorter {
  WEFT_HOST_DEVICE float operator()(float a, float b) const { return fminf(a, b); }
};

// Each squaring doubles the number of edges that a path may have.
template <class Policy>
std::vector<float> shortest_paths(const Policy& ex, const std::vector<float>& edges, std::int64_t n) {
  auto distances = weft::make_matrix<float>(ex, n, n, edges);
  auto next = weft::make_matrix<float>(ex, n, n, weft::no_init);
  for (std::int64_t longest = 1; longest < n - 1; longest *= 2) {
    weft::linalg::matrix_product(ex, distances, distances, next,
                                 weft::linalg::semiring{shorter{}, std::plus<>{}, no_path});
    std::swap(distances, next);
  }
  return distances.to_host();
}

// A town of square blocks, in which the distance between two corners is known.
constexpr std::int64_t streets = 20;
constexpr std::int64_t corners = streets * streets;

std::int64_t blocks_between(std::int64_t from, std::int64_t to) {
  return std::abs(from / streets - to / streets) + std::abs(from % streets - to % streets);
}

}  // namespace

int main() try {
  std::vector<float> edges;
  std::vector<float> expected;
  for (std::int64_t pair = 0; pair < corners * corners; ++pair) {
    expected.push_back(static_cast<float>(blocks_between(pair / corners, pair % corners)));
    edges.push_back(expected.back() <= 1 ? expected.back() : no_path);
  }
  return run_on_best_policy([&](const auto& ex) {
    const bool right = shortest_paths(ex, edges, corners) == expected;
    std::cout << "The shortest paths between " << corners << " corners are " << (right ? "right" : "WRONG") << ".\n";
    return right ? 0 : 1;
  });
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
