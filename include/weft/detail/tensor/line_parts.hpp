// Reductions, scans and copies of lines, in which one thread takes one short part of a line. Neighbouring threads take
// neighbouring lines. The parts' totals form shorter lines, which are treated in turn, so rounding errors grow as the
// logarithm of the length. The host runs these, and so does the GPU for objects and for large items.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/backend/map.hpp>
#include <weft/detail/core/accumulator.hpp>
#include <weft/detail/core/length.hpp>
#include <weft/detail/core/lines.hpp>
#include <weft/detail/core/scan_kind.hpp>
#include <weft/detail/memory/buffer.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

struct line_parts {
  static constexpr std::int64_t part_items = 64;

  struct part {
    line_start start;  // of its line
    std::int64_t begin;
    std::int64_t end;
  };

  explicit line_parts(const line_layout& layout) : lines(layout), per_line(ceil_div(layout.along.extent, part_items)) {}

  [[nodiscard]] std::int64_t count() const { return lines.count() * per_line; }

  // Parts are numbered as `line_layout::index_of_part` does.
  [[nodiscard]] WEFT_HOST_DEVICE part operator[](std::int64_t index) const {
    const std::int64_t row = index / lines.inner.extent;
    const std::int64_t begin = row % per_line * part_items;
    return {lines.start_of(row / per_line, index % lines.inner.extent), begin,
            min(begin + part_items, lines.along.extent)};
  }

  line_layout lines;
  std::int64_t per_line;
};

template <class T, class In, class Out, class Term, class Init, class Op>
struct reduce_line_part {
  using accessor_result = void;
  line_parts parts;
  In in;
  Out out;
  T* totals;  // gets the parts' totals in place of `out`, unless it is null
  Term term;
  Init init;
  mutable Op op;

  WEFT_HOST_DEVICE void operator()(auto accessor, std::int64_t index) const {
    const auto [start, begin, end] = parts[index];
    const std::int64_t stride = parts.lines.along.in_stride;
    T total = term(accessor, accessor.read(in, start.in + begin * stride), begin);
    for (std::int64_t i = begin + 1; i < end; ++i) {
      T next = term(accessor, accessor.read(in, start.in + i * stride), i);
      total = accessor.template convert<T>(accessor.call(op, total, next));
    }
    if (totals != nullptr) return accessor.write(totals, index, total);
    if constexpr (!std::is_same_v<Init, none>)
      total = accessor.template convert<T>(accessor.call(op, accessor.template convert<T>(init), total));
    accessor.write(out, start.out, total);
  }
};

template <scan_kind Kind, class T, class In, class Out, class Init, class Op>
struct scan_line_part {
  using accessor_result = void;
  line_parts parts;
  In in;
  Out out;
  const T* scanned_totals;
  Init init;
  mutable Op op;

  WEFT_HOST_DEVICE void operator()(auto accessor, std::int64_t index) const {
    const line_parts::part part = parts[index];
    const dimension along = parts.lines.along;
    const auto combine = [&](T left, T right) { return accessor.template convert<T>(accessor.call(op, left, right)); };
    const auto item_at = [&](std::int64_t i) {
      return accessor.template convert<T>(accessor.read(in, part.start.in + i * along.in_stride));
    };
    const auto scan_from = [&](std::int64_t begin, T prefix) {
      for (std::int64_t i = begin; i < part.end; ++i) {
        const T inclusive = combine(prefix, item_at(i));
        accessor.write(out, part.start.out + i * along.out_stride, Kind == scan_kind::inclusive ? inclusive : prefix);
        prefix = inclusive;
      }
    };
    const std::int64_t previous = index - parts.lines.inner.extent;
    if constexpr (!std::is_same_v<Init, none>) {
      const T first = accessor.template convert<T>(init);
      scan_from(part.begin, part.begin == 0 ? first : combine(first, scanned_totals[previous]));
    } else if (part.begin > 0) {
      scan_from(part.begin, scanned_totals[previous]);
    } else {
      const T first = item_at(0);
      accessor.write(out, part.start.out, first);
      scan_from(1, first);
    }
  }
};

template <class In, class Out>
struct copy_line_part {
  using accessor_result = void;
  line_parts parts;
  In in;
  Out out;

  WEFT_HOST_DEVICE void operator()(auto accessor, std::int64_t index) const {
    const auto [start, begin, end] = parts[index];
    const dimension along = parts.lines.along;
    for (std::int64_t i = begin; i < end; ++i)
      accessor.write(out, start.out + i * along.out_stride, accessor.read(in, start.in + i * along.in_stride));
  }
};

// Returns scratch for the parts' totals, if a line has several. Objects start as copies of the input.
template <class T, execution_policy Policy, class In>
auto totals_for(const Policy& policy, const line_parts& parts, [[maybe_unused]] const In& in) {
  const std::int64_t count = parts.per_line > 1 ? parts.count() : 0;
  if constexpr (bytewise_copyable<T>) {
    return detail::scratch<T>(policy, count);
  } else {
    return detail::spare_for<T>(policy, in, {count});
  }
}

template <class T, execution_policy Policy, class In, class Out, class Term, class Init, class Op>
void reduce_lines_in_parts(const Policy& policy, const line_layout& lines, const In& in, const Out& out,
                           const Term& term, const Init& init, const Op& op) {
  const line_parts parts(lines);
  const auto totals = detail::totals_for<T>(policy, parts, in);
  detail::for_each_index(policy, {parts.count()},
                         reduce_line_part<T, In, Out, Term, Init, Op>{parts, in, out, totals.data(), term, init, op});
  if (parts.per_line > 1) {
    detail::reduce_lines_in_parts<T>(policy, lines.of_parts(parts.per_line), static_cast<const T*>(totals.data()), out,
                                     item_as<T>{}, init, op);
  }
}

template <scan_kind Kind, class T, execution_policy Policy, class In, class Out, class Init, class Op>
void scan_lines_in_parts(const Policy& policy, const line_layout& lines, const In& in, const Out& out, const Init& init,
                         const Op& op) {
  const line_parts parts(lines);
  const auto totals = detail::totals_for<T>(policy, parts, in);
  if (parts.per_line > 1) {
    detail::for_each_index(
        policy, {parts.count()},
        reduce_line_part<T, In, T*, item_as<T>, none, Op>{parts, in, nullptr, totals.data(), {}, {}, op});
    detail::scan_lines_in_parts<scan_kind::inclusive, T>(policy, lines.of_parts(parts.per_line).in_place(),
                                                         static_cast<const T*>(totals.data()), totals.data(), none{},
                                                         op);
  }
  detail::for_each_index(policy, {parts.count()},
                         scan_line_part<Kind, T, In, Out, Init, Op>{parts, in, out, totals.data(), init, op});
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
