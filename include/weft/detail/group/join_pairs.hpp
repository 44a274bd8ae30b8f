// The pairs of a join, from each row's representative. All policies share this.
//
// If any right key repeats, the right rows are sorted by representative, so that each key's rows are one rising run.
// That is decided where the work runs: those steps have the length `repeating_rows`, which is 0 if all keys differ.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/backend/map.hpp>
#include <weft/detail/backend/match_rows.hpp>
#include <weft/detail/backend/sort.hpp>
#include <weft/detail/group/keys.hpp>
#include <weft/detail/views/arguments.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

template <execution_policy Policy, class T>
using scratch_of = buffer<T, typename Policy::memory_type>;

// The representatives of both sides' rows. Those of the left have room for `more` entries after them.
template <execution_policy Policy>
struct matched_rows {
  template <class Left, class Right>
  matched_rows(const Policy& policy, const checked_range<Left>& left, const checked_range<Right>& right,
               bool wants_right, std::int64_t more = 0) {
    if (right.n.bound > max_right_rows)
      detail::reject(right.argument_name, "has ", right.n.bound, " elements, but the limit is ", +max_right_rows);
    using LeftKey = key_of_view<Left>;
    using Key = std::conditional_t<holds_keys_of<LeftKey, key_of_view<Right>>, LeftKey, key_of_view<Right>>;
    of_left = detail::scratch<right_row>(policy, left.n.bound + more);
    repeating_rows = detail::scratch<std::uint64_t>(policy, 1);
    auto left_keys = detail::ordered_keys<Key>(left.view);
    auto right_keys = detail::ordered_keys<Key>(right.view);
    of_right = detail::match_rows(policy, join_side<decltype(left_keys)>{left_keys, left.n},
                                  join_side<decltype(right_keys)>{right_keys, right.n},
                                  {of_left.data(), repeating_rows.data()}, wants_right);
  }

  scratch_of<Policy, right_row> of_left;
  scratch_of<Policy, right_row> of_right;
  scratch_of<Policy, std::uint64_t> repeating_rows;
};

struct alignas(8) run_of_rows {
  right_row begin;
  right_row end;
};

// Each *source* gives some pairs. The sources are the left rows, and in a full join then the right rows. A source's
// entry is its representative, or `no_row` if it has no match, or `no_pairs`.
struct pair_sources {
  static constexpr right_row no_pairs = no_row - 1;

  right_row* entries;
  std::int64_t first_right;  // of the sources
  bool keeps_unmatched;
  const std::uint64_t* repeating_rows;
  const right_row* sorted_rows;
  run_of_rows* runs;  // of each representative, in `sorted_rows`

  // The number of pairs of a source with this entry.
  WEFT_HOST_DEVICE right_row operator()(right_row entry) const {
    if (entry >= no_pairs) return entry == no_row && keeps_unmatched ? 1 : 0;
    return *repeating_rows != 0 ? runs[entry].end - runs[entry].begin : 1;
  }
};

// Takes several rows in each call, since a launch for one row each would take long even with none to do.
struct mark_run_ends {
  static constexpr int rows_per_call = 8;
  pair_sources sources;
  const right_row* sorted_representatives;

  WEFT_HOST_DEVICE void operator()(std::int64_t call) const {
    const auto n = static_cast<std::int64_t>(*sources.repeating_rows);
    for (std::int64_t i = call * rows_per_call; i < min((call + 1) * rows_per_call, n); ++i) {
      const right_row* const at = sorted_representatives + i;
      if (i == 0 || at[-1] != at[0]) sources.runs[*at].begin = static_cast<right_row>(i);
      if (i + 1 == n || at[1] != at[0]) sources.runs[*at].end = static_cast<right_row>(i + 1);
    }
  }
};

// The three steps that make the right rows' entries. Each starts unmatched.
struct start_right_source {
  pair_sources sources;
  length left_n;
  length right_n;

