// Applying a function to each item.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <type_traits>
#include <weft/detail/backend/map.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/transform/map.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

// Two pointers can be compared, but other iterators may refer to the same range without showing it.
template <class In, class Out>
WEFT_HOST_DEVICE bool may_be_in_place(const In& in, const Out& out) {
  if constexpr (std::is_pointer_v<In> && std::is_pointer_v<Out>) {
    return static_cast<const void*>(in) == out;
  } else {
    return true;
  }
}

template <class Result, class In, class Op>
struct difference_or_first {
  using accessor_result = Result;
  In in;
  mutable Op op;

  template <class Accessor>
  WEFT_HOST_DEVICE Result operator()(Accessor /*accessor*/, auto& item, std::int64_t i) const {
    auto previous = Accessor::read(in, i == 0 ? 0 : i - 1);
    return i == 0 ? Accessor::template convert<Result>(item)
                  : Accessor::template convert<Result>(Accessor::call(op, item, previous));
  }
};

template <execution_policy Policy, class In, class Out, class Op>
WEFT_HOST_DEVICE void write_differences(const Policy& policy, const In& in, const Out& out, length n, const Op& op) {
  if constexpr (cuda_policy<Policy> && std::is_pointer_v<Out>) {  // one launch, with aligned stores
    detail::map(policy, detail::transformed(difference_or_first<value_t<Out>, In, Op>{in, op}, in, index_view{0}), out,
                n);
  } else {
    auto differences = detail::transformed(op, detail::shifted(in, 1), in);
    if constexpr (sequential_policy<Policy>) {  // runs backwards, so that it works in place
      const std::int64_t pairs = n.plus(-1).read();
      detail::map(policy, detail::reversed(differences, pairs), detail::reversed(out, pairs + 1), {pairs});
    } else {
      detail::map(policy, differences, detail::shifted(out, 1), n.plus(-1));
    }
    detail::map(policy, in, out, n.at_most(1));
  }
}

}  // namespace detail

/// Calls `function(item)` once for each item of `range`, in no set order. The function may change the item.
/// Does not wait for the GPU. Throws std::invalid_argument for unreachable memory.
template <execution_policy Policy, input_range Range, class Function>
WEFT_HOST_DEVICE void for_each(const Policy& policy, Range&& range, Function function) {
  const detail::checks check(policy, "for_each");
  const auto items = check.input("range", range);
  detail::for_each(policy, items.view, items.n, function);
}

/// Sets `out[i] = function(in[i])`. `out` must be at least as long as `in`, and must be `in` itself or not overlap it.
/// If both are gathers of one array, the results pass through scratch.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory,
/// and std::bad_alloc for scratch.
template <execution_policy Policy, input_range In, output_range Out, class Function>
WEFT_HOST_DEVICE void transform(const Policy& policy, const In& in, Out&& out, Function function) {
  const detail::checks check(policy, "transform");
  const auto source = check.input("in", in);
  detail::map_elementwise(check, detail::transformed(function, source.view), out, source);
}

/// Sets `out[i] = function(left[i], right[i])`. The inputs must be equally long, and `out` at least as long. `out` may
/// be either input, but must not overlap one otherwise. If it and an input are gathers of one array, the results pass
/// through scratch.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory,
/// and std::bad_alloc for scratch.
template <execution_policy Policy, input_range Left, input_range Right, output_range Out, class Function>
WEFT_HOST_DEVICE void transform(const Policy& policy, const Left& left, const Right& right, Out&& out,
                                Function function) {
  const detail::checks check(policy, "transform");
  const auto a = check.input("left", left);
  const auto b = check.input("right", right, a);
  detail::map_elementwise(check, detail::transformed(function, a.view, b.view), out, a, b);
}

/// Sets `out[i] = function(in[i])` where `keep(stencil[i])`, and leaves the rest of `out` as it is. `stencil` must be
/// as long as `in`, and `out` at least as long. `out` may be either input, but must not overlap one otherwise.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory.
template <execution_policy Policy, input_range In, input_range Stencil, output_range Out, class Function,
          class Predicate>
WEFT_HOST_DEVICE void transform_if(const Policy& policy, const In& in, const Stencil& stencil, Out&& out,
                                   Function function, Predicate keep) {
  const detail::checks check(policy, "transform_if");
  const auto source = check.input("in", in);
  const auto tested = check.input("stencil", stencil, source);
  detail::map_if(policy, detail::transformed(function, source.view),
                 detail::elementwise_output(check, out, source, tested), tested, keep);
}

