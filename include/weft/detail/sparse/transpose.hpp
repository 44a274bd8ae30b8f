// The transpose of a CSR matrix in scratch, by a stable sort of its entries by column. Atomic additions into the output
// would be faster, but would not give the same bits on every run, nor keep a semiring's operands in order.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <type_traits>
#include <weft/detail/sort/methods.hpp>
#include <weft/detail/sparse/check_offsets.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// Lists an entry's column, position and row. One that is in no row, or has a bad column, sorts after all the others.
template <class Csr, class Index>
struct list_entry {
  using accessor_result = void;

  Csr a;
  const std::uint32_t* rejected;
  Index* keys;
  Index* positions;
  Index* rows;

  WEFT_HOST_DEVICE void operator()(auto accessor, std::int64_t entry) const {
    keys[entry] = static_cast<Index>(a.cols);
    positions[entry] = static_cast<Index>(entry);
    if (*rejected != 0 || entry < a.offset(accessor, 0) || entry >= a.offset(accessor, a.rows)) return;
    const auto column = accessor.read(a.columns, entry);
    if (detail::is_index_or_report(column, a.cols, a.column_faults)) keys[entry] = static_cast<Index>(column);
    rows[entry] = static_cast<Index>(
        detail::bisect(0, a.rows, [&](std::int64_t row) { return a.offset(accessor, row + 1) <= entry; }));
  }
};

// The offset of a row among sorted keys, of which each row has `keys_per_row`. If `rejected` is set the offset is bad
// too, so that a product writes nothing.
template <class Key>
struct offset_among_keys {
  const Key* keys;
  std::int64_t count;
  Key keys_per_row;
  const std::uint32_t* rejected = nullptr;

  WEFT_HOST_DEVICE std::int64_t operator()(std::int64_t row) const {
    if (rejected != nullptr && *rejected != 0) return count + 1;
    return detail::bisect(0, count, [&](std::int64_t i) { return keys[i] < static_cast<Key>(row) * keys_per_row; });
  }
};

template <class View>
struct item_at_position {
  using accessor_result = value_t<View>;

  View view;

  WEFT_HOST_DEVICE accessor_result operator()(auto accessor, std::int64_t position) const {
    return accessor.read(view, position);
  }
};

// Calls `use(transpose)`. Until then it writes only scratch.
template <execution_policy Policy, class Offsets, class Columns, class Values, class Use>
void with_transpose(const Policy& policy, const csr_arrays<Offsets, Columns, Values>& a, const Use& use) {
  using Index =
      std::conditional_t<sizeof(value_t<Offsets>) <= 4 && sizeof(value_t<Columns>) <= 4, std::uint32_t, std::uint64_t>;
  const std::int64_t n = a.entries.bound;
  if (const std::int64_t most = max(a.rows, a.cols, n);
      static_cast<std::uint64_t>(most) >= std::numeric_limits<Index>::max())
    reject(a.offset_faults.argument_name, "must have 64 bits to transpose a matrix with a size of ", most);
  const auto keys = detail::scratch<Index>(policy, n);
  const auto positions = detail::scratch<Index>(policy, n);
  const auto rows = detail::scratch<Index>(policy, n);
  const auto offsets = detail::scratch<Index>(policy, a.cols + 1);
  const auto rejected = detail::cleared_flag(policy);

  const check_some_offsets<csr_arrays<Offsets, Columns, Values>> check{a, rejected.data()};
  detail::for_each_index(policy, {check.calls()}, check);
  using List = list_entry<csr_arrays<Offsets, Columns, Values>, Index>;
  detail::for_each_index(policy, {n}, List{a, rejected.data(), keys.data(), positions.data(), rows.data()});
  detail::sort_items<true>(policy, whole_range<>{a.offset_faults.argument_name.call},
                           columns{keys.data(), positions.data()}, {n}, std::less<>{});
  detail::map(policy, detail::transformed(offset_among_keys<Index>{keys.data(), n, 1, rejected.data()}, index_view{0}),
              offsets.data(), {a.cols + 1});
  const auto in_order = [&]<class View>(View view) {
    return detail::transformed(item_at_position<View>{view}, positions.data());
  };
  use(csr_arrays<Index*, decltype(in_order(rows.data())), decltype(in_order(a.values))>{a.cols,
                                                                                        a.rows,
                                                                                        {n},
                                                                                        offsets.data(),
                                                                                        in_order(rows.data()),
                                                                                        in_order(a.values),
                                                                                        a.offset_faults,
                                                                                        a.column_faults});
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
