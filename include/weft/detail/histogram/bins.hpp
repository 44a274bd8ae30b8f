// Finds the bin of a value. The result is that of exact arithmetic, on every policy and under any compiler flags.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <weft/detail/core/bisect.hpp>
#include <weft/detail/core/errors.hpp>
#include <weft/detail/core/exact_compare.hpp>
#include <weft/detail/core/fault.hpp>
#include <weft/detail/core/histogram.hpp>
#include <weft/detail/core/ordering.hpp>
#include <weft/detail/views/view.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// Even bins, for values and bounds of any types. The bin is estimated in double, and decided exactly near an edge.
class even_bins {
 public:
  using accessor_result = bin_index;

  template <built_in_number Low, built_in_number High>
  even_bins(Low low, High high, bin_index count) : edges_{detail::exactly(low), detail::exactly(high), count} {
    const double span = edges_.high.minus(edges_.low);
    const float_fields<double> scale(detail::ieee_divide(static_cast<double>(count), span));
    if (!float_fields(span).is_finite() || !scale.is_finite() || !detail::is_exactly_less(low, high)) {
      detail::reject({"histogram", "high"}, "is ", high, ", but must be finitely far above `low`, which is ", low);
    }
    if (!edges_.low.is_double() || !edges_.high.is_double() || !is_far_from_range_limits(span) ||
        !is_far_from_range_limits(edges_.low.parts[0]))
      return;
    scale_ = detail::ieee_divide(static_cast<double>(count), span);
    begin_ = origin_ = first_edge_ = edges_.low.parts[0];
    end_ = edges_.high.parts[0];
    exact_edges_ = 1;
    find_exact_edges(begin_, end_);
  }

  template <class Accessor, number T>
  WEFT_HOST_DEVICE bin_index operator()(Accessor accessor, const T& item) const {
    const bin_index bin = estimate(accessor, item);
    return bin != undecided_bin ? bin : search(edges_, detail::exactly(Accessor::template convert<widened_t<T>>(item)));
  }

  // Returns the value's bin, or `undecided_bin` for the few values that need an exact search. It has no branches, which
  // would stop a kernel from issuing its loads together.
  template <class Accessor, number T>
  [[nodiscard]] WEFT_HOST_DEVICE bin_index estimate(Accessor /*accessor*/, const T& item) const {
    const exact_number value = detail::exactly(Accessor::template convert<widened_t<T>>(item));
    const double real = value.parts[0];
    const auto is_below = [real](double bound) {
      return compiling_for_device ? real < bound
                                  : detail::total_order_less(real, bound);  // kernels never flush doubles
    };

    // Adding `magic` leaves the position among the bins in the low mantissa bits, in fixed point, with an error of less
    // than its last bit.
    constexpr int fraction_bits = 16;
    constexpr double magic = 0x1p36;
    const double shifted =
        detail::reassociation_barrier(detail::reassociation_barrier(real - origin_) * scale_ + magic);
    const auto position = detail::from_bytes<std::uint64_t>(&shifted);
    const auto nearest = static_cast<bin_index>(position >> fraction_bits);
    const bool is_at_edge = position % (1 << fraction_bits) == 0;
    const double edge =
        first_edge_ + detail::reassociation_barrier(detail::reassociation_barrier(shifted - magic) * edge_step_);
    const bool is_below_edge = (compiling_for_device || is_at_edge) && ::fma(real, denominator_, -edge) < 0;

    const bool is_within = !is_below(begin_) && is_below(end_);
    bin_index bin = nearest - static_cast<bin_index>(is_at_edge && is_below_edge);
    if (is_at_edge && (nearest >= exact_edges_ || (!compiling_for_device && !is_far_from_range_limits(real))))
      bin = undecided_bin;
    if (!is_within) bin = no_bin;
    return fits_in_double<widened_t<T>> || value.is_double() ? bin : undecided_bin;
  }

 protected:
  [[nodiscard]] WEFT_HOST_DEVICE bin_index count() const { return edges_.count; }

 private:
  struct edges {
    exact_number low;
    exact_number high;
    bin_index count;

