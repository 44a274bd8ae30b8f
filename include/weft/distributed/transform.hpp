// The element-wise distributed algorithms. They treat a matrix as the range of its elements.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <concepts>
#include <weft/detail/distributed/collective.hpp>
#include <weft/transform/transform.hpp>

namespace weft {
namespace detail {

template <any_shard Local, any_shard Other>
void require_same_width(argument argument_name, const distributed<Local>& whole, const char* other_name,
                        const distributed<Other>& other) {
  if (whole.cols() != other.cols())
    reject(argument_name, "has ", whole.cols(), " columns, but `", other_name, "` has ", other.cols());
}

}  // namespace detail

/// Calls `function(item)` once for each element, on the rank that holds it, in no set order. The function may change
/// the item.
/// Every rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for mismatched shards or
/// ranks that disagree.
template <execution_policy Policy, detail::any_shard Local, class Function>
void for_each(const distributed_policy<Policy>& all, distributed<Local>& range, Function function) {
  detail::collective call(all, "for_each");
  call.step([&] { call.shard("range", range); });
  call.step([&] { weft::for_each(all.local(), range.local(), function); });
}

/// Calls `function(item)` once for each element of a const container, on the rank that holds it, in no set order.
/// Every rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for mismatched shards or
/// ranks that disagree.
template <execution_policy Policy, detail::any_shard Local, class Function>
void for_each(const distributed_policy<Policy>& all, const distributed<Local>& range, Function function) {
  detail::collective call(all, "for_each");
  call.step([&] { call.shard("range", range); });
  call.step([&] { weft::for_each(all.local(), range.local(), function); });
}

/// Sets each element to `function(index)`, where the index is global, and counts a matrix's elements row by row.
/// Every rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for mismatched shards or
/// ranks that disagree.
template <execution_policy Policy, detail::any_shard Local, class Function>
void tabulate(const distributed_policy<Policy>& all, distributed<Local>& out, Function function) {
  detail::collective call(all, "tabulate");
  call.step([&] { call.shard("out", out); });
  call.step([&] {
    const auto target = call.output("out", out.local());
    const detail::iota_view<std::int64_t> indices{out.offset() * out.cols()};
    detail::map(all.local(), detail::transformed(function, indices), target.view, target.n);
  });
}

/// Sets `out[i] = function(in[i])`. The containers must have the same shards and columns, and `out` may be `in`.
/// Every rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for wrong shapes,
/// mismatched shards or ranks that disagree.
template <execution_policy Policy, detail::any_shard In, detail::any_shard Out, class Function>
void transform(const distributed_policy<Policy>& all, const distributed<In>& in, distributed<Out>& out,
               Function function) {
  detail::collective call(all, "transform");
  call.step([&] {
    call.shard("in", in);
    call.shard("out", out, "in", in.shards());
    detail::require_same_width({"transform", "out"}, out, "in", in);
  });
  call.step([&] { weft::transform(all.local(), in.local(), out.local(), function); });
}

/// Sets `out[i] = function(left[i], right[i])`. The containers must have the same shards and columns, and `out` may be
/// either input.
/// Every rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for wrong shapes,
/// mismatched shards or ranks that disagree.
template <execution_policy Policy, detail::any_shard Left, detail::any_shard Right, detail::any_shard Out,
          class Function>
void transform(const distributed_policy<Policy>& all, const distributed<Left>& left, const distributed<Right>& right,
               distributed<Out>& out, Function function) {
  detail::collective call(all, "transform");
  call.step([&] {
    call.shard("left", left);
    call.shard("right", right, "left", left.shards());
    call.shard("out", out, "left", left.shards());
    detail::require_same_width({"transform", "right"}, right, "left", left);
    detail::require_same_width({"transform", "out"}, out, "left", left);
  });
  call.step([&] { weft::transform(all.local(), left.local(), right.local(), out.local(), function); });
}

/// Copies `in` to `out`, which must have the same rows and columns but may have other shards. Items move between ranks
/// as needed, so this is how to redistribute a container.
/// Every rank must call it, and it waits. If any rank fails, all throw: std::invalid_argument for wrong shapes or ranks
/// that disagree.
template <execution_policy Policy, detail::any_shard Local>
void copy(const distributed_policy<Policy>& all, const distributed<Local>& in, distributed<Local>& out) {
  detail::collective call(all, "copy");
  call.exchange([&](detail::exchange_plan& plan) {
    const auto* from = call.input("in", call.shard("in", in)).view;
    auto* to = call.output("out", call.shard("out", out)).view;
    detail::require_same_width({"copy", "out"}, out, "in", in);
    if (out.rows() != in.rows())
      detail::reject({"copy", "out"}, "has ", out.size(), " elements, but `in` has ", in.size());
    call.require_same_on_all_ranks(&in == &out ? 1 : 0);
    if (&in != &out) plan.redistribute(from, in.shards(), to, out.shards(), in.cols());
  });
  call.step([] {});
}

}  // namespace weft

#include <weft/detail/core/restore_macros.hpp>
