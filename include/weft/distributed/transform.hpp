// The distributed calls that work item by item. A matrix counts as the range of its elements.
#pragma once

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

template <execution_policy Policy, detail::any_shard Local, class Function>
void for_each(const distributed_policy<Policy>& all, distributed<Local>& range, Function function) {
  detail::collective call(all, "for_each");
  call.together([&] { call.shard("range", range); });
  call.together([&] { weft::for_each(all.local(), range.local(), function); });
}

template <execution_policy Policy, detail::any_shard Local, class Function>
void for_each(const distributed_policy<Policy>& all, const distributed<Local>& range, Function function) {
  detail::collective call(all, "for_each");
  call.together([&] { call.shard("range", range); });
  call.together([&] { weft::for_each(all.local(), range.local(), function); });
}

/// Sets each item to `function(index)`, where the index counts in the whole.
template <execution_policy Policy, detail::any_shard Local, class Function>
void tabulate(const distributed_policy<Policy>& all, distributed<Local>& out, Function function) {
  detail::collective call(all, "tabulate");
  call.together([&] { call.shard("out", out); });
  call.together([&] {
    const auto target = call.output("out", out.local());
    const detail::iota_view<std::int64_t> indices{out.offset() * out.cols()};
    detail::map(all.local(), detail::transformed(function, indices), target.view, target.n);
  });
}

/// `in` and `out` must have the same shards.
template <execution_policy Policy, detail::any_shard In, detail::any_shard Out, class Function>
void transform(const distributed_policy<Policy>& all, const distributed<In>& in, distributed<Out>& out,
               Function function) {
  detail::collective call(all, "transform");
  call.together([&] {
    call.shard("in", in);
    call.shard("out", out, "in", in.shards());
    detail::require_same_width({"transform", "out"}, out, "in", in);
  });
  call.together([&] { weft::transform(all.local(), in.local(), out.local(), function); });
}

template <execution_policy Policy, detail::any_shard Left, detail::any_shard Right, detail::any_shard Out,
          class Function>
void transform(const distributed_policy<Policy>& all, const distributed<Left>& left, const distributed<Right>& right,
               distributed<Out>& out, Function function) {
  detail::collective call(all, "transform");
  call.together([&] {
    call.shard("left", left);
    call.shard("right", right, "left", left.shards());
    call.shard("out", out, "left", left.shards());
    detail::require_same_width({"transform", "right"}, right, "left", left);
    detail::require_same_width({"transform", "out"}, out, "left", left);
  });
  call.together([&] { weft::transform(all.local(), left.local(), right.local(), out.local(), function); });
}

/// `in` and `out` must have the same size, and may have any shards.
template <execution_policy Policy, detail::any_shard Local>
void copy(const distributed_policy<Policy>& all, const distributed<Local>& in, distributed<Local>& out) {
  detail::collective call(all, "copy");
  call.exchange([&](detail::messages& mail) {
    const auto* from = call.input("in", call.shard("in", in)).view;
    auto* to = call.output("out", call.shard("out", out)).view;
    detail::require_same_width({"copy", "out"}, out, "in", in);
    if (out.rows() != in.rows())
      detail::reject({"copy", "out"}, "has ", out.size(), " elements, but `in` has ", in.size());
    call.require_same_everywhere(&in == &out ? 1 : 0);
    if (&in != &out) mail.recut(from, in.shards(), to, out.shards(), in.cols());
  });
  call.together([] {});
}

}  // namespace weft
