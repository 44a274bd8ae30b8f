// A fault is bad data that is found only while the work runs. On the host it throws at once. A kernel records it, and
// the host throws the same exception when it next waits for that stream: see detail/cuda/runtime/fault_channel.hpp.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <weft/common/number_traits.hpp>
#include <weft/detail/core/bytes.hpp>
#include <weft/detail/core/errors.hpp>

WEFT_DETAIL_BEGIN_HOST_DEVICE
namespace weft::detail {

// Every fault has a bad value, and up to three details, which are listed here for each kind.
enum class fault_kind : std::uint8_t {
  index,   // the number of elements
  offset,  // its index, and its minimum and maximum
  negative_count,
  negative_size,
  too_many_items,  // the maximum of the offsets' type, and whether the total is only a lower bound
  overflow,        // the width of the target in bits, and whether it is signed
  short_output,    // the size that it needs
  full_map,        // the room that is left
  falling_edge,    // its index, and whether it is a number
  singular,
};

// A number of any built-in type. A value that fits in neither int64 nor uint64 is rounded to a double.
class fault_value {
 public:
  fault_value() = default;

  template <built_in_number T>
  WEFT_HOST_DEVICE fault_value(T value) : type_(type::real) {
    if constexpr (integer<T>) {
      bits_ = static_cast<std::uint64_t>(value);
      type_ = value > 0 ? type::unsigned_integer : type::signed_integer;
      if constexpr (word_integer<T>) return;
      if (value > 0 ? static_cast<T>(bits_) == value : static_cast<T>(static_cast<std::int64_t>(bits_)) == value)
        return;
      type_ = type::real;
    }
    const auto real = static_cast<double>(value);
    bits_ = detail::from_bytes<std::uint64_t>(&real);
  }

  [[nodiscard]] WEFT_HOST_DEVICE std::uint64_t checksum() const { return bits_ * 3 + static_cast<std::uint8_t>(type_); }

  [[nodiscard]] std::string text() const {
    if (type_ == type::real) return join(from_bytes<double>(&bits_));
    return type_ == type::signed_integer ? join(static_cast<std::int64_t>(bits_)) : join(bits_);
  }

 private:
  enum class type : std::uint8_t { signed_integer, unsigned_integer, real };

  std::uint64_t bits_ = 0;
  type type_ = type::signed_integer;
};

struct fault {
  fault_kind kind;
  argument argument_name;
  fault_value value;
  std::int64_t details[3];

  // The checksum is never 0, which marks an empty record.
  [[nodiscard]] WEFT_HOST_DEVICE std::uint64_t checksum() const {
    std::uint64_t sum = static_cast<std::uint8_t>(kind);
    const auto mix = [&](std::uint64_t word) { sum = sum * 0x9e3779b97f4a7c15 + word; };
    mix(reinterpret_cast<std::uintptr_t>(argument_name.call));
    mix(reinterpret_cast<std::uintptr_t>(argument_name.name));
    mix(value.checksum());
    for (const std::int64_t detail : details) mix(detail);
    return sum << 1 | 1;
  }
};

[[noreturn, gnu::cold, gnu::noinline]] inline void raise_fault(const fault& found) {
  const std::string text = found.value.text();
  const char* value = text.c_str();
  const auto [first, second, third] = found.details;
  switch (found.kind) {
    case fault_kind::index:
      reject(found.argument_name, "has ", value, ", which is not an index of ", first, " elements");
    case fault_kind::offset:
      reject(found.argument_name, "has ", value, " at index ", first, ", which is not from ", second, " to ", third);
    case fault_kind::negative_count:
      reject(found.argument_name, "is ", value, ", but must be at least 0");
    case fault_kind::negative_size:
      reject(found.argument_name, "has a negative element, ", value);
    case fault_kind::too_many_items:
      reject<std::overflow_error>(found.argument_name, "holds numbers up to ", first, ", but the sizes add up to ",
                                  second != 0 ? "at least " : "", value);
    case fault_kind::overflow:
      reject<std::overflow_error>(found.argument_name, "holds ", second != 0 ? "signed" : "unsigned", " integers of ",
                                  first, " bits, but the result is ", value);
    case fault_kind::short_output:
      reject(found.argument_name, "has ", value, " elements, but needs ", first);
    case fault_kind::full_map:
      reject(found.argument_name, "has ", value, " elements, but the map has room for ", first,
             " and cannot grow in a graph; reserve more before recording it");
    case fault_kind::singular:
      reject(found.argument_name, "does not have full rank: element ", value, " of its factor's diagonal is zero");
    default:
      reject(found.argument_name, "has ", second != 0 ? value : "an element", " at index ", first,
             ", which is less than the one before it");
  }
}

// A recorded fault. It lies in pinned host memory, so that the host can read it without a copy, and is complete once
// the checksum matches. A ready flag would need a memory fence, and any fence in a kernel makes ptxas wait for the
// results of all its atomics.
struct fault_record {
  fault found;
  std::uint64_t checksum;
};

// The flag that a thread claims before it writes the record. It lies in device memory, because each access to host
// memory takes a microsecond, and every thread may find a fault.
struct fault_slot {
  unsigned is_claimed;
  fault_record* record;
};

// Reports the faults in one argument of one call.
struct fault_reporter {
  argument argument_name{};
  fault_slot* slot = nullptr;  // null on the host, and in calls that a kernel makes

  // Records the fault and returns, in a kernel that the host launched. Without a slot it throws on the host, and fails
  // an assertion in a kernel.
  WEFT_HOST_DEVICE void report(fault_kind kind, fault_value value, std::int64_t first = 0, std::int64_t second = 0,
                               std::int64_t third = 0) const {
    if (!compiling_for_device || slot == nullptr) fail({kind, argument_name, value, {first, second, third}});
    record(kind, value, first, second, third);
  }

#ifdef __CUDA_ARCH__
  // Only the first fault of a stream is kept, since later ones may follow from it.
  WEFT_HOST_DEVICE void record(fault_kind kind, fault_value value, std::int64_t first = 0, std::int64_t second = 0,
                               std::int64_t third = 0) const {
    if (*static_cast<volatile unsigned*>(&slot->is_claimed) != 0 || ::atomicExch(&slot->is_claimed, 1U) != 0) return;
    const fault found{kind, argument_name, value, {first, second, third}};
    *slot->record = {found, found.checksum()};
  }

 private:
  [[noreturn]] WEFT_HOST_DEVICE static void fail(const fault& found) { detail::reject(found.argument_name); }
#else
  WEFT_HOST_DEVICE void record(fault_kind /*kind*/, auto... /*values*/) const {}

 private:
  [[noreturn]] WEFT_HOST_DEVICE static void fail(const fault& found) { detail::raise_fault(found); }
#endif
};

}  // namespace weft::detail
WEFT_DETAIL_END_HOST_DEVICE
