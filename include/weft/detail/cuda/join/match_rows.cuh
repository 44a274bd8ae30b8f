// Matches the rows of a join on the GPU. A hash table that fits in L2 is built and searched directly. Otherwise both
// sides are partitioned first.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/cuda/collective/grid_stride.cuh>
#include <weft/detail/cuda/join/direct.cuh>
#include <weft/detail/cuda/join/match_sections.cuh>
#include <weft/detail/cuda/join/partition.cuh>
#include <weft/detail/cuda/runtime/scratch_layout.cuh>

namespace weft::detail {
namespace device {

// Partitions one side, and owns its scratch.
template <cuda_policy Policy, class Digest>
class partitioned_side {
  using Tuning = typename tuning_for<Policy>::join;
  static constexpr int staged_bytes = sizeof(Digest) + sizeof(std::uint16_t);

 public:
  // The left side keeps its origins in `results`, until it overwrites them. For the right side that is null.
  template <bool IsRight, class Keys>
  partitioned_side(const Policy& policy, std::bool_constant<IsRight> /*side*/, const join_side<Keys>& in,
                   salted_hash hash, section_map map, right_row* results)
      : policy_(policy), n_(in.n), threads_(threads_for_tiles()) {
    side_.map = map;
    side_.tile_rows = threads_ * Tuning::tile_rows_per_thread;
    side_.origins = reinterpret_cast<std::uint16_t*>(results);
    side_.row_bound = n_.bound;
    scratch_layout sizing;
    lay_out(sizing, IsRight);
    storage_ = detail::scratch<std::byte>(policy, sizing.bytes());
    scratch_layout parts(storage_.data());
    lay_out(parts, IsRight);

    auto* const zeroed = reinterpret_cast<std::uint64_t*>(side_.part_cursors);
    const std::int64_t words = map.parts + (IsRight ? 0 : map.count());
    detail::map(policy, repeat_view<std::uint64_t>{0}, zeroed, {words + 1});
    const std::int64_t counting_blocks =
        map.parts == 1 ? 1
                       : max(device::persistent_block_count(Tuning::restored_tiles_per_sm, Tuning::tile_threads),
                             n_.bound / INT32_MAX + 1);
    device::launch(policy, count_parts<Policy, Keys, Digest>, {counting_blocks, Tuning::tile_threads}, in, hash, side_,
                   zeroed + words);
    const auto order = [&](join_pass pass) {
      device::launch(policy, order_tiles<Policy, IsRight, Keys, Digest>, shape_of(pass, staged_bytes), in, hash, side_,
                     pass);
    };
    if (map.parts > 1) order(join_pass::to_parts);
    order(map.parts > 1 ? join_pass::parts_to_sections : join_pass::input_to_sections);
  }

  [[nodiscard]] const sectioned_side<Digest>& get() const { return side_; }

  void restore(right_row* results) const {
    const auto undo = [&](join_pass pass) {
      device::launch(policy_, restore_order<Policy, Digest>, shape_of(pass, sizeof(right_row)), side_, n_, pass,
                     results);
    };
    if (side_.map.parts > 1) undo(join_pass::parts_to_sections);
    undo(side_.map.parts > 1 ? join_pass::to_parts : join_pass::input_to_sections);
  }

 private:
  static int threads_for_tiles() {
    constexpr int static_bytes =
        Tuning::max_ways * (sizeof(unsigned) + sizeof(std::int64_t)) + padded_static_shared_bytes;
    int threads = Tuning::tile_threads;
    while (threads * Tuning::tile_rows_per_thread * staged_bytes + static_bytes > shared_limit()) threads /= 2;
    return threads;
  }

  // Each part may end with a partial tile.
  [[nodiscard]] grid shape_of(join_pass pass, int bytes_per_row) const {
    return {ceil_div(n_.bound, side_.tile_rows) + (pass == join_pass::parts_to_sections ? side_.map.parts : 0),
            threads_, static_cast<std::size_t>(side_.tile_rows * bytes_per_row)};
  }

  void lay_out(scratch_layout& layout, bool is_right) {
    const section_map& map = side_.map;
    const std::int64_t tiles = ceil_div(n_.bound, side_.tile_rows) + map.parts;
    side_.part_cursors = layout.take<unsigned long long>(map.parts + (is_right ? 0 : map.count()) + 1);
    side_.section_rows = side_.part_cursors != nullptr ? side_.part_cursors + map.parts : nullptr;
    side_.part_starts = layout.take<part_start>(map.parts + 1);
    side_.digests = layout.take<Digest>(n_.bound);
    side_.rows = layout.take<right_row>(is_right ? n_.bound : 0);
    side_.moved_runs = layout.take<std::int64_t>(is_right || map.parts == 1 ? 0 : tiles * (2 * map.parts + 1));
    side_.run_starts = layout.take<std::uint16_t>(tiles * (map.sections + 1));
  }

