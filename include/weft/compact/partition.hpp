// Partitioning: separating the items that satisfy a predicate from the others.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <cstdint>
#include <type_traits>
#include <weft/detail/backend/map.hpp>
#include <weft/detail/compact/arguments.hpp>
#include <weft/detail/transform/map.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {
namespace detail {

template <execution_policy Policy, input_range In, class Stencil, output_range Chosen, output_range Others,
          class Predicate, destination Result>
WEFT_HOST_DEVICE auto partition_to_outputs(const checks<Policy>& check, const In& range, const Stencil& stencil,
                                           Chosen& chosen, Others& others, const Predicate& predicate,
                                           const Result& result) {
  const auto in = detail::tested_by(check, check.input("in", range), stencil);
  const auto first = in.output(check, "chosen", chosen);
  const auto second = in.output(check, "others", others);
  second.require_disjoint_from(first);
  return detail::compact<placement::elsewhere>(check.policy(), in.inputs(), in.items.n, predicate, in.to(first.view),
                                               in.to(second.view), check.count_of(in.items.n, result), first.room,
                                               second.room);
}

template <class T, class View>
struct append_others {
  using accessor_result = void;
  T* others;
  View items;
  const std::int64_t* chosen;

  WEFT_HOST_DEVICE void operator()(auto accessor, std::int64_t i) const {
    if (i >= *chosen) accessor.write(items, i, accessor.take(others, i - *chosen));
  }
};

// Compacts the chosen items in place and the others into scratch, and then appends the others.
template <execution_policy Policy, output_range Range, class Stencil, class Predicate, destination Result>
auto partition_stably(const checks<Policy>& check, Range& range, const Stencil& stencil, const Predicate& predicate,
                      const Result& result) {
  const Policy& policy = check.policy();
  const auto in = detail::tested_in_place(check, range, stencil);
  const auto destination = check.count_of(in.items.n, result);
  using View = decltype(in.items.view);
  const auto others = detail::spare_for<value_t<View>>(policy, in.items.view, in.items.n);
  const auto chosen = detail::scratch<std::int64_t>(policy, 1);
  return detail::front(policy, chosen.data(), destination, [&] {
    detail::compact<placement::in_place>(policy, in.inputs(), in.items.n, predicate, in.to(in.items.view),
                                         in.to(others.data()), weft::into(chosen.data()));
    detail::for_each_index(policy, in.items.n,
                           append_others<value_t<View>, View>{others.data(), in.items.view, chosen.data()});
  });
}

// A sequential policy swaps items, which needs no scratch. The others use the stable partition.
template <execution_policy Policy, output_range Range, class Stencil, class Predicate, destination Result>
WEFT_HOST_DEVICE auto partition_in_any_order(const checks<Policy>& check, Range& range, const Stencil& stencil,
                                             Predicate predicate, const Result& result) {
  if constexpr (sequential_policy<Policy>) {
    const auto in = detail::tested_in_place(check, range, stencil);
    const auto destination = check.count_of(in.items.n, result);
    const auto tested = in.inputs().keys;
    std::int64_t chosen = 0;
    for (std::int64_t i = 0, n = in.items.n.read(); i < n; ++i) {
      if (!host_accessor::call(predicate, host_accessor::read(tested, i))) continue;
      if (i != chosen) detail::swap_elements<host_accessor>(in.items.view, chosen, in.items.view, i);
      ++chosen;
    }
    return detail::deliver_value(destination, chosen);
  } else {
    return detail::partition_stably(check, range, stencil, predicate, result);
  }
}

template <destination Result, class Chosen, class Others>
WEFT_HOST_DEVICE auto partition_ends(const Result& result, Chosen chosen, Others others, std::int64_t n) {
  return detail::transform_result(result, [=](std::int64_t count) {
    return detail::iterator_pair_of<Chosen, Others>(chosen + count, others + (n - count));
  });
}

}  // namespace detail

/// Copies the items that satisfy `predicate` to `chosen`, and the rest to `others`, both in order. Returns the number
/// chosen. Each output needs room only for its items, and must overlap no other range.
/// Waits for the result unless given `into`. Throws std::invalid_argument for a wrong length, forbidden overlap,
/// unreachable memory, an `into` target that is too narrow or a short output (on the GPU, at the next wait), and
/// std::bad_alloc for scratch.
template <execution_policy Policy, input_range In, output_range Chosen, output_range Others,
          detail::operation Predicate, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto partition_copy(const Policy& policy, const In& in, Chosen&& chosen, Others&& others,
                                     Predicate predicate, Result count = {}) {
  return detail::partition_to_outputs(detail::checks(policy, "partition_copy"), in, detail::none{}, chosen, others,
                                      predicate, count);
}

