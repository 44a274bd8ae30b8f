// Reduction on the host: each chunk is folded, and then the chunks' totals, in order.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <weft/backend/host/chunks.hpp>
#include <weft/backend/host/read.hpp>
#include <weft/core/accumulator.hpp>
#include <weft/core/into.hpp>
#include <weft/memory/buffer.hpp>
#include <weft/memory/host_memory.hpp>

namespace weft::detail {
namespace host {

inline constexpr std::int64_t shortest_fold = 512;

// One value for each chunk, in the policy's scratch. `T` may be any type, a string for instance.
template <class T>
class chunk_values {
 public:
  chunk_values(const host_policy auto& policy, const chunks& pieces)
      : slots_(detail::scratch<std::optional<T>>(policy, pieces.count())) {
    std::uninitialized_default_construct_n(slots_.data(), slots_.size());
  }

  chunk_values(const chunk_values&) = delete;
  chunk_values& operator=(const chunk_values&) = delete;
  ~chunk_values() { std::destroy_n(slots_.data(), slots_.size()); }

  std::optional<T>& operator[](std::int64_t index) const { return slots_.data()[index]; }

 private:
  buffer<std::optional<T>, host_memory> slots_;
};

template <class T, class In, class Op>
T fold(const In& in, chunk piece, Op& op) {
  auto total = static_cast<T>(read(in, piece.begin));
  for (std::int64_t i = piece.begin + 1; i < piece.end; ++i) {
    auto item = static_cast<T>(read(in, i));
    total = static_cast<T>(op(total, item));
  }
  return total;
}

}  // namespace host

template <host_policy Policy, class In, class Init, class Op, destination Result>
auto reduce(const Policy& policy, const In& in, length n, const Init& init, Op op, Result result) {
  using T = accumulator_t<Init, value_t<In>, typename Result::value_type>;
  const host::chunks pieces(n.read(), host::shortest_fold);
  const host::chunk_values<T> totals(policy, pieces);
  host::run(policy, pieces, [&](host::chunk piece) { totals[piece.index] = host::fold<T>(in, piece, op); });

  auto total = static_cast<T>(init);
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): every chunk has set its total
  for (std::int64_t i = 0; i < pieces.count(); ++i) total = static_cast<T>(op(total, *totals[i]));
  if constexpr (is_stored<Result>) {
    *result.target = static_cast<typename Result::value_type>(std::move(total));
  } else {
    return total;
  }
}

}  // namespace weft::detail
