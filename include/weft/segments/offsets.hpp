// Turning the sizes of segments into their offsets.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <concepts>
#include <cstdint>
#include <stdexcept>
#include <type_traits>
#include <weft/detail/backend/reduce.hpp>
#include <weft/detail/backend/scan.hpp>
#include <weft/detail/transform/map.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

// A sum of sizes saturates at this value. A negative size maps to a greater value still, which the sum then keeps, so
// one reduction finds both errors.
inline constexpr std::uint64_t saturated_total = std::uint64_t{1} << 63;

struct as_size {
  using accessor_result = std::uint64_t;

  template <word_integer T>
  WEFT_HOST_DEVICE std::uint64_t operator()(auto /*accessor*/, T size) const {
    const auto bits = static_cast<std::uint64_t>(size);
    return bits < saturated_total ? bits : is_signed<T> ? max(bits, saturated_total + 1) : saturated_total;
  }
};

struct add_sizes {
  WEFT_HOST_DEVICE std::uint64_t operator()(std::uint64_t a, std::uint64_t b) const {
    return max(max(a, b), min(a + b, saturated_total));
  }
};

// Reports a fault if the total shows a negative size, or does not fit the offsets or the target of `into`. `Target` is
// `none` if there is no `into`.
template <class Offset, class Target>
struct total_check {
  fault_reporter sizes;
  fault_reporter offsets;
  fault_reporter target;

  WEFT_HOST_DEVICE bool passes(std::uint64_t total) const {  // NOLINT(modernize-use-nodiscard): the host throws
    constexpr auto max_total = min<std::uint64_t>(max_value_of<Offset>, saturated_total - 1);
    if (total > saturated_total) {
      sizes.report(fault_kind::negative_size, static_cast<std::int64_t>(total));
    } else if (total > max_total) {
      offsets.report(fault_kind::too_many_items, total, max_total, total == saturated_total ? 1 : 0);
    }
    return total <= max_total && detail::fits_or_report<Target>(target, total);
  }
};

// Stores the length for the scan to read: the number of sizes, or -1 if their total is bad, so that nothing is written.
template <class Check>
struct store_scan_length {
  using accessor_result = void;
  Check check;
  const std::uint64_t* total;
  length n;
  std::int64_t* count;

  WEFT_HOST_DEVICE void operator()(auto /*accessor*/, std::int64_t /*only*/) const {
    *count = check.passes(*total) ? n.read() : -1;
  }
};

template <class Out, class Target>
struct store_total {
  using accessor_result = void;
  const std::uint64_t* total;
  const std::int64_t* count;
  Out out;
  Target* target;

  WEFT_HOST_DEVICE void operator()(auto accessor, std::int64_t /*only*/) const {
    if (*count < 0) return;
    accessor.write(out, *count, *total);
    accessor.write(target, 0, *total);
  }
};

template <class Out>
struct write_last_offset {
  using accessor_result = void;
  Out out;
  length n;
  std::uint64_t total;

  WEFT_HOST_DEVICE void operator()(auto accessor, std::int64_t /*only*/) const { accessor.write(out, n.read(), total); }
};

}  // namespace detail

/// Sets `offsets[s]` to the sum of the sizes before `sizes[s]`, and one more offset to their total, which it returns.
/// `offsets` must be longer than `sizes`, and may start where it does. Waits unless given `into`. Throws
/// std::invalid_argument for a wrong length, forbidden overlap, unreachable memory or a negative size, std::bad_alloc
/// for scratch, and std::overflow_error for a total that the offsets or the target cannot hold. Nothing is then
/// written. With `into` on the GPU, a bad size or total is thrown at the next wait.
template <execution_policy Policy, detail::integer_range Sizes, output_range Offsets,
          detail::destination Result = detail::returned>
  requires detail::word_integer<detail::range_value_t<Offsets>>
auto sizes_to_offsets(const Policy& policy, const Sizes& sizes, Offsets&& offsets, Result result = {}) {
  using Offset = detail::range_value_t<Offsets>;
  using Target = typename Result::value_type;
  const detail::checks check(policy, "sizes_to_offsets");
  const auto in = check.input("sizes", sizes);
  const auto out = check.output("offsets", offsets, in.n.plus(1));
  out.require_same_as_or_disjoint_from(in);
  const auto destination = check.template result_for<std::uint64_t>(result);

  const auto sum_sizes = [&](auto where) {
    return detail::reduce(policy, detail::transformed(detail::as_size{}, in.view), in.n, std::uint64_t{0},
                          detail::add_sizes{}, where);
  };
  const auto sizes_as_offsets = [&] {
    if constexpr (std::same_as<detail::value_t<decltype(in.view)>, detail::none>) {
      return detail::transformed(detail::as_size{}, in.view);
    } else {
      return in.view;
    }
  }();
  const auto scan_first = [&](detail::length n) {
    detail::scan<detail::scan_kind::exclusive>(policy, sizes_as_offsets, out.view, n, Offset{0}, std::plus<>{});
  };

  if constexpr (detail::is_stored<Result>) {
    const auto total = detail::scratch<std::uint64_t>(policy, 2);
    auto* count = reinterpret_cast<std::int64_t*>(total.data() + 1);
    using Check = detail::total_check<Offset, Target>;
    const Check checker{check.faults("sizes"), check.faults("offsets"), destination.overflow};
    sum_sizes(weft::into(total.data()));
    detail::for_each_index(policy, {1}, detail::store_scan_length<Check>{checker, total.data(), in.n, count});
    scan_first({in.n.bound, count});
    detail::for_each_index(
        policy, {1},
        detail::store_total<decltype(out.view), Target>{total.data(), count, out.view, destination.target});
  } else {
    const std::uint64_t total = sum_sizes(detail::returned{});
    detail::total_check<Offset, Target>{{in.argument_name}, {out.argument_name}, {}}.passes(total);
    scan_first(in.n);
    detail::for_each_index(policy, {1}, detail::write_last_offset<decltype(out.view)>{out.view, in.n, total});
    return detail::deliver_value(destination, static_cast<std::int64_t>(total));
  }
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