/// Copies `in[i]` to `chosen` where `predicate(stencil[i])`, and otherwise to `others`, both in order. Returns the
/// number chosen. `stencil` must be as long as `in`. Each output needs room only for its items, and must overlap no
/// other range.
/// Waits for the result unless given `into`. Throws std::invalid_argument for a wrong length, forbidden overlap,
/// unreachable memory, an `into` target that is too narrow or a short output (on the GPU, at the next wait), and
/// std::bad_alloc for scratch.
template <execution_policy Policy, input_range In, input_range Stencil, output_range Chosen, output_range Others,
          detail::operation Predicate, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto partition_copy(const Policy& policy, const In& in, const Stencil& stencil, Chosen&& chosen,
                                     Others&& others, Predicate predicate, Result count = {}) {
  return detail::partition_to_outputs(detail::checks(policy, "partition_copy"), in, stencil, chosen, others, predicate,
                                      count);
}

/// Copies the items that satisfy `predicate` to `chosen`, and the rest to `others`, both in order, as `partition_copy`
/// does. Returns the number chosen. Each output needs room only for its items, and must overlap no other range.
/// Waits for the result unless given `into`. Throws std::invalid_argument for a wrong length, forbidden overlap,
/// unreachable memory, an `into` target that is too narrow or a short output (on the GPU, at the next wait), and
/// std::bad_alloc for scratch.
template <execution_policy Policy, input_range In, output_range Chosen, output_range Others,
          detail::operation Predicate, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto stable_partition_copy(const Policy& policy, const In& in, Chosen&& chosen, Others&& others,
                                            Predicate predicate, Result count = {}) {
  return detail::partition_to_outputs(detail::checks(policy, "stable_partition_copy"), in, detail::none{}, chosen,
                                      others, predicate, count);
}

/// Copies `in[i]` to `chosen` where `predicate(stencil[i])`, and otherwise to `others`, both in order, as
/// `partition_copy` does. Returns the number chosen. `stencil` must be as long as `in`. Each output needs room only for
/// its items, and must overlap no other range.
/// Waits for the result unless given `into`. Throws std::invalid_argument for a wrong length, forbidden overlap,
/// unreachable memory, an `into` target that is too narrow or a short output (on the GPU, at the next wait), and
/// std::bad_alloc for scratch.
template <execution_policy Policy, input_range In, input_range Stencil, output_range Chosen, output_range Others,
          detail::operation Predicate, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto stable_partition_copy(const Policy& policy, const In& in, const Stencil& stencil, Chosen&& chosen,
                                            Others&& others, Predicate predicate, Result count = {}) {
  return detail::partition_to_outputs(detail::checks(policy, "stable_partition_copy"), in, stencil, chosen, others,
                                      predicate, count);
}

/// Moves the items that satisfy `predicate` before the others, in no set order, and returns their number. A parallel
/// policy needs scratch of the range's size.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory or an `into` target
/// that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, output_range Range, detail::operation Predicate,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto partition(const Policy& policy, Range&& range, Predicate predicate, Result count = {}) {
  return detail::partition_in_any_order(detail::checks(policy, "partition"), range, detail::none{}, predicate, count);
}

/// Moves the items for which `predicate(stencil[i])` before the others, in no set order, and returns their number.
/// `stencil` must be as long as `range`, and must be `range` itself or not overlap it. A parallel policy needs scratch
/// of the range's size.
/// Waits for the result unless given `into`. Throws std::invalid_argument for a wrong length, forbidden overlap,
/// unreachable memory or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, output_range Range, input_range Stencil, detail::operation Predicate,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto partition(const Policy& policy, Range&& range, const Stencil& stencil, Predicate predicate,
                                Result count = {}) {
  return detail::partition_in_any_order(detail::checks(policy, "partition"), range, stencil, predicate, count);
}

/// Moves the items that satisfy `predicate` before the others, and returns their number. Both groups keep their order.
/// Needs scratch of the range's size.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory or an `into` target
/// that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, output_range Range, detail::operation Predicate,
          detail::destination Result = detail::returned>
auto stable_partition(const Policy& policy, Range&& range, Predicate predicate, Result count = {}) {
  return detail::partition_stably(detail::checks(policy, "stable_partition"), range, detail::none{}, predicate, count);
}

/// Moves the items for which `predicate(stencil[i])` before the others, and returns their number. Both groups keep
/// their order. `stencil` must be as long as `range`, and must be `range` itself or not overlap it. Needs scratch of
/// the range's size.
/// Waits for the result unless given `into`. Throws std::invalid_argument for a wrong length, forbidden overlap,
/// unreachable memory or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, output_range Range, input_range Stencil, detail::operation Predicate,
          detail::destination Result = detail::returned>
auto stable_partition(const Policy& policy, Range&& range, const Stencil& stencil, Predicate predicate,
                      Result count = {}) {
  return detail::partition_stably(detail::checks(policy, "stable_partition"), range, stencil, predicate, count);
}

// Iterator overloads, with Thrust's argument order and return values.

/// Copies the items of [first, last) that satisfy `predicate` to `chosen`, and the rest to `others`, both in order.
/// Returns the ends of both outputs; `into` stores the number chosen. Each output needs room for its items and must
/// overlap no other range, which is not checked.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access In, detail::random_access Chosen, detail::random_access Others,
          detail::operation Predicate, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto partition_copy(const Policy& policy, In first, const In& last, Chosen chosen, Others others,
                                     Predicate predicate, Result count = {}) {
  const auto in = detail::between("partition_copy", first, last);
  return weft::partition_copy(policy, in, detail::unsized_range(chosen), detail::unsized_range(others), predicate,
                              detail::partition_ends(count, chosen, others, in.size()));
}

