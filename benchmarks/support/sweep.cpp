#include "support/sweep.hpp"

#include <algorithm>
#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <utility>
#include <vector>

namespace weft_bench {
namespace {

constexpr std::string_view group = "sweep/";
constexpr int printed_cases = 20;

std::vector<std::pair<double, std::string>> ratios;

}  // namespace

draws::draws(const std::string& subject) {                  // NOLINT(bugprone-random-generator-seed): the body seeds it
  const char* const seed = std::getenv("WEFT_SWEEP_SEED");  // NOLINT(concurrency-mt-unsafe)
  const std::string text = subject + (seed == nullptr ? "1" : seed);
  std::seed_seq sequence(text.begin(), text.end());
  engine_.seed(sequence);
}

// The report needs names of the form "family: case". Short calls get more samples, since their times vary most.
void add_to_sweep(const sweep_info& info, const std::function<drawn_case(draws&)>& draw) {
  draws random(info.call);
  for (int i = 0; i < info.cases; ++i) {
    const drawn_case drawn = draw(random);
    add_case(
        {std::string(group) + info.family + ": " + info.call + ", " + drawn.shape, info.peer, clock::device, 5, 3e-4},
        drawn.prepare);
  }
}

void note_ratio(const std::string& name, double ratio) {
  if (name.starts_with(group)) ratios.emplace_back(ratio, name.substr(group.size()));
}

void print_worst_of_sweep() {
  if (ratios.empty()) return;
  std::ranges::sort(ratios);
  std::cout << "\nOf the sweep's " << ratios.size() << " cases,";
  for (const double limit : {0.7, 0.9, 0.95})
    std::cout << ' ' << std::ranges::count_if(ratios, [=](const auto& r) { return r.first < limit; }) << " are under "
              << limit << ',';
  std::cout << " and the worst are:\n" << std::fixed << std::setprecision(2);
  ratios.resize(std::min<std::size_t>(ratios.size(), printed_cases));
  for (const auto& [ratio, name] : ratios) std::cout << ratio << "  " << name << '\n';
}

}  // namespace weft_bench
