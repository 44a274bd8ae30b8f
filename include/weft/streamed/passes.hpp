// The streamed calls that pass once over their data: transforms, reductions and scans.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <type_traits>
#include <weft/detail/reduce/running_total.hpp>
#include <weft/detail/transform/map.hpp>
#include <weft/streamed/policy.hpp>

namespace weft {
namespace detail {

// A host array, and room for two of its pieces, which take turns. An input is const.
template <class T, execution_policy Policy>
class host_array {
 public:
  host_array(const Policy& policy, T* host, std::int64_t piece_items) : host_(host), slots_(policy, 2, piece_items) {}

  T* operator[](std::int64_t piece) const { return slots_[piece]; }

  void move(bool uploads, std::int64_t piece, extent items, transfers& step) const {
    if (uploads == std::is_const_v<T>) step.add(host_ + items.begin, slots_[piece], items.size());
  }

 private:
  T* host_;
  slots<std::remove_const_t<T>, Policy> slots_;
};

// Calls `work(count, pieces...)` for the pieces of equally long arrays, in order. It combines values of type `Total`.
template <class Total = none, execution_policy Policy, class Work, class... T>
void pass_over(stage<Policy>& stage, const Work& work, const checked_range<T*>&... arrays) {
  // Short pieces start the overlap sooner, and long ones have fewer gaps between them.
  constexpr std::int64_t wanted_pieces = 16;
  constexpr std::int64_t least_piece_bytes = 16 << 20;
  constexpr std::int64_t aligned_items = 4096;  // copies are quicker if both ends are aligned alike
  constexpr std::int64_t item_bytes = (sizeof(T) + ...);
  constexpr std::int64_t items_per_total = 8;  // at the least, in the kernels' scratch

  (stage.require_on_host(arrays.argument_name, arrays.view), ...);
  const std::int64_t n = std::min({arrays.n.bound...});
  const std::int64_t fitting = stage.room() * items_per_total / (2 * item_bytes * items_per_total + sizeof(Total));
  if (fitting == 0)
    reject({std::array{arrays.argument_name.call...}[0], "budget"}, "has no room for items of ", item_bytes, " bytes");
  const std::int64_t wanted = min(fitting, max(ceil_div(n, wanted_pieces), least_piece_bytes / item_bytes + 1));
  const std::int64_t length = min(n, wanted > aligned_items ? wanted / aligned_items * aligned_items : wanted);
  const auto items = [&](std::int64_t piece) { return extent{piece * length, min((piece + 1) * length, n)}; };

  const auto run = [&](const host_array<T, Policy>&... parts) {
    stage.pipeline(
        n == 0 ? 0 : ceil_div(n, length),
        [&](std::int64_t piece, transfers& step) { (parts.move(true, piece, items(piece), step), ...); },
        [&](std::int64_t piece) { work(items(piece).size(), parts[piece]...); },
        [&](std::int64_t piece, transfers& step) { (parts.move(false, piece, items(piece), step), ...); });
  };
  stage.serve([&] { run(host_array<T, Policy>(stage.local(), arrays.view, length)...); });
}

template <execution_policy Policy, class Out, class Function, class... In>
void streamed_transform(stage<Policy>& stage, const Function& function, const checked_range<Out*>& out,
                        const checked_range<const In*>&... in) {
  out.require_same_as_or_apart_from(in...);
  const auto work = [&](std::int64_t count, Out* to, const In*... from) {
    detail::map(stage.local(), detail::transformed(function, from...), to, {count});
  };
  detail::pass_over(stage, work, out, in...);
}

// Reduces `function(item)`, if a function is given.
template <execution_policy Policy, class In, class Init, class... Function, class... Options>
auto streamed_reduce(stage<Policy>& stage, const char* call, const In& in, const Init& init,
                     const optional_function<Function...>& items_of, const Options&... options) {
  const checks check(seq, call);
  const auto source = detail::array_input(check, "in", in);
  using T = reduced_t<decltype(items_of(source.view)), Init, Options...>;
  const auto result = check.template result_for<T>(options...);
  const auto op = detail::reduction_op(options...);
  if constexpr (summed_exactly<T, Options...>) {
    exact_sum<T> sum{};
    sum.add(detail::as_summand<T>(init), plain_add{});
    const auto work = [&](std::int64_t count, auto* piece) {
      sum.add(detail::unrounded_sum<T>(stage.local(), items_of(piece), count));
    };
    detail::pass_over(stage, work, source);
    return detail::hand_over(result, sum.rounded());
  } else {
    auto total = detail::total_starting_at<T>(init);
    const auto work = [&](std::int64_t count, auto* piece) {
      detail::extend_total(stage.local(), total, items_of(piece), count, op);
    };
    detail::pass_over<T>(stage, work, source);
    return detail::hand_over(result, total.value_or(detail::convert<T>(init)));
  }
}

template <scan_kind Kind, execution_policy Policy, class In, class Out, class Init, class Op>
void streamed_scan(stage<Policy>& stage, const char* call, const In& in, Out& out, const Init& init, const Op& op) {
  const checks check(seq, call);
  const auto source = detail::array_input(check, "in", in);
  const auto target = check.output("out", out, source.n);
  target.require_same_as_or_apart_from(source);
  using T = accumulator_t<Init, range_value_t<const In>, range_value_t<Out>>;
  auto before = detail::total_starting_at<T>(init);
  const auto work = [&](std::int64_t count, auto* from, auto* to) {
    detail::continue_scan<Kind>(stage.local(), before, from, to, count, op);
    detail::extend_total(stage.local(), before, from, count, op);
  };
  detail::pass_over<T>(stage, work, source, target);
}

}  // namespace detail

// Each call means what it does on any policy. Its ranges are arrays in host memory.

template <execution_policy Policy, detail::streamable In, detail::streamable_output Out, class Function>
void transform(const streamed_policy<Policy>& policy, const In& in, Out&& out, Function function) {
  const detail::checks check(seq, "transform");
  const auto source = detail::array_input(check, "in", in);
  detail::streamed_transform(stage_of(policy), function, check.output("out", out, source.n), source);
}

template <execution_policy Policy, detail::streamable Left, detail::streamable Right, detail::streamable_output Out,
          class Function>
void transform(const streamed_policy<Policy>& policy, const Left& left, const Right& right, Out&& out,
               Function function) {
  const detail::checks check(seq, "transform");
  const auto a = detail::array_input(check, "left", left);
  const auto b = detail::array_input(check, "right", right, a);
  detail::streamed_transform(stage_of(policy), function, check.output("out", out, a.n), a, b);
}

template <execution_policy Policy, detail::streamable In, detail::initial_value T, class... Options>
  requires detail::up_to<2, Options...>
auto reduce(const streamed_policy<Policy>& policy, const In& in, T init, Options... options) {
  return detail::streamed_reduce(stage_of(policy), "reduce", in, detail::plain(init), detail::optional_function<>{},
                                 options...);
}

template <execution_policy Policy, detail::streamable In, class... Options>
  requires(!detail::initial_value<Options> && ...)
auto reduce(const streamed_policy<Policy>& policy, const In& in, Options... options) {
  return weft::reduce(policy, in, detail::sum_t<detail::range_value_t<const In>>(), options...);
}

template <execution_policy Policy, detail::streamable In, class Function, detail::initial_value T, class... Options>
  requires detail::up_to<2, Options...>
auto transform_reduce(const streamed_policy<Policy>& policy, const In& in, Function function, T init,
                      Options... options) {
  return detail::streamed_reduce(stage_of(policy), "transform_reduce", in, detail::plain(init),
                                 detail::optional_function<Function>{function}, options...);
}

template <execution_policy Policy, detail::streamable In, detail::streamable_output Out, class T, class Op>
void inclusive_scan(const streamed_policy<Policy>& policy, const In& in, Out&& out, T init, Op op) {
  detail::streamed_scan<detail::scan_kind::inclusive>(stage_of(policy), "inclusive_scan", in, out, detail::plain(init),
                                                      op);
}

template <execution_policy Policy, detail::streamable In, detail::streamable_output Out, class Op = std::plus<>>
void inclusive_scan(const streamed_policy<Policy>& policy, const In& in, Out&& out, Op op = {}) {
  weft::inclusive_scan(policy, in, out, detail::none{}, op);
}

template <execution_policy Policy, detail::streamable In, detail::streamable_output Out,
          class T = detail::scanned_t<In, Out>, class Op = std::plus<>>
void exclusive_scan(const streamed_policy<Policy>& policy, const In& in, Out&& out, T init = T(), Op op = {}) {
  detail::streamed_scan<detail::scan_kind::exclusive>(stage_of(policy), "exclusive_scan", in, out, detail::plain(init),
                                                      op);
}

}  // namespace weft
