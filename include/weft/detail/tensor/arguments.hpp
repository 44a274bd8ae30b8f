// Checks the arguments of a call along an axis. An operand is a tensor, or a range: an input range has rank 1, and an
// output range holds the result in row-major order.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/common/axis.hpp>
#include <weft/detail/tensor/overlap.hpp>
#include <weft/detail/tensor/shape.hpp>
#include <weft/detail/views/arguments.hpp>

namespace weft::detail {

// Testing for members avoids including an mdspan header.
template <class X>
concept strided_mdspan = X::is_always_strided() && std::is_pointer_v<typename X::data_handle_type> &&
                         std::is_same_v<typename X::reference, typename X::element_type&>;

template <class X, class Plain = std::remove_cvref_t<X>>
concept tensor = strided_mdspan<Plain> ||
                 (contiguous_range<Plain> && requires(const Plain& x) { x.extent(Plain::rank() - 1) + x.stride(0); });

template <class X>
concept input_tensor = tensor<X> || input_range<X>;

template <class X, class Plain = std::remove_cvref_t<X>>
concept output_tensor = output_range<X> || (strided_mdspan<Plain> && !std::is_const_v<typename Plain::element_type>);

// Up to `MaxOthers` arguments, and then an axis.
template <int MaxOthers, class... Options>
concept ends_with_axis = sizeof...(Options) <= MaxOthers + 1 && (0 + ... + int{std::is_same_v<Options, axis>}) == 1 &&
                         (false, ..., std::is_same_v<Options, axis>) && (!destination<Options> && ...);

inline axis axis_in(axis along) { return along; }

template <class First, class... Rest>
axis axis_in(const First& /*first*/, const Rest&... rest) {
  return detail::axis_in(rest...);
}

// Returns the argument at `Position`, or a value-initialised `Default` if the axis comes sooner.
template <int Position, class Default, class First, class... Rest>
auto argument_or([[maybe_unused]] std::type_identity<Default> fallback, [[maybe_unused]] const First& first,
                 [[maybe_unused]] const Rest&... rest) {
  if constexpr (std::is_same_v<First, axis>) {
    return Default();
  } else if constexpr (Position == 0) {
    return first;
  } else {
    return detail::argument_or<Position - 1>(fallback, rest...);
  }
}

template <class View>
struct checked_tensor {
  argument argument_name;
  View view;
  tensor_shape shape;

  // Calls `visit` with the memory of each array that the view uses.
  template <class Visit>
  void for_each_memory(const Visit& visit) const {
    if (shape.size() == 0) return;
    detail::for_each_array(view, shape.size(), [&]<class T>(T* first, std::int64_t count, access_pattern pattern) {
      const auto step = max<std::int64_t>(pattern.step, -pattern.step, 1);
      const tensor_shape array{1, {ceil_div(count, step)}, {step}};
      visit(tensor_memory{reinterpret_cast<std::intptr_t>(first), sizeof(T), std::is_pointer_v<View> ? shape : array});
    });
  }

  template <aliasing Allowed = aliasing::forbidden, class Other>
  void require_disjoint_from(const checked_tensor<Other>& other) const {
    if constexpr (Allowed == aliasing::in_place && std::is_pointer_v<View> && std::is_pointer_v<Other>) {
      if (static_cast<const void*>(view) == other.view && sizeof(*view) == sizeof(*other.view) &&
          shape.has_strides_of(other.shape))
        return;
    }
    for_each_memory([&](const tensor_memory& mine) {
      other.for_each_memory([&](const tensor_memory& theirs) {
        const overlap_kind found = overlap_search(mine, theirs).run();
        if (found == overlap_kind::disjoint) return;
        detail::reject(argument_name, found == overlap_kind::unknown ? "may overlap `" : "overlaps `",
                       other.argument_name.name, "`: they start ", mine.address - theirs.address, " bytes apart");
      });
    });
  }
};

template <class View>
void require_line_indices_fit(const checked_tensor<View>& indices, std::int64_t length) {
  static_assert(word_integer<value_t<View>> || std::is_same_v<value_t<View>, none>, "weft: indices must be integers");
  detail::require_type_holds<value_t<View>>(indices.argument_name, length - 1, {length});
}

template <tensor Tensor>
tensor_shape shape_of(argument argument_name, const Tensor& tensor) {
  constexpr int rank = Tensor::rank();
  static_assert(rank <= max_tensor_rank, "weft: a tensor may have up to 32 dimensions");
  tensor_shape shape{rank};
  if constexpr (rank > 0) {
    double size = 1;
    for (int d = 0; d < rank; ++d) {
      shape.extents[d] = static_cast<std::int64_t>(tensor.extent(d));
      shape.strides[d] = static_cast<std::int64_t>(tensor.stride(d));
      if (shape.extents[d] < 0 || (shape.strides[d] < 0 && shape.extents[d] > 1)) {
        detail::reject(argument_name, "has the extent ", shape.extents[d], " and the stride ", shape.strides[d],
                       " in dimension ", d, ", but neither may be negative");
      }
      size *= static_cast<double>(max<std::int64_t>(shape.extents[d], 1));
    }
    if (size > static_cast<double>(max_range_length))
      detail::reject(argument_name, "has the extents ", shape.describe().c_str(), ", but the limit is 2^60 elements");
  }
  return shape;
}

// The checks of one call along an axis, which its first operand sets.
template <execution_policy Policy>
class axis_checks {
 public:
  axis_checks(const Policy& policy, const char* call, axis along) : check_(policy, call), given_(along) {}