    // Returns whether edge k is greater than `value`, which is whether count * (value - low) < k * (high - low).
    [[nodiscard]] WEFT_HOST_DEVICE bool exceeds(std::int64_t k, const exact_number& value) const {
      if (value.has_exact_difference_from(low) && high.has_exact_difference_from(low))
        return detail::product_is_less(count, value.parts[0] - low.parts[0], k, high.parts[0] - low.parts[0]);
      return sum_is_negative({value, count}, {low, k - count}, {high, -k});
    }
  };

  // Finds the bin exactly. It tests a guess, which is nearly always right, before it falls back to a binary search.
  WEFT_DETAIL_OUT_OF_LINE WEFT_HOST_DEVICE static bin_index search(edges all, exact_number value) {
    if (!value.is_finite()) return no_bin;
    const double share = detail::ieee_divide(value.minus(all.low), all.high.minus(all.low));
    const auto guess = static_cast<std::int64_t>(clamp<double>(share * all.count, 0, all.count - 1));
    const auto is_reached = [&](std::int64_t k) { return !all.exceeds(k, value); };
    if (is_reached(guess) && !is_reached(guess + 1)) return static_cast<bin_index>(guess);
    const std::int64_t reached = detail::bisect(0, std::int64_t{all.count} + 1, is_reached);
    return reached == 0 || reached > all.count ? no_bin : static_cast<bin_index>(reached - 1);
  }

  // If the bounds have few significant bits, as floats and most integers do, the edges can be computed exactly in
  // double. Values on an edge then need no search.
  void find_exact_edges(double low, double high) {
    const int place = max(float_fields(low).place(), float_fields(high).place()) + highest_set_bit(edges_.count) + 2;
    const double unit = std::ldexp(1.0, place + float_fields<double>::min_subnormal_exponent);
    const auto is_whole = [&](double bound) {
      return float_fields(std::trunc(detail::ieee_divide(bound, unit)) * unit).rank() == float_fields(bound).rank();
    };
    if (!is_whole(low) || !is_whole(high)) return;
    exact_edges_ = edges_.count + 1;
    denominator_ = edges_.count;
    first_edge_ = low * denominator_;
    edge_step_ = high - low;
  }

  edges edges_;

  // The parameters of `estimate`. Their initial values leave every finite value undecided.
  double begin_ = std::numeric_limits<double>::lowest();
  double end_ = float_fields<double>::sum_of_infinities(true, false);
  double origin_ = 0;
  double scale_ = 0;

  // For each k below `exact_edges_`, edge k is (first_edge_ + k * edge_step_) / denominator_, and that numerator is
  // exact in double.
  bin_index exact_edges_ = 0;
  double first_edge_ = 0;
  double edge_step_ = 0;
  double denominator_ = 1;
};

// Even bins with integer bounds. Integer values of up to 64 bits then never need a search.
template <word_integer Bound>
class even_integer_bins : even_bins {
 public:
  using accessor_result = bin_index;

  even_integer_bins(Bound low, Bound high, bin_index count)
      : even_bins(low, high, count),
        low_(low),
        span_(static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low)),
        // Rounded up a little, so that a value on an edge cannot land in the bin below.
        high_scale_(detail::ieee_divide(static_cast<double>(count), static_cast<double>(span_)) * (1 + 0x1p-51)),
        needs_check_(static_cast<double>(span_) * count >= 0x1p48) {
    if (span_ % count == 0 && popcount64(span_ / count) == 1) shift_ = lowest_set_bit(span_ / count);
  }

  template <class Accessor, number T>
  WEFT_HOST_DEVICE bin_index operator()(Accessor accessor, const T& value) const {
    if constexpr (word_integer<T>) {
      return of_integer(value);
    } else {
      return even_bins::operator()(accessor, value);
    }
  }

  template <class Accessor, number T>
  [[nodiscard]] WEFT_HOST_DEVICE bin_index estimate(Accessor accessor, const T& value) const {
    if constexpr (word_integer<T>) {
      return of_integer(value);
    } else {
      return even_bins::estimate(accessor, value);
    }
  }

 private:
  template <word_integer T>
  [[nodiscard]] WEFT_HOST_DEVICE bin_index of_integer(T value) const {
    // The unsigned subtraction below would confuse a negative number with a huge unsigned one.
    if constexpr (is_signed<T> != is_signed<Bound> && (sizeof(T) == 8 || sizeof(Bound) == 8)) {
      if (static_cast<std::int64_t>(value) < 0) return no_bin;
    }
    const std::uint64_t distance = static_cast<std::uint64_t>(value) - static_cast<std::uint64_t>(low_);
    if (distance >= span_) return no_bin;
    if (shift_ >= 0) return static_cast<bin_index>(distance >> shift_);

    const bin_index bin = min(static_cast<bin_index>(static_cast<double>(distance) * high_scale_), count() - 1);
    if (!needs_check_) return bin;
    const uint128 scaled = uint128{distance} * count();
    return scaled < uint128{span_} * bin ? bin - 1 : scaled >= uint128{span_} * (bin + 1) ? bin + 1 : bin;
  }

  Bound low_;
  std::uint64_t span_;
  double high_scale_;
  bool needs_check_;  // the span is too wide for a double to find the bin exactly
  int shift_ = -1;    // log2 of a bin's width, if that is a power of two
};

