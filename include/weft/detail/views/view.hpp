// A view is what a primitive indexes: a raw pointer, a random-access iterator, or one of the lazy types here.
//
// The lazy types are plain data, and each back end has its own accessor to read them. The GPU's is `__device__` only,
// so a host-only operator is a compile error there, and not a kernel that does nothing.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <weft/common/descending_key.hpp>
#include <weft/detail/core/accumulator.hpp>
#include <weft/detail/core/bytes.hpp>
#include <weft/detail/core/config.hpp>
#include <weft/detail/core/fault.hpp>
#include <weft/detail/core/operators.hpp>
#include <weft/detail/core/range_traits.hpp>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/core/type_names.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// `value` at every index.
template <class T>
struct repeat_view {
  T value;
};

// first + i
template <integer T>
struct iota_view {
  T first;
};

using index_view = iota_view<std::int64_t>;

// Tuples of the parts' elements. The parts form a recursive list, not a tuple, so that only users of `views::zip`
// include a tuple header.
template <template <class...> class Tuple, class... Parts>
struct zip_view {};

template <template <class...> class Tuple, class First, class... Rest>
struct zip_view<Tuple, First, Rest...> {
  First first;
  zip_view<Tuple, Rest...> rest;
};

// function(source[i])
template <class Function, class Source>
struct transform_view {
  mutable Function function;
  Source source;
};

template <class Function, class Source>
WEFT_HOST_DEVICE transform_view<Function, Source> transformed(const Function& function, const Source& source) {
  return {function, source};
}

struct make_descending {
  template <class T>
  WEFT_HOST_DEVICE descending_key<T> operator()(const T& item) const {
    return descending_key<T>(item);
  }
};

// The view of `views::descending`. It is the only transform that can be written, since it changes no value.
template <class View>
concept descending_view = std::is_same_v<View, transform_view<make_descending, decltype(View::source)>>;

// The proxy reference of a `descending_view`: a copy of the element, which passes assignments on to `Target`.
template <class T, class Target>
class descending_reference : public descending_key<T> {
 public:
  WEFT_HOST_DEVICE explicit descending_reference(Target target) : descending_key<T>(target), target_(target) {}
  descending_reference(const descending_reference&) = default;

  WEFT_HOST_DEVICE descending_reference& operator=(const T& item) {
    this->value = item;
    target_ = item;
    return *this;
  }

  WEFT_HOST_DEVICE descending_reference& operator=(const descending_key<T>& key) {
    *this = key.value;
    return *this;
  }

  WEFT_HOST_DEVICE descending_reference& operator=(const descending_reference& other) {
    if (this != &other) *this = other.value;
    return *this;
  }

 private:
  Target target_;
};

// function(left[i], right[i])
template <class Function, class Left, class Right>
struct zip_transform_view {
  mutable Function function;
  Left left;
  Right right;
};

template <class Function, class Left, class Right>
WEFT_HOST_DEVICE zip_transform_view<Function, Left, Right> transformed(const Function& function, const Left& left,
                                                                       const Right& right) {
  return {function, left, right};
}

// end[-1 - i]
template <class Source>
struct reverse_view {
  Source end;
};

// source[i * step]
template <class Source>
struct stride_view {
  Source source;
  std::int64_t step;
};

// source[indices[i]]
template <class Source, class Indices>
struct gather_view {
  static constexpr std::int64_t unknown_size = -1;

  Source source;
  std::int64_t size;  // of the source
  Indices indices;
  fault_reporter faults;

  [[nodiscard]] WEFT_HOST_DEVICE bool is_index(word_integer auto index) const {
    return static_cast<std::uint64_t>(index) < static_cast<std::uint64_t>(size) || size == unknown_size;
  }

  WEFT_HOST_DEVICE void report(word_integer auto index) const { faults.report(fault_kind::index, index, size); }
};

// Writing `value` at index i calls `receive(first + i, value)`.
template <class Receive>
struct callback_view {
  mutable Receive receive;
  std::int64_t first = 0;
};

