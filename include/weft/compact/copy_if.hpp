// Keeping or removing the items that pass a test.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/detail/compact/arguments.hpp>
#include <weft/detail/core/standard.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft {

/// Copies the items that satisfy `keep` to the front of `out`, in order, and returns how many there were. `out` needs
/// room only for the result, and must not overlap it.
/// Waits for the result unless given `into`. Throws std::invalid_argument for a wrong length, forbidden overlap,
/// unreachable memory, an `into` target that is too narrow or a short output (on the GPU, at the next wait), and
/// std::bad_alloc for scratch.
template <execution_policy Policy, input_range In, output_range Out, detail::operation Predicate,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto copy_if(const Policy& policy, const In& in, Out&& out, Predicate keep, Result count = {}) {
  return detail::select_copy(detail::checks(policy, "copy_if"), in, detail::none{}, out, keep, count);
}

/// `copy_if(policy, in, stencil, out[, keep][, into])` copies the items for which `keep(stencil[i])` to the front of
/// `out`, in order, and returns how many there were. Without `keep`, the stencil holds flags. `stencil` must be as long
/// as `in`. `out` needs room only for the result, and must overlap neither.
/// Waits for the result unless given `into`. Throws std::invalid_argument for a wrong length, forbidden overlap,
/// unreachable memory, an `into` target that is too narrow or a short output (on the GPU, at the next wait), and
/// std::bad_alloc for scratch.
template <execution_policy Policy, input_range In, input_range Stencil, output_range Out, class... Options>
  requires detail::trailing_options<1, Options...>
WEFT_HOST_DEVICE auto copy_if(const Policy& policy, const In& in, const Stencil& stencil, Out&& out,
                              Options... options) {
  return detail::select_copy(detail::checks(policy, "copy_if"), in, stencil, out,
                             detail::option_or(std::identity{}, options...), detail::destination_in(options...));
}

/// Copies the items that do not equal `value` to the front of `out`, in order, and returns how many it copied. `out`
/// needs room only for the result, and must not overlap it.
/// Waits for the result unless given `into`. Throws std::invalid_argument for a wrong length, forbidden overlap,
/// unreachable memory, an `into` target that is too narrow or a short output (on the GPU, at the next wait), and
/// std::bad_alloc for scratch.
template <execution_policy Policy, input_range In, output_range Out, class T,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto remove_copy(const Policy& policy, const In& in, Out&& out, T value, Result count = {}) {
  return detail::select_copy(detail::checks(policy, "remove_copy"), in, detail::none{}, out,
                             detail::fails<detail::equals<detail::plain_t<T>>>{{value}}, count);
}

/// Copies the items that do not satisfy `drop` to the front of `out`, in order, and returns how many it copied. `out`
/// needs room only for the result, and must not overlap it.
/// Waits for the result unless given `into`. Throws std::invalid_argument for a wrong length, forbidden overlap,
/// unreachable memory, an `into` target that is too narrow or a short output (on the GPU, at the next wait), and
/// std::bad_alloc for scratch.
template <execution_policy Policy, input_range In, output_range Out, detail::operation Predicate,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto remove_copy_if(const Policy& policy, const In& in, Out&& out, Predicate drop, Result count = {}) {
  return detail::select_copy(detail::checks(policy, "remove_copy_if"), in, detail::none{}, out,
                             detail::fails<Predicate>{drop}, count);
}

/// Copies the items for which `drop(stencil[i])` is false to the front of `out`, in order, and returns how many it
/// copied. `stencil` must be as long as `in`. `out` needs room only for the result, and must overlap neither.
/// Waits for the result unless given `into`. Throws std::invalid_argument for a wrong length, forbidden overlap,
/// unreachable memory, an `into` target that is too narrow or a short output (on the GPU, at the next wait), and
/// std::bad_alloc for scratch.
template <execution_policy Policy, input_range In, input_range Stencil, output_range Out, detail::operation Predicate,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto remove_copy_if(const Policy& policy, const In& in, const Stencil& stencil, Out&& out,
                                     Predicate drop, Result count = {}) {
  return detail::select_copy(detail::checks(policy, "remove_copy_if"), in, stencil, out, detail::fails<Predicate>{drop},
                             count);
}

/// Moves the items that do not equal `value` to the front of `range`, in order, and returns how many it kept. What lies
/// behind them is then not specified.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory or an `into` target
/// that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, output_range Range, class T, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto remove(const Policy& policy, Range&& range, T value, Result count = {}) {
  return detail::select_in_place(detail::checks(policy, "remove"), range, detail::none{},
                                 detail::fails<detail::equals<detail::plain_t<T>>>{{value}}, count);
}

/// Moves the items that do not satisfy `drop` to the front of `range`, in order, and returns how many it kept. What
/// lies behind them is then not specified.
/// Waits for the result unless given `into`. Throws std::invalid_argument for unreachable memory or an `into` target
/// that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, output_range Range, detail::operation Predicate,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto remove_if(const Policy& policy, Range&& range, Predicate drop, Result count = {}) {
  return detail::select_in_place(detail::checks(policy, "remove_if"), range, detail::none{},
                                 detail::fails<Predicate>{drop}, count);
}

