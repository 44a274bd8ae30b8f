// Runs one mixture-of-experts layer, and checks it against plain serial code. On a GPU it is one graph.
#include "workloads/mixture_of_experts.hpp"

#include <exception>
#include <iostream>

#include "best_policy.hpp"

int main() try {
  return run_on_best_policy([](const auto& ex) {
    const bool is_right = mixture_of_experts::is_right(ex, 500, [&](const auto& work) { run_whole(ex, work); });
    std::cout << "Mixture of experts: " << (is_right ? "right" : "WRONG") << '\n';
    return is_right ? 0 : 1;
  });
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
