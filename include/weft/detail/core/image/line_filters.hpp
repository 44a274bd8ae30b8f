// Filters that work down the columns and then along the rows: weighted sums, means, minima and maxima.
//
// Each has a `value_type` for its partial results, `start` and `finish` to convert to and from that, and an `identity`.
// One with weights has `weight`, and any other has an associative `combine`.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/core/image/tiles.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// Weights that are small integers times one scale. Their sum along each axis is at most 256, so a float holds every
// partial result of bytes exactly.
struct alignas(16) byte_weights {
  static constexpr int max_taps = 49;

  std::uint8_t taps[2][max_taps];  // vertical, then horizontal
  float scale;

  // Returns whether each `weight(axis, tap)` is such an integer, and takes them if so.
  template <class Weight>
  bool assign(window_size window, const Weight& weight) {
    for (int axis = 0; axis < 2; ++axis) {
      const int count = axis == 0 ? window.rows : window.cols;
      int total = 0;
      if (count > max_taps) return false;
      for (int tap = 0; tap < count; ++tap) {
        const float wanted = weight(axis, tap);
        total += taps[axis][tap] = detail::saturate<std::uint8_t>(wanted);
        if (detail::is_nan(wanted) || wanted != static_cast<float>(taps[axis][tap]) || total > 256) return false;
      }
    }
    return true;
  }
};

// A view of weights that the host can read.
template <class View>
concept held_by_value = requires(View view) { requires decltype(view.function)::is_held_by_value; };

struct weighted_taps {
  using value_type = float;
  static constexpr bool has_weights = true;
  static constexpr float identity = 0;

  WEFT_HOST_DEVICE static float start(sample auto value) { return detail::to_float(value); }

  template <class Out>
  WEFT_HOST_DEVICE static Out finish(float sum) {
    return detail::saturate<Out>(sum);
  }
};

// The weights are views, from the top and from the left of the window.
template <class Vertical, class Horizontal>
struct separable_weights : weighted_taps {
  Vertical vertical;
  Horizontal horizontal;

  // The vertical weights come first.
  [[nodiscard]] WEFT_HOST_DEVICE float weight(auto accessor, window_size window, int i) const {
    return i < window.rows ? detail::saturate<float>(accessor.read(vertical, i))
                           : detail::saturate<float>(accessor.read(horizontal, i - window.rows));
  }

  bool as_bytes(window_size window, byte_weights& bytes) const
    requires held_by_value<Vertical> && held_by_value<Horizontal>
  {
    bytes.scale = 0x1p-16F;
    return bytes.assign(window, [&](int axis, int tap) {
      return 256 * (axis == 0 ? vertical.function(none{}, tap) : horizontal.function(none{}, tap));
    });
  }
};

template <class Vertical, class Horizontal>
separable_weights<Vertical, Horizontal> weigh_separably(const Vertical& vertical, const Horizontal& horizontal) {
  return {{}, vertical, horizontal};
}

// Nothing is subtracted, so a NaN or a huge value reaches only the windows that hold it.
template <class Sum>
struct window_mean {
  using value_type = Sum;
  static constexpr bool has_weights = false;
  static constexpr Sum identity = 0;

  float inverse_area;

  WEFT_HOST_DEVICE static Sum start(sample auto value) { return static_cast<Sum>(value); }
  WEFT_HOST_DEVICE static Sum combine(Sum a, Sum b) { return a + b; }

  template <class Out>
  [[nodiscard]] WEFT_HOST_DEVICE Out finish(Sum sum) const {
    return detail::saturate<Out>(static_cast<float>(sum) * inverse_area);
  }

  bool as_bytes(window_size window, byte_weights& bytes) const {
    bytes.scale = inverse_area;
    return bytes.assign(window, [](int /*axis*/, int /*tap*/) { return 1.0F; });
  }
};

template <sample T, bool IsMax>
struct window_extreme {
  using value_type = std::uint32_t;
  static constexpr bool has_weights = false;
  static constexpr value_type identity = IsMax ? 0 : ~0U;