/// Sets `out[i] = function(in[i])` where `keep(in[i])`, and leaves the rest of `out` as it is. `out` must be at least
/// as long as `in`, and must be `in` itself or not overlap it.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory.
template <execution_policy Policy, input_range In, output_range Out, class Function, class Predicate>
WEFT_HOST_DEVICE void transform_if(const Policy& policy, const In& in, Out&& out, Function function, Predicate keep) {
  weft::transform_if(policy, in, in, out, function, keep);
}

/// Sets `out[i] = function(left[i], right[i])` where `keep(stencil[i])`, and leaves the rest of `out` as it is. The
/// three inputs must be equally long, and `out` at least as long. `out` may be any input, but must not overlap one
/// otherwise.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory.
template <execution_policy Policy, input_range Left, input_range Right, input_range Stencil, output_range Out,
          class Function, class Predicate>
WEFT_HOST_DEVICE void transform_if(const Policy& policy, const Left& left, const Right& right, const Stencil& stencil,
                                   Out&& out, Function function, Predicate keep) {
  const detail::checks check(policy, "transform_if");
  const auto a = check.input("left", left);
  const auto b = check.input("right", right, a);
  const auto tested = check.input("stencil", stencil, a);
  detail::map_if(policy, detail::transformed(function, a.view, b.view),
                 detail::elementwise_output(check, out, a, b, tested), tested, keep);
}

/// Sets `out[0] = in[0]`, and then `out[i] = op(in[i], in[i - 1])`. `out` must be at least as long as `in`, and must be
/// `in` itself or not overlap it. A parallel policy first copies `in` to scratch, unless the two are distinct arrays.
/// Does not wait for the GPU. Throws std::invalid_argument for a wrong length, forbidden overlap or unreachable memory,
/// and std::bad_alloc for scratch.
WEFT_DETAIL_DESTROYS_VALUES
template <execution_policy Policy, input_range In, output_range Out, detail::operation Op = std::minus<>>
WEFT_HOST_DEVICE void adjacent_difference(const Policy& policy, const In& in, Out&& out, Op op = {}) {
  const detail::checks check(policy, "adjacent_difference");
  const auto source = check.input("in", in);
  const auto target = detail::elementwise_output(check, out, source);
  if (source.n.bound == 0) return;

  using T = detail::first_given_t<detail::range_value_t<const In>, detail::range_value_t<Out>>;
  constexpr bool could_alias = detail::bytewise_copyable<T> || std::is_same_v<T, detail::range_value_t<Out>>;
  if constexpr (could_alias && !std::is_void_v<T> && !std::is_same_v<T, detail::none> &&
                !detail::sequential_policy<Policy>) {
    if (detail::may_be_in_place(source.view, target)) {
      const auto copy = detail::spare_for<T>(policy, target, source.n);
      detail::map(policy, source.view, copy.data(), source.n);
      return detail::write_differences(policy, static_cast<const T*>(copy.data()), target, source.n, op);
    }
  }
  detail::write_differences(policy, source.view, target, source.n, op);
}

// Iterator overloads, with Thrust's argument order and return values.

/// Calls `function(item)` once for each item of [first, last), in no set order, and returns `last`. The function may
/// change the item.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first` or unreachable memory.
template <execution_policy Policy, detail::random_access Iterator, class Function>
WEFT_HOST_DEVICE Iterator for_each(const Policy& policy, Iterator first, const Iterator& last, Function function) {
  weft::for_each(policy, detail::between("for_each", first, last), function);
  return last;
}

/// Calls `function(item)` once for each of the `count` items from `first` on, in no set order, and returns their end. A
/// negative count means no items. The function may change the item.
/// Does not wait for the GPU. Throws std::invalid_argument for unreachable memory.
template <execution_policy Policy, detail::random_access Iterator, class Function>
WEFT_HOST_DEVICE Iterator for_each_n(const Policy& policy, Iterator first, std::int64_t count, Function function) {
  return weft::for_each(policy, first, detail::first_n(first, count).end(), function);
}

/// Writes `function(item)` to `out` for each item of [first, last), and returns the end of the output. The output must
/// start at `first` or not overlap the input.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first`, forbidden overlap or unreachable
/// memory.
template <execution_policy Policy, detail::random_access In, detail::random_access Out, class Function>
WEFT_HOST_DEVICE Out transform(const Policy& policy, In first, const In& last, Out out, Function function) {
  const auto in = detail::between("transform", first, last);
  weft::transform(policy, in, in.with_begin(out), detail::by_reference<Function>{function});
  return out + in.size();
}

/// Sets `out[i] = function(first[i], right[i])` for each item of [first, last), and returns the end of the output. The
/// output may be either input, but must not overlap one otherwise.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first`, forbidden overlap or unreachable
/// memory.
template <execution_policy Policy, detail::random_access Left, detail::random_access Right, detail::random_access Out,
          class Function>