/// Copies item i of [first, last) to `chosen` where `predicate(stencil[i])`, and otherwise to `others`, both in order.
/// Returns the ends of both outputs; `into` stores the number chosen. Each output needs room for its items and must
/// overlap no other range, which is not checked.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access In, detail::random_access Stencil,
          detail::random_access Chosen, detail::random_access Others, detail::operation Predicate,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto partition_copy(const Policy& policy, In first, const In& last, Stencil stencil, Chosen chosen,
                                     Others others, Predicate predicate, Result count = {}) {
  const auto in = detail::between("partition_copy", first, last);
  return weft::partition_copy(policy, in, in.with_begin(stencil), detail::unsized_range(chosen),
                              detail::unsized_range(others), predicate,
                              detail::partition_ends(count, chosen, others, in.size()));
}

/// Copies the items of [first, last) that satisfy `predicate` to `chosen`, and the rest to `others`, both in order.
/// Returns the ends of both outputs; `into` stores the number chosen. Each output needs room for its items and must
/// overlap no other range, which is not checked.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access In, detail::random_access Chosen, detail::random_access Others,
          detail::operation Predicate, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto stable_partition_copy(const Policy& policy, In first, const In& last, Chosen chosen,
                                            Others others, Predicate predicate, Result count = {}) {
  const auto in = detail::between("stable_partition_copy", first, last);
  return weft::stable_partition_copy(policy, in, detail::unsized_range(chosen), detail::unsized_range(others),
                                     predicate, detail::partition_ends(count, chosen, others, in.size()));
}

/// Copies item i of [first, last) to `chosen` where `predicate(stencil[i])`, and otherwise to `others`, both in order.
/// Returns the ends of both outputs; `into` stores the number chosen. Each output needs room for its items and must
/// overlap no other range, which is not checked.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access In, detail::random_access Stencil,
          detail::random_access Chosen, detail::random_access Others, detail::operation Predicate,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto stable_partition_copy(const Policy& policy, In first, const In& last, Stencil stencil,
                                            Chosen chosen, Others others, Predicate predicate, Result count = {}) {
  const auto in = detail::between("stable_partition_copy", first, last);
  return weft::stable_partition_copy(policy, in, in.with_begin(stencil), detail::unsized_range(chosen),
                                     detail::unsized_range(others), predicate,
                                     detail::partition_ends(count, chosen, others, in.size()));
}

/// Moves the items of [first, last) that satisfy `predicate` before the others, in no set order, and returns their end.
/// `into` stores their number. A parallel policy needs scratch of the range's size.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access Iterator, detail::operation Predicate,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto partition(const Policy& policy, Iterator first, const Iterator& last, Predicate predicate,
                                Result count = {}) {
  return weft::partition(policy, detail::between("partition", first, last), predicate,
                         detail::as_iterator_result(count, first));
}

/// Moves the items of [first, last) for which `predicate(stencil[i])` before the others, in no set order, and returns
/// their end. `into` stores their number. The stencil must start at `first` or not overlap the items. A parallel policy
/// needs scratch of the range's size.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, forbidden overlap,
/// unreachable memory or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access Iterator, detail::random_access Stencil,
          detail::operation Predicate, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto partition(const Policy& policy, Iterator first, const Iterator& last, Stencil stencil,
                                Predicate predicate, Result count = {}) {
  const auto range = detail::between("partition", first, last);
  return weft::partition(policy, range, range.with_begin(stencil), predicate, detail::as_iterator_result(count, first));
}

/// Moves the items of [first, last) that satisfy `predicate` before the others, and returns their end. `into` stores
/// their number. Both groups keep their order. Needs scratch of the range's size.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access Iterator, detail::operation Predicate,
          detail::destination Result = detail::returned>
auto stable_partition(const Policy& policy, Iterator first, const Iterator& last, Predicate predicate,
                      Result count = {}) {
  return weft::stable_partition(policy, detail::between("stable_partition", first, last), predicate,
                                detail::as_iterator_result(count, first));
}

/// Moves the items of [first, last) for which `predicate(stencil[i])` before the others, and returns their end. `into`
/// stores their number. Both groups keep their order. The stencil must start at `first` or not overlap the items. Needs
/// scratch of the range's size.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, forbidden overlap,
/// unreachable memory or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access Iterator, detail::random_access Stencil,
          detail::operation Predicate, detail::destination Result = detail::returned>
auto stable_partition(const Policy& policy, Iterator first, const Iterator& last, Stencil stencil, Predicate predicate,
                      Result count = {}) {
  const auto range = detail::between("stable_partition", first, last);
  return weft::stable_partition(policy, range, range.with_begin(stencil), predicate,
                                detail::as_iterator_result(count, first));
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