  [[nodiscard]] const Policy& policy() const { return check_.policy(); }
  [[nodiscard]] const char* call() const { return check_.call(); }
  [[nodiscard]] int axis_index() const { return axis_; }
  [[nodiscard]] std::int64_t length() const { return first_.extents[axis_]; }
  [[nodiscard]] std::int64_t lines() const { return first_.with_extent(axis_, 1).size(); }

  // Checks the first operand, if the call only reads it.
  template <input_tensor In>
  auto input(const char* name, const In& in) {
    const auto checked = first_operand(name, in);
    if constexpr (std::is_pointer_v<decltype(checked.view)>) {
      return checked_tensor<const value_t<decltype(checked.view)>*>{checked.argument_name, checked.view, checked.shape};
    } else {
      return checked;
    }
  }

  // Checks the first operand, if the call changes it.
  template <output_tensor InOut>
  auto in_place(const char* name, InOut& operand) {
    const auto checked = first_operand(name, operand);
    require_distinct_elements(checked);
    return checked;
  }

  // Checks an output that has `extent` items along the axis. With one, it may leave that dimension out.
  template <output_tensor Out>
  auto output(const char* name, Out& out, std::int64_t extent) const {
    const tensor_shape wanted = first_.with_extent(axis_, extent);
    if constexpr (tensor<Out>) {
      auto checked = checked_operand(name, out);
      const tensor_shape given = checked.shape;
      if (extent == 1 && given.rank + 1 == wanted.rank) checked.shape = given.with_unit_axis(axis_);
      if (!checked.shape.has_extents_of(wanted)) {
        detail::reject(checked.argument_name, "has the extents ", given.describe().c_str(), ", but needs ",
                       wanted.describe().c_str(), extent == 1 ? ", with or without the axis" : "");
      }
      require_distinct_elements(checked);
      return checked;
    } else {
      const auto range = check_.output(name, out, {wanted.size()});
      return checked_tensor<decltype(range.view)>{range.argument_name, range.view, wanted.row_major()};
    }
  }

  // Returns how many items an output has along the axis.
  template <class Out>
  [[nodiscard]] std::int64_t items_per_line(const char* name, const Out& out) const {
    if constexpr (tensor<Out>) {
      const tensor_shape shape = detail::shape_of({call(), name}, out);
      return shape.rank == first_.rank ? shape.extents[axis_] : 1;
    } else {
      const std::int64_t size = detail::size_of(out);
      if (lines() > 0 && size % lines() != 0)
        detail::reject({call(), name}, "has ", size, " elements, which is no multiple of the ", lines(), " lines");
      return lines() > 0 ? size / lines() : 0;
    }
  }

  template <class In, class Out>
  [[nodiscard]] line_layout layout(const checked_tensor<In>& in, const checked_tensor<Out>& out) const {
    return detail::lines_of(in.shape, out.shape, axis_);
  }

 private:
  template <class Operand>
  auto checked_operand(const char* name, Operand& operand) const {
    if constexpr (!tensor<Operand>) {
      const auto range = check_.input(name, operand);
      return checked_tensor<decltype(range.view)>{
          range.argument_name, range.view, {1, {detail::size_of(operand)}, {1}}};
    } else {
      auto* const data = [&] {
        if constexpr (input_range<Operand>) {
          return detail::unwrap(std::begin(operand));
        } else {
          return operand.data_handle();
        }
      }();
      constexpr bool on_device = requires { requires device_iterator_type<iterator_t<Operand>>; };
      const tensor_shape shape = detail::shape_of({call(), name}, operand);
      if (shape.size() > 0) check_.template require_reachable<on_device>(name, static_cast<const void*>(data));
      return checked_tensor<std::remove_const_t<decltype(data)>>{{call(), name}, data, shape};
    }
  }

  template <class Operand>
  auto first_operand(const char* name, Operand& operand) {
    const auto checked = checked_operand(name, operand);
    first_ = checked.shape;
    if (given_.index < -first_.rank || given_.index >= first_.rank)
      detail::reject({call(), "axis"}, "is ", given_.index, ", but `", name, "` has ", first_.rank, " dimensions");
    axis_ = static_cast<int>(given_.index < 0 ? given_.index + first_.rank : given_.index);
    return checked;
  }

  template <class View>
  static void require_distinct_elements(const checked_tensor<View>& out) {
    if (out.shape.size() > 0 && !detail::has_distinct_elements(out.shape))
      detail::reject(out.argument_name, "has strides that make its elements overlap, so it cannot be written");
  }

  checks<Policy> check_;
  axis given_;
  int axis_ = 0;
  tensor_shape first_;
};

}  // namespace weft::detail