/// Moves the items for which `drop(stencil[i])` is false to the front of `range`, in order, and returns how many it
/// kept. What lies behind them is then not specified. `stencil` must be as long as `range`, and must be `range` itself
/// or not overlap it.
/// Waits for the result unless given `into`. Throws std::invalid_argument for a wrong length, forbidden overlap,
/// unreachable memory or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, output_range Range, input_range Stencil, detail::operation Predicate,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto remove_if(const Policy& policy, Range&& range, const Stencil& stencil, Predicate drop,
                                Result count = {}) {
  return detail::select_in_place(detail::checks(policy, "remove_if"), range, stencil, detail::fails<Predicate>{drop},
                                 count);
}

// Iterator overloads, with Thrust's argument order and return values.

/// Copies the items of [first, last) that satisfy `keep` to `out`, in order, and returns the end of the output. `into`
/// stores their number. The output needs room for them and must not overlap the input, which is not checked.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access In, detail::random_access Out, detail::operation Predicate,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto copy_if(const Policy& policy, In first, const In& last, Out out, Predicate keep,
                              Result count = {}) {
  return weft::copy_if(policy, detail::between("copy_if", first, last), detail::unsized_range(out), keep,
                       detail::as_iterator_result(count, out));
}

/// Copies the items of [first, last) for which `keep(stencil[i])` to `out`, in order, and returns the end of the
/// output. `into` stores their number. The output needs room for them and must not overlap the inputs, which is not
/// checked.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access In, detail::random_access Stencil, detail::random_access Out,
          detail::operation Predicate, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto copy_if(const Policy& policy, In first, const In& last, Stencil stencil, Out out, Predicate keep,
                              Result count = {}) {
  const auto in = detail::between("copy_if", first, last);
  return weft::copy_if(policy, in, in.with_begin(stencil), detail::unsized_range(out), keep,
                       detail::as_iterator_result(count, out));
}

/// Copies the items of [first, last) that do not equal `value` to `out`, in order, and returns the end of the output.
/// `into` stores their number. The output needs room for them and must not overlap the input, which is not checked.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access In, detail::random_access Out, detail::operand T,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto remove_copy(const Policy& policy, In first, const In& last, Out out, T value, Result count = {}) {
  return weft::remove_copy(policy, detail::between("remove_copy", first, last), detail::unsized_range(out), value,
                           detail::as_iterator_result(count, out));
}

/// Copies the items of [first, last) that do not satisfy `drop` to `out`, in order, and returns the end of the output.
/// `into` stores their number. The output needs room for them and must not overlap the input, which is not checked.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access In, detail::random_access Out, detail::operation Predicate,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto remove_copy_if(const Policy& policy, In first, const In& last, Out out, Predicate drop,
                                     Result count = {}) {
  return weft::remove_copy_if(policy, detail::between("remove_copy_if", first, last), detail::unsized_range(out), drop,
                              detail::as_iterator_result(count, out));
}

/// Copies the items of [first, last) for which `drop(stencil[i])` is false to `out`, in order, and returns the end of
/// the output. `into` stores their number. The output needs room for them and must not overlap the inputs, which is not
/// checked.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access In, detail::random_access Stencil, detail::random_access Out,
          detail::operation Predicate, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto remove_copy_if(const Policy& policy, In first, const In& last, Stencil stencil, Out out,
                                     Predicate drop, Result count = {}) {
  const auto in = detail::between("remove_copy_if", first, last);
  return weft::remove_copy_if(policy, in, in.with_begin(stencil), detail::unsized_range(out), drop,
                              detail::as_iterator_result(count, out));
}

/// Moves the items of [first, last) that do not equal `value` to the front, in order, and returns their end. `into`
/// stores their number. What lies behind them is then not specified.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access Iterator, detail::operand T,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto remove(const Policy& policy, Iterator first, const Iterator& last, T value, Result count = {}) {
  return weft::remove(policy, detail::between("remove", first, last), value, detail::as_iterator_result(count, first));
}

/// Moves the items of [first, last) that do not satisfy `drop` to the front, in order, and returns their end. `into`
/// stores their number. What lies behind them is then not specified.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, unreachable memory
/// or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access Iterator, detail::operation Predicate,
          detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto remove_if(const Policy& policy, Iterator first, const Iterator& last, Predicate drop,
                                Result count = {}) {
  return weft::remove_if(policy, detail::between("remove_if", first, last), drop,
                         detail::as_iterator_result(count, first));
}

/// Moves the items of [first, last) for which `drop(stencil[i])` is false to the front, in order, and returns their
/// end. `into` stores their number. What lies behind them is then not specified. The stencil must start at `first` or
/// not overlap the items.
/// Waits for the result unless given `into`. Throws std::invalid_argument for `last` before `first`, forbidden overlap,
/// unreachable memory or an `into` target that is too narrow, and std::bad_alloc for scratch.
template <execution_policy Policy, detail::random_access Iterator, detail::random_access Stencil,
          detail::operation Predicate, detail::destination Result = detail::returned>
WEFT_HOST_DEVICE auto remove_if(const Policy& policy, Iterator first, const Iterator& last, Stencil stencil,
                                Predicate drop, Result count = {}) {
  const auto range = detail::between("remove_if", first, last);
  return weft::remove_if(policy, range, range.with_begin(stencil), drop, detail::as_iterator_result(count, first));
}

}  // namespace weft
WEFT_DETAIL_END_HOST_DEVICE

#include <weft/detail/core/restore_macros.hpp>
