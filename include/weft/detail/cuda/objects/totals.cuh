// Reductions and scans of objects. A thread combines a short part of the input, with the objects' own constructors and
// assignments.
#pragma once

#include <cstdint>
#include <weft/detail/backend.hpp>
#include <weft/detail/cuda/objects/object_array.cuh>
#include <weft/detail/tensor/line_parts.hpp>

namespace weft::detail {
namespace device {

template <class In, class T>
concept combines_objects = holds_objects<In> || !bytewise_copyable<T>;

inline line_layout one_line(length n) {
  require_known_length(n);
  line_layout line;
  line.along = {n.bound, 1, 1};
  return line;
}

// A returned result lies in memory that holds no object yet.
template <class Target, bool IsConstructed>
struct set_result {
  Target* target;

  __device__ void operator()(std::int64_t /*i*/, const auto& total) const {
    if constexpr (IsConstructed) {
      device::write(target, 0, total);
    } else {
      ::new (static_cast<void*>(target)) Target(total);
    }
  }
};

}  // namespace device

template <cuda_policy Policy, class In, class Init, class Op, destination Result>
  requires device::combines_objects<In, Init>
auto reduce(const Policy& policy, const In& in, length n, const Init& init, Op op, Result result) {
  using T = accumulator_t<Init, value_t<In>, typename Result::value_type>;
  return device::deliver<T>(policy, result, [&]<class Target>(Target* target) {
    const callback_view<device::set_result<Target, is_stored<Result>>> out{{target}};
    if (n.bound == 0) return detail::map(policy, repeat_view<Init>{init}, out, {1});
    detail::reduce_lines_in_parts<T>(policy, device::one_line(n), in, out, item_as<T>{}, init, op);
  });
}

template <scan_kind Kind, cuda_policy Policy, class In, class Out, class Init, class Op>
  requires device::combines_objects<In, accumulator_t<Init, value_t<In>, value_t<Out>>>
void scan(const Policy& policy, const In& in, Out out, length n, const Init& init, Op op) {
  using T = accumulator_t<Init, value_t<In>, value_t<Out>>;
  if (n.bound > 0) detail::scan_lines_in_parts<Kind, T>(policy, device::one_line(n), in, out, init, op);
}

}  // namespace weft::detail
