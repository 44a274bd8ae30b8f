// Runs the pipelines of workloads/, and checks each against plain serial code. On a GPU, each is one graph.
#include <exception>
#include <iostream>
#include <weft/weft.hpp>

#include "best_policy.hpp"
#include "workloads/conjugate_gradient.hpp"
#include "workloads/group_by.hpp"
#include "workloads/nearest_neighbours.hpp"
#include "workloads/splat_binning.hpp"
#include "workloads/token_sampling.hpp"
#include "workloads/tpch_queries.hpp"

int main() try {
  return run_on_best_policy([](const auto& ex) {
    const auto launch = [&](const auto& work) { run_whole(ex, work); };
    int wrong = 0;
    const auto report = [&](const char* name, bool right) {
      std::cout << name << ": " << (right ? "right" : "WRONG") << '\n';
      wrong += right ? 0 : 1;
    };
    report("Splat binning", splat_binning::is_right(ex, 100'000, launch));
    report("Group-by", group_by::is_right(ex, 500'000, 10'000, group_by::spread::zipf, launch));
    report("TPC-H queries", tpch_queries::is_right(ex, 10'000, launch));
    report("Conjugate gradient", conjugate_gradient::is_right(ex, 32, 100, launch));
    report("Nearest neighbours", nearest_neighbours::is_right(ex, 10'000, 50, 10, launch));
    report("Token sampling", token_sampling::is_right(ex, 8, launch));
    return wrong;
  });
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