  WEFT_HOST_DEVICE static value_type start(T value) { return detail::rank_key(value); }
  WEFT_HOST_DEVICE static value_type combine(value_type a, value_type b) { return IsMax ? max(a, b) : min(a, b); }

  template <class Out>
  WEFT_HOST_DEVICE static Out finish(value_type key) {
    return detail::saturate<Out>(detail::from_rank_key<T>(key));
  }
};

// Adds one tap to a partial result. Taps come in order, so all back ends round a weighted sum in the same way.
template <class Filter, class Value>
WEFT_HOST_DEVICE Value add_tap(Value partial, [[maybe_unused]] float weight, Value value) {
  if constexpr (Filter::has_weights) {
    return detail::fused(weight, value, partial);
  } else {
    return Filter::combine(partial, value);
  }
}

// `Width` lines that are filtered side by side.
template <class Value, int Width>
struct alignas(sizeof(Value) * Width) line_values {
  Value lines[Width];

  template <class Filter>
  WEFT_HOST_DEVICE void add(float weight, const line_values& other) {
    for (int i = 0; i < Width; ++i) lines[i] = detail::add_tap<Filter>(lines[i], weight, other.lines[i]);
  }
};

// Adds `taps` taps to each of `Run` neighbouring outputs. Output r takes `load(r)` to `load(r + taps - 1)`, and each of
// those is loaded once.
template <class Filter, int Run, class Values, class Load>
WEFT_HOST_DEVICE void add_taps(Values (&outputs)[Run], const float* weights, int taps, const Load& load) {
  Values ring[Run];
  WEFT_DETAIL_UNROLL
  for (int r = 0; r + 1 < Run; ++r) ring[r] = load(r);
  WEFT_DETAIL_NO_UNROLL
  for (int first = 0; first < taps; first += Run) {
    WEFT_DETAIL_UNROLL
    for (int k = 0; k < Run; ++k) {
      if (first + k >= taps) return;
      ring[(k + Run - 1) % Run] = load(first + k + Run - 1);
      const float weight = Filter::has_weights ? weights[first + k] : 0;
      WEFT_DETAIL_UNROLL
      for (int r = 0; r < Run; ++r) outputs[r].template add<Filter>(weight, ring[(k + r) % Run]);
    }
  }
}

// Sets the outputs of a filter without weights, whose window is at least `Run` long. Each window is a suffix of the
// first `Run` inputs and a prefix of the others, as in the method of van Herk (1992) and of Gil and Werman (1993).
template <class Filter, int Run, class Values, class Load>
WEFT_HOST_DEVICE void join_suffixes_and_prefixes(Values (&outputs)[Run], Values prefix, int taps, const Load& load) {
  WEFT_DETAIL_UNROLL
  for (int r = Run - 1; r >= 0; --r) {
    outputs[r] = load(r);
    if (r + 1 < Run) outputs[r].template add<Filter>(0, outputs[r + 1]);
  }
  for (int i = Run; i < taps; ++i) prefix.template add<Filter>(0, load(i));
  WEFT_DETAIL_UNROLL
  for (int r = 0; r < Run; ++r) {
    if (r > 0) prefix.template add<Filter>(0, load(taps - 1 + r));
    outputs[r].template add<Filter>(0, prefix);
  }
}

// Sets `Run` neighbouring outputs.
template <class Filter, int Run, class Values, class Load>
WEFT_HOST_DEVICE void filter_run(Values (&outputs)[Run], const float* weights, int taps, const Load& load) {
  Values identity;
  for (auto& line : identity.lines) line = Filter::identity;
  if constexpr (!Filter::has_weights) {
    if (taps >= Run) return detail::join_suffixes_and_prefixes<Filter>(outputs, identity, taps, load);
  }
  for (Values& output : outputs) output = identity;
  detail::add_taps<Filter>(outputs, weights, taps, load);
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