template <built_in_number Low, built_in_number High>
auto even_bins_between(Low low, High high, bin_index count) {
  if constexpr (word_integer<Low> && word_integer<High>) {
    using Bound = std::common_type_t<Low, High>;
    return even_integer_bins<Bound>(detail::bound_as<Bound>({"histogram", "low"}, low),
                                    detail::bound_as<Bound>({"histogram", "high"}, high), count);
  } else {
    return even_bins(low, high, count);
  }
}

template <class Bins>
struct estimate_bin {
  using accessor_result = bin_index;
  Bins bins;

  WEFT_HOST_DEVICE bin_index operator()(auto accessor, const auto& value) const {
    return bins.estimate(accessor, value);
  }
};

// Returns a view of bins that uses `estimate`, and so never searches. A view with no estimate is returned as it is.
template <class View>
auto estimated(const View& bins) {
  return bins;
}

template <class Bins, class Values>
  requires std::same_as<Bins, even_bins> || (std::is_base_of_v<even_bins, Bins> && !word_integer<value_t<Values>>)
auto estimated(const transform_view<Bins, Values>& bins) {
  return detail::transformed(estimate_bin<Bins>{bins.function}, bins.source);
}

template <class Accessor, class A, class B>
WEFT_HOST_DEVICE bool is_below(Accessor accessor, const A& a, const B& b) {
  if constexpr (number<A> && number<B>) {
    return detail::is_exactly_less(Accessor::template convert<widened_t<A>>(a),
                                   Accessor::template convert<widened_t<B>>(b));
  } else {
    return natural_before<direction::ascending>{}(accessor, a, b);
  }
}

// Bins between given edges, found by binary search.
template <class Edges>
struct given_bins {
  using accessor_result = bin_index;
  Edges edges;
  std::int64_t count;

  WEFT_HOST_DEVICE bin_index operator()(auto accessor, auto& value) const {
    const std::int64_t reached = detail::bisect(
        0, count + 1, [&](std::int64_t i) { return !detail::is_below(accessor, value, accessor.read(edges, i)); });
    return reached == 0 || reached > count ? no_bin : static_cast<bin_index>(reached - 1);
  }
};

// Reports a fault if a bin's upper edge is below its lower one.
template <class Edges>
struct require_sorted_edges {
  using accessor_result = void;
  Edges edges;
  fault_reporter faults;

  template <class Accessor>
  WEFT_HOST_DEVICE void operator()(Accessor accessor, std::int64_t bin) const {
    const auto upper = Accessor::read(edges, bin + 1);
    if (!detail::is_below(accessor, upper, Accessor::read(edges, bin))) return;
    if constexpr (number<decltype(upper)>) {
      faults.report(fault_kind::falling_edge,
                    Accessor::template convert<widened_t<std::remove_const_t<decltype(upper)>>>(upper), bin + 1, 1);
    } else {
      faults.report(fault_kind::falling_edge, 0, bin + 1);
    }
  }
};

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