struct ignore {
  WEFT_HOST_DEVICE void operator()(std::int64_t /*i*/, const auto& /*value*/) const {}
};

using discard_view = callback_view<ignore>;

// Writing `value` writes `function(value)` to the target.
template <class Function, class Target>
struct transform_output_view {
  mutable Function function;
  Target target;
};

// The proxy reference of an output-only view, which a zip's tuple holds in place of an element.
template <class Accessor, class View>
struct output_slot {
  const View& view;
  std::int64_t index;

  // NOLINTNEXTLINE(misc-unconventional-assign-operator): assignment writes the element, not the proxy
  WEFT_HOST_DEVICE const output_slot& operator=(const auto& value) const {
    Accessor::write(view, index, value);
    return *this;
  }
};

// Keys, and the values that move with them.
template <class Keys, class Values = none>
struct columns {
  static constexpr bool has_values = !std::is_same_v<Values, none>;
  Keys keys;
  Values values{};
};

template <class... Views>
columns(Views...) -> columns<Views...>;

// The type of a view's elements, or `none` if it is only written or the host cannot know it.
template <class View>
struct view_value {
  using declared = std::remove_cv_t<typename std::iterator_traits<View>::value_type>;
  using type =
      std::conditional_t<std::is_void_v<declared> || is_cccl_template<View>("discard_iterator"), none, declared>;
};

template <class View>
using value_t = typename view_value<View>::type;

// nvcc hides the return type of a `__device__` lambda from the host, unless the lambda spells it out.
#if defined(__NVCC__) && defined(__CUDACC_EXTENDED_LAMBDA__)
template <class Function>
inline constexpr bool is_device_lambda = __nv_is_extended_device_lambda_closure_type(Function);

template <class Function>
inline constexpr bool hides_return_type =
    is_device_lambda<Function> && !__nv_is_extended_device_lambda_with_preserved_return_type(Function);
#else
template <class Function>
inline constexpr bool is_device_lambda = false;

template <class Function>
inline constexpr bool hides_return_type = false;
#endif

template <class Function, class... Arguments>
consteval auto identify_result() {
  if constexpr (takes_accessor<Function>) {
    return std::type_identity<typename Function::accessor_result>{};
  } else if constexpr (hides_return_type<Function> || (std::is_same_v<Arguments, none> || ...)) {
    return std::type_identity<none>{};
  } else if constexpr (on_wrapped_numbers<Function, Arguments...>) {
    return std::remove_cvref<typename standard_result<Function, Arguments...>::type>{};
  } else if constexpr (requires(Function& function, Arguments&... arguments) { function(arguments...); }) {
    // Under clang, std::invoke_result does not see a `__device__` operator.
    return std::remove_cvref<decltype(std::declval<Function&>()(std::declval<Arguments&>()...))>{};
  } else {
    return std::type_identity<none>{};  // the call itself will say what is wrong
  }
}

template <class Function, class... Arguments>
struct result_of : decltype(identify_result<Function, Arguments...>()) {};

template <class Function, class... Arguments>
struct result_of<by_reference<Function>, Arguments...> : result_of<Function, Arguments...> {};

template <>
struct view_value<none> : std::type_identity<none> {};

template <class T>
struct view_value<repeat_view<T>> : std::type_identity<T> {};

template <class T>
struct view_value<iota_view<T>> : std::type_identity<T> {};

template <template <class...> class Tuple, class... Parts>
struct view_value<zip_view<Tuple, Parts...>>
    : std::conditional<(std::is_same_v<value_t<Parts>, none> || ...), none, Tuple<value_t<Parts>...>> {};

template <class Function, class Source>
struct view_value<transform_view<Function, Source>> : result_of<Function, value_t<Source>> {};

template <class Function, class Left, class Right>
struct view_value<zip_transform_view<Function, Left, Right>> : result_of<Function, value_t<Left>, value_t<Right>> {};

template <class Source>
struct view_value<reverse_view<Source>> : view_value<Source> {};

template <class Source>
struct view_value<stride_view<Source>> : view_value<Source> {};

