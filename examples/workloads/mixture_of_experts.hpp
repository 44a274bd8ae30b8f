// One mixture-of-experts layer. A router picks a few experts for each token. Each of those is a gated feed-forward
// network, and a softmax of the router's scores weighs their outputs.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>
#include <weft/blas.hpp>
#include <weft/random.hpp>
#include <weft/search.hpp>
#include <weft/sort.hpp>
#include <weft/transform.hpp>
#include <weft/vector.hpp>
#include <weft/views.hpp>

namespace mixture_of_experts {

// CUDA's and PyTorch's types work too. This one needs neither.
struct bfloat16 {
  std::uint16_t bits;
};

}  // namespace mixture_of_experts

template <>
struct weft::number_traits<mixture_of_experts::bfloat16> {
  using accumulator = float;
  static constexpr weft::float_format format{.exponent_bits = 8, .fraction_bits = 7};
};

namespace mixture_of_experts {

inline constexpr std::int64_t experts = 16;
inline constexpr std::int64_t chosen = 2;  // for each token
inline constexpr std::int64_t width = 128;
inline constexpr std::int64_t hidden = 96;

// Each matrix has a row for each of its outputs, as in PyTorch.
template <class Vector>
struct layer {
  Vector router;  // experts x width
  Vector up;      // for each expert 2 hidden x width, in which the rows of the gate and of the value alternate
  Vector down;    // for each expert width x hidden
};

struct swiglu {
  WEFT_HOST_DEVICE float operator()(std::int64_t /*expert*/, std::int64_t /*row*/, std::int64_t /*col*/, float gate,
                                    float value) const {
    return gate / (1 + expf(-gate)) * value;
  }
};

// `inputs` and `outputs` have a row for each token. A *slot* is one of a token's choices.
template <class Policy, class Vector, class Outputs>
void run(const Policy& ex, const layer<Vector>& weights, const Vector& inputs, Outputs& outputs) {
  namespace views = weft::views;
  using weft::no_init, weft::blas::op;
  constexpr auto by_rows = weft::layout::row_major;
  const std::int64_t tokens = std::ssize(inputs) / width;
  const std::int64_t slots = tokens * chosen;

  auto logits = weft::make_vector<float>(ex, tokens * experts, no_init);
  auto scores = weft::make_vector<float>(ex, slots, no_init);
  auto expert_of = weft::make_vector<int>(ex, slots, no_init);
  weft::blas::gemm(ex, by_rows, op::none, op::trans, tokens, experts, width, 1, inputs.data(), width,
                   weights.router.data(), width, 0, logits.data(), experts);
  weft::segmented_top_k(ex, logits, views::even_offsets(tokens, experts), chosen, scores, expert_of);

  // Each expert's tokens become consecutive rows.
  auto slot_of_row = weft::make_vector<int>(ex, slots, no_init);
  auto row_of_slot = weft::make_vector<int>(ex, slots, no_init);
  auto offsets = weft::make_vector<int>(ex, experts + 1, no_init);
  auto rows = weft::make_vector<bfloat16>(ex, slots * width, no_init);
  weft::sequence(ex, slot_of_row);
  weft::sort_by_key(ex, expert_of, slot_of_row);
  weft::lower_bound(ex, expert_of, views::iota(experts + 1), offsets);
  weft::scatter(ex, views::iota(slots), slot_of_row, row_of_slot);
  const bfloat16* x = inputs.data();
  const int* slot = slot_of_row.data();
  weft::tabulate(ex, rows,
                 [=] WEFT_HOST_DEVICE(std::int64_t i) { return x[slot[i / width] / chosen * width + i % width]; });

  auto activations = weft::make_vector<bfloat16>(ex, slots * hidden, no_init);
  auto results = weft::make_vector<float>(ex, slots * width, no_init);
  weft::blas::gemm_grouped(ex, by_rows, op::none, op::trans, slots, 2 * hidden, width, 1, rows.data(), width,
                           weights.up.data(), width, 2 * hidden * width, 0, activations.data(), hidden, offsets.data(),
                           experts, weft::linalg::gated{swiglu{}});
  weft::blas::gemm_grouped(ex, by_rows, op::none, op::trans, slots, width, hidden, 1, activations.data(), hidden,
                           weights.down.data(), hidden, width * hidden, 0, results.data(), width, offsets.data(),
                           experts);

  const float* score = scores.data();
  const int* row = row_of_slot.data();
  const float* y = results.data();
  weft::tabulate(ex, outputs, [=] WEFT_HOST_DEVICE(std::int64_t i) {
    const std::int64_t first = i / width * chosen;
    float sum = 0;
    float total_weight = 0;
    for (std::int64_t choice = first; choice < first + chosen; ++choice) {
      const float weight = expf(score[choice] - score[first]);
      sum += weight * y[row[choice] * width + i % width];
      total_weight += weight;
    }
    return sum / total_weight;
  });
}

inline std::vector<double> serially(const layer<std::vector<float>>& weights, const std::vector<float>& inputs) {
  const auto dot = [](const auto* x, const float* y, std::int64_t n) { return std::inner_product(x, x + n, y, 0.0); };
  std::vector<double> outputs(inputs.size());
  for (std::int64_t first = 0; first < std::ssize(inputs); first += width) {
    const auto logit = [&](std::int64_t expert) { return dot(&inputs[first], &weights.router[expert * width], width); };
    std::vector<std::int64_t> best(experts);
    std::iota(best.begin(), best.end(), 0);
    std::ranges::stable_sort(best, std::greater<>{}, logit);
    best.resize(chosen);
    double total_weight = 0;
    for (const std::int64_t expert : best) total_weight += std::exp(logit(expert));
    for (const std::int64_t expert : best) {
      std::vector<double> activations(hidden);
      for (std::int64_t h = 0; h < hidden; ++h) {
        const float* const pair = &weights.up[(expert * hidden + h) * 2 * width];
        const double gate = dot(&inputs[first], pair, width);
        activations[h] = gate / (1 + std::exp(-gate)) * dot(&inputs[first], pair + width, width);
      }
      const double weight = std::exp(logit(expert)) / total_weight;
      for (std::int64_t i = 0; i < width; ++i)
        outputs[first + i] += weight * dot(activations.data(), &weights.down[(expert * width + i) * hidden], hidden);
    }
  }
  return outputs;
}

// `launch(work)` must see to it that `work(ex)` runs.
template <class Policy, class Launch>
bool is_right(const Policy& ex, std::int64_t tokens, Launch launch) {
  // Sixteenths make the router's sums exact, so that any order of additions picks the same experts.
  const auto random = [](std::int64_t n, std::uint32_t stream) {
    std::vector<float> values(n);
    weft::copy(weft::seq, weft::views::uniform(n, weft::seed{8, stream}, -8, 8), values);
    for (float& value : values) value /= 16;
    return values;
  };
  const auto rounded = [&](const std::vector<float>& values) {
    std::vector<bfloat16> narrow(values.size());
    weft::copy(weft::seq, values, narrow);
    return weft::make_vector<bfloat16>(ex, narrow);
  };
  const layer<std::vector<float>> exact{random(experts * width, 0), random(experts * 2 * hidden * width, 1),
                                        random(experts * width * hidden, 2)};
  const std::vector<float> exact_inputs = random(tokens * width, 3);
  auto inputs = rounded(exact_inputs);
  const layer<decltype(inputs)> weights{rounded(exact.router), rounded(exact.up), rounded(exact.down)};
  auto outputs = weft::make_vector<float>(ex, tokens * width);
  launch([&](const Policy& on) { run(on, weights, inputs, outputs); });

  // The outputs are about 1, and the activations were rounded to 8 bits.
  return std::ranges::equal(outputs.to_host(), serially(exact, exact_inputs),
                            [](double x, double y) { return std::abs(x - y) < 0.05; });
}

}  // namespace mixture_of_experts
