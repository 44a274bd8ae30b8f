// The sweep: cases that nobody chose. The environment variable WEFT_SWEEP_SEED draws other ones.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <random>
#include <string>

#include "support/cases.hpp"

namespace weft_bench {

// A vector's length, and how many items past an aligned address it starts.
struct extent {
  std::int64_t n;
  int shift = 0;

  [[nodiscard]] std::string name() const { return std::to_string(n) + (shift == 0 ? "" : " unaligned"); }
};

// The standard's distributions differ between libraries, so these use only the engine.
class draws {
 public:
  // Each `subject` has its own sequence, so that a new one leaves the others' cases as they were.
  explicit draws(const std::string& subject);

  double fraction() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }
  bool chance(double share) { return fraction() < share; }
  int below(std::size_t end) { return static_cast<int>(engine_() % end); }
  char letter(const std::string& letters) { return letters[below(letters.size())]; }

  template <std::integral T>
  T log_uniform(T low, T high) {
    const double ratio = (static_cast<double>(high) + 1) / static_cast<double>(low);
    return static_cast<T>(static_cast<double>(low) * std::pow(ratio, fraction()));
  }

  extent vector(std::int64_t longest = 1 << 26) {
    return {log_uniform<std::int64_t>(1000, longest), chance(0.25) ? 1 : 0};
  }

  // Returns `make(T())` for one of the types.
  template <class... Types, class Make>
  auto with_one_of(Make make) {
    using result = std::common_type_t<std::invoke_result_t<Make&, Types>...>;
    const std::array<std::function<result()>, sizeof...(Types)> choices{[&] { return make(Types()); }...};
    return choices.at(below(choices.size()))();
  }

 private:
  std::mt19937_64 engine_;
};

struct drawn_case {
  std::string shape;
  std::function<comparison()> prepare;
};

struct sweep_info {
  std::string family;
  std::string call;
  int cases;
  std::string peer = "CUB";
};

void add_to_sweep(const sweep_info& info, const std::function<drawn_case(draws&)>& draw);

// Keeps a ratio for `print_worst_of_sweep`, if the case belongs to the sweep.
void note_ratio(const std::string& name, double ratio);
void print_worst_of_sweep();

}  // namespace weft_bench
