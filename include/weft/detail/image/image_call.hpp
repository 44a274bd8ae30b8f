// Checks the pictures of one call, and writes a source to its output.
#pragma once

#include <cstdint>
#include <type_traits>
#include <weft/detail/backend/image.hpp>
#include <weft/detail/image/arguments.hpp>
#include <weft/detail/image/pointwise.hpp>
#include <weft/detail/tensor/overlap.hpp>

namespace weft::detail {

template <class T, int Channels>
tensor_shape tensor_shape_of(const image_ref<T, Channels>& x) {
  return {4,
          {x.shape.count, x.shape.rows, x.shape.cols, Channels},
          {x.image_stride, x.row_stride, x.col_stride, x.channel_stride}};
}

template <class A, class B>
bool pictures_overlap(const A& a, const B& b, bool may_be_same) {
  if (a.shape.empty() || b.shape.empty()) return false;
  const tensor_shape first = detail::tensor_shape_of(a);
  const tensor_shape second = detail::tensor_shape_of(b);
  const tensor_memory one{reinterpret_cast<std::intptr_t>(a.data), sizeof(*a.data), first};
  const tensor_memory other{reinterpret_cast<std::intptr_t>(b.data), sizeof(*b.data), second};
  if (may_be_same && one.address == other.address && one.element_bytes == other.element_bytes &&
      first.has_extents_of(second) && first.has_strides_of(second))
    return false;
  return overlap_search(one, other).run() != overlap_kind::disjoint;
}

template <execution_policy Policy>
class image_call {
 public:
  image_call(const Policy& policy, const char* name) : check_(policy, name) {}

  [[nodiscard]] const Policy& policy() const { return check_.policy(); }
  [[nodiscard]] const checks<Policy>& check() const { return check_; }
  [[nodiscard]] const char* name() const { return check_.call(); }

  template <picture X>
  [[nodiscard]] auto input(const char* argument_name, const X& x) const {
    const auto source = detail::source_of({name(), argument_name}, x);
    require_reachable<X>(argument_name, source);
    return source;
  }

  template <output_picture X>
  [[nodiscard]] auto output(const char* argument_name, X& x) const {
    const auto target = detail::pixels_of({name(), argument_name}, x);
    require_reachable<X>(argument_name, target);
    if (!target.shape.empty() && !detail::has_distinct_elements(detail::tensor_shape_of(target)))
      detail::reject({name(), argument_name}, "has pixels that share memory; check its pitch");
    return target;
  }

  // With `in_place`, a source may read each place of the target for that place alone.
  template <class Target, class Source>
  void require_disjoint(const char* target_name, const Target& target, const Source& source,
                        bool in_place = false) const {
    source.for_each_input(
        [&](const auto& memory, bool may_be_same) {
          if (detail::pictures_overlap(memory, target, may_be_same))
            detail::reject({name(), target_name}, "overlaps an input");
        },
        in_place);
  }

  // The same for a source and a range, of which one is an output.
  template <class Source, class View>
  void require_disjoint_from_range(const char* output_name, const Source& source,
                                   const checked_range<View>& range) const {
    detail::for_each_array(range.view, range.n.bound,
                           [&]<class T>(const T* first, std::int64_t count, access_pattern way) {
                             const auto bytes = image_ref<const std::uint8_t, 1>::dense(
                                 reinterpret_cast<const std::uint8_t*>(first), {count, 1, sizeof(T)});
                             if (way.is_contiguous()) require_disjoint(output_name, bytes, source);
                           });
  }

  // Checks an output that must have this shape, and that the source must not read.
  template <output_picture X, class Source>
  [[nodiscard]] auto output(const char* argument_name, X& x, image_shape shape, const Source& source,
                            bool in_place = false) const {
    const auto target = output(argument_name, x);
    detail::require_shape({name(), argument_name}, target.shape, shape);
    require_disjoint(argument_name, target, source, in_place);
    return target;
  }

  // The same for `out`, with the source's shape and channels.
  template <output_picture X, class Source>
  [[nodiscard]] auto output_like(X& x, const Source& source, bool in_place = false) const {
    static_assert(picture_channels<X> == source_channels<Source>,
                  "weft::image: the result and the output must have the same number of channels");
    return output("out", x, source.shape, source, in_place);
  }

  template <class Source, output_picture X>
  void write(const Source& source, X& out) const {
    const auto target = output_like(out, source, true);
    if (!target.shape.empty()) detail::map_pixels(policy(), detail::converted<picture_channel_t<X>>(source), target);
  }

 private:
  template <class X, class Source>
  void require_reachable(const char* argument_name, const Source& source) const {
    detail::require_policy_fits<is_device_picture<std::remove_cv_t<X>>, Policy>(name());
    source.for_each_input(
        [&](const auto& memory, bool /*in_place*/) {
          if (!memory.shape.empty()) check_.require_reachable(argument_name, memory.data);
        },
        false);
  }

  checks<Policy> check_;
};

}  // namespace weft::detail