  WEFT_HOST_DEVICE void operator()(std::int64_t i) const {
    const bool is_right_row = i >= sources.first_right && i - sources.first_right < right_n.read();
    if (i >= left_n.read()) sources.entries[i] = is_right_row ? no_row : pair_sources::no_pairs;
  }
};

struct drop_matched_representative {
  pair_sources sources;

  WEFT_HOST_DEVICE void operator()(std::int64_t row) const {
    if (sources.entries[row] == no_row) return;
    right_row* const entry = sources.entries + sources.first_right + sources.entries[row];
    if (detail::load_atomically(entry) == no_row) detail::store_atomically(entry, pair_sources::no_pairs);
  }
};

struct follow_representative {
  pair_sources sources;
  const right_row* sorted_representatives;

  WEFT_HOST_DEVICE void operator()(std::int64_t i) const {
    right_row* const of_right = sources.entries + sources.first_right;
    if (sources.sorted_rows[i] != sorted_representatives[i])
      of_right[sources.sorted_rows[i]] = of_right[sorted_representatives[i]];
  }
};

template <class LeftRows, class RightRows>
struct write_pair {
  using accessor_result = void;
  pair_sources sources;
  LeftRows left_rows;
  RightRows right_rows;

  WEFT_HOST_DEVICE void operator()(auto accessor, std::int64_t source, std::int64_t rank, std::int64_t position) const {
    const right_row entry = sources.entries[source];
    std::int64_t right = entry != no_row ? entry : max<std::int64_t>(source - sources.first_right, -1);
    if (entry != no_row && *sources.repeating_rows != 0) right = sources.sorted_rows[sources.runs[entry].begin + rank];
    accessor.write(left_rows, position, source < sources.first_right ? source : -1);
    accessor.write(right_rows, position, right);
  }
};

// Owns the scratch that `sources` points into.
template <execution_policy Policy>
class join_pairs {
 public:
  template <class Left, class Right>
  join_pairs(const Policy& policy, const checked_range<Left>& left, const checked_range<Right>& right, bool keeps_left,
             bool keeps_right)
      : matched_(policy, left, right, true, keeps_right ? right.n.bound : 0),
        sorted_rows_(detail::scratch<right_row>(policy, right.n.bound)),
        count_(keeps_right ? length{left.n.bound + right.n.bound} : left.n) {
    const length repeating{right.n.bound, matched_.repeating_rows.data()};
    right_row* const representatives = matched_.of_right.data();
    detail::map(policy, iota_view<right_row>{0}, sorted_rows_.data(), repeating);
    detail::radix_sort(policy, columns{representatives, sorted_rows_.data()}, repeating,
                       detail::order_of<right_row, true>(direction::ascending), {});
    runs_ = detail::scratch<run_of_rows>(policy, right.n.bound);
    sources_ = {matched_.of_left.data(),        left.n.bound,        keeps_left,
                matched_.repeating_rows.data(), sorted_rows_.data(), runs_.data()};
    detail::for_each_index(policy, {ceil_div(right.n.bound, mark_run_ends::rows_per_call)},
                           mark_run_ends{sources_, representatives});
    if (!keeps_right) return;
    detail::for_each_index(policy, count_, start_right_source{sources_, left.n, right.n});
    detail::for_each_index(policy, left.n, drop_matched_representative{sources_});
    detail::for_each_index(policy, repeating, follow_representative{sources_, representatives});
  }

  [[nodiscard]] const pair_sources& sources() const { return sources_; }
  [[nodiscard]] length source_count() const { return count_; }
  [[nodiscard]] auto pairs_of_sources() const { return detail::transformed(sources_, sources_.entries); }

 private:
  matched_rows<Policy> matched_;
  scratch_of<Policy, right_row> sorted_rows_;
  scratch_of<Policy, run_of_rows> runs_;
  length count_;
  pair_sources sources_{};
};

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
