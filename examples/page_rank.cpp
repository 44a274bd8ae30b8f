// PageRank and breadth-first search, each as repeated products of a sparse matrix and a vector.
#include <cmath>
#include <cstddef>
#include <exception>
#include <iostream>
#include <limits>
#include <utility>
#include <vector>
#include <weft/search.hpp>
#include <weft/sparse.hpp>
#include <weft/transform.hpp>

#include "best_policy.hpp"

namespace {

namespace linalg = weft::linalg;

// A binary tree of pages, numbered by level. Each links to its parent and to its children.
constexpr int levels = 14;
constexpr int pages = (1 << levels) - 1;
constexpr double damping = 0.85;
constexpr double unreached = std::numeric_limits<double>::infinity();

struct shorter {
  WEFT_HOST_DEVICE double operator()(double a, double b) const { return fmin(a, b); }
};

struct one_link_further {
  WEFT_HOST_DEVICE double operator()(double /*share*/, double distance) const { return distance + 1; }
};

// Row i of `links` has the share of each page's rank that passes to page i.
template <class Policy, class Links>
auto page_rank(const Policy& ex, const Links& links) {
  const auto random_jumps = weft::make_vector<double>(ex, pages, (1 - damping) / pages);
  auto ranks = weft::make_vector<double>(ex, pages, 1.0 / pages);
  auto next = weft::make_vector<double>(ex, pages);
  for (int step = 0; step < 150; ++step) {  // each shrinks the error by `damping`
    linalg::matrix_vector_product(ex, linalg::scaled(damping, links), ranks, random_jumps, next);
    std::swap(ranks, next);
  }
  return ranks;
}

// The fewest links from page 0 to each page. In this semiring, a product extends every path by one link.
template <class Policy, class Links>
auto distances_from_first_page(const Policy& ex, const Links& links) {
  auto before = weft::make_vector<double>(ex, pages, unreached);
  auto distances = weft::make_vector<double>(ex, pages, unreached);
  weft::fill_n(ex, distances.begin(), 1, 0.0);
  while (!weft::equal(ex, distances, before)) {
    std::swap(distances, before);
    linalg::matrix_vector_product(ex, links, before, before, distances,
                                  linalg::semiring{shorter{}, one_link_further{}, unreached});
  }
  return distances;
}

int links_from(int page) { return (page > 0 ? 1 : 0) + (page < pages / 2 ? 2 : 0); }

}  // namespace

int main() try {
  std::vector<int> targets;
  std::vector<int> sources;
  std::vector<double> shares;
  std::vector<double> depths{0};
  for (int child = 1; child < pages; ++child) {
    const int parent = (child - 1) / 2;
    targets.insert(targets.end(), {child, parent});
    sources.insert(sources.end(), {parent, child});
    shares.insert(shares.end(), {1.0 / links_from(parent), 1.0 / links_from(child)});
    depths.push_back(depths[parent] + 1);
  }

  return run_on_best_policy([&](const auto& ex) {
    const weft::csr_matrix links(ex, pages, pages, weft::make_vector(ex, targets), weft::make_vector(ex, sources),
                                 weft::make_vector(ex, shares));
    const auto ranks = page_rank(ex, links).to_host();
    double error = 0;
    std::vector<double> received(pages, (1 - damping) / pages);
    for (std::size_t i = 0; i < shares.size(); ++i) received[targets[i]] += damping * shares[i] * ranks[sources[i]];
    for (int page = 0; page < pages; ++page) error += std::abs(received[page] - ranks[page]);

    const bool right = error < 1e-9 && distances_from_first_page(ex, links).to_host() == depths;
    std::cout << "The ranks and distances of " << pages << " pages are " << (right ? "right" : "WRONG") << ".\n";
    return right ? 0 : 1;
  });
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