template <class Source, class Indices>
struct view_value<gather_view<Source, Indices>> : view_value<Source> {};

template <class Receive>
struct view_value<callback_view<Receive>> : std::type_identity<none> {};

template <class Function, class Target>
struct view_value<transform_output_view<Function, Target>> : std::type_identity<none> {};

// *Objects* are elements that cannot be copied as bytes. The GPU reaches them only through references. To nvcc's host
// compiler, a `__device__` function whose result is `auto` returns void, and both passes must choose the same kernel.
template <class View>
inline constexpr bool holds_objects = !std::is_void_v<value_t<View>> && !bytewise_copyable<value_t<View>>;

template <class Keys, class Values>
inline constexpr bool holds_objects<columns<Keys, Values>> = holds_objects<Keys> || holds_objects<Values>;

// Whether a transform's function gets references to the elements of `Source`, and not copies.
template <class Function, class Source>
concept gets_references = holds_objects<Source> || (needs_references<Function> && random_access<Source>);

// Whether element i of a view is some element of another, which `locate` finds.
template <class View>
inline constexpr bool is_reordering = false;

template <class Source>
inline constexpr bool is_reordering<reverse_view<Source>> = true;

template <class Source>
inline constexpr bool is_reordering<stride_view<Source>> = true;

template <class Source, class Indices>
inline constexpr bool is_reordering<gather_view<Source, Indices>> = true;

template <class View>
concept reordering = is_reordering<View>;

// Whether a view is an instance of `Kind`, or is made of one.
template <template <class...> class Kind, class View>
inline constexpr bool contains = false;

template <template <class...> class Kind, template <class...> class View, class... Parts>
inline constexpr bool contains<Kind, View<Parts...>> = (contains<Kind, Parts> || ...);

template <template <class...> class Kind, class... Parts>
inline constexpr bool contains<Kind, Kind<Parts...>> = true;

template <template <class...> class Kind, template <class...> class Tuple, class... Parts>
inline constexpr bool contains<Kind, zip_view<Tuple, Parts...>> = (contains<Kind, Parts> || ...);

template <class View>
concept output_only = requires(View view) { view.receive; } || requires(View view) { view.function, view.target; };

// Casts an item whose type the host could not see to `T`, the type in which the call accumulates or compares.
template <class T>
struct assume_type {
  using accessor_result = T;

  template <class Accessor, class Item>
  WEFT_HOST_DEVICE T operator()(Accessor /*accessor*/, const Item& item) const {
    static_assert(std::is_same_v<typename wide_enough<T, Item>::type, typename wide_enough<T, T>::type>,
                  "weft: this __device__ lambda returns a wider type than the call works in, and the host cannot see "
                  "that; spell out its return type, as in `-> double`");
    return Accessor::template convert<T>(item);
  }
};

// Returns the view itself if the host knows its element type, and otherwise the view cast to `T`.
template <class T, class View>
WEFT_HOST_DEVICE auto typed_as(const View& view) {
  if constexpr (std::is_same_v<value_t<View>, none> && !std::is_same_v<T, none>) {
    return detail::transformed(assume_type<T>{}, view);
  } else {
    return view;
  }
}

template <class Source>
struct location {
  const Source& source;
  std::int64_t index;
  bool is_valid = true;  // false if a kernel has met a bad index, which it has reported
};

// Finds element i of a reversed, strided or gathered view in that view's source.
template <class Accessor, reordering View>
WEFT_HOST_DEVICE auto locate(const View& view, std::int64_t i) {
  if constexpr (requires { view.end; }) {
    return location<decltype(view.end)>{view.end, -1 - i};
  } else if constexpr (requires { view.step; }) {
    return location<decltype(view.source)>{view.source, i * view.step};
  } else {
    const auto index = Accessor::read(view.indices, i);
    const bool is_valid = view.is_index(index);
    if (!is_valid) [[unlikely]]
      view.report(index);
    return location<decltype(view.source)>{view.source, static_cast<std::int64_t>(index), is_valid};
  }
}

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