WEFT_HOST_DEVICE Out transform(const Policy& policy, Left first, const Left& last, Right right, Out out,
                               Function function) {
  const auto left = detail::between("transform", first, last);
  weft::transform(policy, left, left.with_begin(right), left.with_begin(out), detail::by_reference<Function>{function});
  return out + left.size();
}

/// Sets `out[i] = function(first[i])` where `keep(stencil[i])`, for the items of [first, last), and returns the end of
/// the output. Other outputs stay as they are. The output may be either input, but must not overlap one otherwise.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first`, forbidden overlap or unreachable
/// memory.
template <execution_policy Policy, detail::random_access In, detail::random_access Stencil, detail::random_access Out,
          class Function, class Predicate>
WEFT_HOST_DEVICE Out transform_if(const Policy& policy, In first, const In& last, Stencil stencil, Out out,
                                  Function function, Predicate keep) {
  const auto in = detail::between("transform_if", first, last);
  weft::transform_if(policy, in, in.with_begin(stencil), in.with_begin(out), detail::by_reference<Function>{function},
                     keep);
  return out + in.size();
}

/// Sets `out[i] = function(first[i])` where `keep(first[i])`, for the items of [first, last), and returns the end of
/// the output. Other outputs stay as they are. The output must start at `first` or not overlap the input.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first`, forbidden overlap or unreachable
/// memory.
template <execution_policy Policy, detail::random_access In, detail::random_access Out, class Function, class Predicate>
WEFT_HOST_DEVICE Out transform_if(const Policy& policy, In first, const In& last, Out out, Function function,
                                  Predicate keep) {
  return weft::transform_if(policy, first, last, first, out, function, keep);
}

/// Sets `out[i] = function(first[i], right[i])` where `keep(stencil[i])`, for the items of [first, last), and returns
/// the end of the output. Other outputs stay as they are. The output may be any input, but must not overlap one
/// otherwise.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first`, forbidden overlap or unreachable
/// memory.
template <execution_policy Policy, detail::random_access Left, detail::random_access Right,
          detail::random_access Stencil, detail::random_access Out, class Function, class Predicate>
WEFT_HOST_DEVICE Out transform_if(const Policy& policy, Left first, const Left& last, Right right, Stencil stencil,
                                  Out out, Function function, Predicate keep) {
  const auto left = detail::between("transform_if", first, last);
  weft::transform_if(policy, left, left.with_begin(right), left.with_begin(stencil), left.with_begin(out),
                     detail::by_reference<Function>{function}, keep);
  return out + left.size();
}

/// `transform_n(policy, first, count[, right], out, function)` sets `out[i] = function(first[i][, right[i]])` for each
/// i below `count`, and returns the end of the output. A negative count means no items. The output may be an input, but
/// must not overlap one otherwise.
/// Does not wait for the GPU. Throws std::invalid_argument for forbidden overlap or unreachable memory.
template <execution_policy Policy, detail::random_access In, class... Rest>
WEFT_HOST_DEVICE auto transform_n(const Policy& policy, In first, std::int64_t count, Rest... rest) {
  return weft::transform(policy, first, detail::first_n(first, count).end(), rest...);
}

/// `transform_if_n(policy, first, count[[, right], stencil], out, function, keep)` transforms those of the `count`
/// items whose stencil, or else the item itself, satisfies `keep`, and returns the end of the output. A negative count
/// means no items. The output may be an input, but must not overlap one otherwise.
/// Does not wait for the GPU. Throws std::invalid_argument for forbidden overlap or unreachable memory.
template <execution_policy Policy, detail::random_access In, class... Rest>
WEFT_HOST_DEVICE auto transform_if_n(const Policy& policy, In first, std::int64_t count, Rest... rest) {
  return weft::transform_if(policy, first, detail::first_n(first, count).end(), rest...);
}

/// Sets `out[0] = first[0]`, and then `out[i] = op(first[i], first[i - 1])`, for the items of [first, last). Returns
/// the end of the output, which must start at `first` or not overlap the input. A parallel policy first copies the
/// input to scratch, unless the two are distinct arrays.
/// Does not wait for the GPU. Throws std::invalid_argument for `last` before `first`, forbidden overlap or unreachable
/// memory, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access In, detail::random_access Out,
          detail::operation Op = std::minus<>>
WEFT_HOST_DEVICE Out adjacent_difference(const Policy& policy, In first, const In& last, Out out, Op op = {}) {
  const auto in = detail::between("adjacent_difference", first, last);
  weft::adjacent_difference(policy, in, in.with_begin(out), op);
  return out + in.size();
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