  const Policy& policy_;
  length n_;
  int threads_;
  buffer<std::byte, device_memory> storage_;
  sectioned_side<Digest> side_{};
};

// A section's distinct keys are a random share of all, and there are thousands. So they exceed their mean by a half far
// less often than the hardware fails.
template <cuda_policy Policy, class Left, class Right>
auto match_by_sections(const Policy& policy, const join_side<Left>& left, const join_side<Right>& right,
                       const row_matches& out, section_map map, int slots, bool wants_right) {
  using Tuning = typename tuning_for<Policy>::join;
  using Digest = digest_t<value_t<Right>>;
  const auto hash = salted_hash::draw();
  const partitioned_side<Policy, Digest> built(policy, std::true_type{}, right, hash, map, nullptr);
  const auto match = [&](const sectioned_side<Digest>& sought, section_jobs jobs, std::int64_t blocks,
                         right_row* of_right) {
    device::launch(
        policy, match_sections<Policy, Digest>,
        {blocks, Tuning::section_threads, static_cast<std::size_t>(slots * section_table<Digest>::bytes_per_slot)},
        sought, built.get(), jobs, static_cast<unsigned>(slots), out.repeating_rows, of_right);
  };
  {
    const partitioned_side<Policy, Digest> sought(policy, std::false_type{}, left, hash, map, out.of_left);
    const auto rows_per_job = max<std::int64_t>(left.n.bound / map.count(), Tuning::min_job_rows_per_slot * slots);
    const std::int64_t max_further = left.n.bound / rows_per_job;
    const auto list = detail::scratch<section_job>(policy, max_further);
    const auto listed = device::zeroed_scratch(policy, 1);
    const section_jobs jobs{reinterpret_cast<unsigned long long*>(listed.data()), list.data(), rows_per_job};
    detail::for_each_index(policy, {map.count()}, list_further_jobs{sought.get().section_rows, jobs});
    match(sought.get(), jobs, map.count() + max_further, nullptr);
    sought.restore(out.of_left);
  }
  // This scratch takes the place of the left side's.
  auto of_right = detail::scratch<right_row>(policy, wants_right ? right.n.bound : 0);
  if (wants_right) {
    detail::map(policy, iota_view<right_row>{0}, of_right.data(), {right.n.bound, out.repeating_rows});
    match({}, {}, map.count(), of_right.data());
  }
  return of_right;
}

}  // namespace device

template <cuda_policy Policy, class Left, class Right>
auto match_rows(const Policy& policy, const join_side<Left>& left, const join_side<Right>& right,
                const row_matches& out, [[maybe_unused]] bool wants_right) {
  using Tuning = typename device::tuning_for<Policy>::join;
  using Ordered = value_t<Right>;
  detail::map(policy, repeat_view<std::uint64_t>{0}, out.repeating_rows, {1});
  const row_table<Ordered> table(right.n.bound, Tuning::fill_percent);
  // A digest does not tell longer keys apart, so each match would read the keys at random in any case.
  if constexpr (words_in<Ordered> == 1) {
    using section_table = device::section_table<digest_t<Ordered>>;
    const std::int64_t table_bytes = table.size() * static_cast<std::int64_t>(sizeof(row_line));
    const bool is_direct = table_bytes <= min(current_description().l2_bytes * Tuning::direct_l2_percent / 100,
                                              Tuning::spare_bytes + (left.n.bound + right.n.bound) *
                                                                        static_cast<std::int64_t>(sizeof(Ordered)));
    const int slots = min(device::shared_limit() - device::padded_static_shared_bytes, Tuning::max_table_bytes) /
                      section_table::bytes_per_slot / device::warp_size * device::warp_size;
    const std::int64_t sections = max(ceil_div(right.n.bound, slots * Tuning::section_fill_percent / 100),
                                      Tuning::min_sections_per_sm * device::sm_count());
    const std::int64_t parts = sections <= Tuning::max_ways
                                   ? 1
                                   : min<std::int64_t>(ceil_div(sections, Tuning::sections_per_part), Tuning::max_ways);
    if (!is_direct && sections <= Tuning::max_ways * Tuning::max_ways) {
      const device::section_map map{static_cast<unsigned>(parts), static_cast<unsigned>(ceil_div(sections, parts))};
      return device::match_by_sections(policy, left, right, out, map, slots, wants_right);
    }
  }
  return device::match_directly(policy, left, right, out, table);
}

}  // namespace weft::detail
