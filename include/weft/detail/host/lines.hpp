// Reductions, scans and copies along an axis on the host.
#pragma once

#include <weft/detail/backend.hpp>
#include <weft/detail/tensor/line_parts.hpp>

namespace weft::detail {

template <class T, host_policy Policy, class In, class Out, class Term, class Init, class Op>
void reduce_lines(const Policy& policy, const line_layout& lines, const In& in, const Out& out, const Term& term,
                  const Init& init, const Op& op) {
  detail::reduce_lines_in_parts<T>(policy, lines, in, out, term, init, op);
}

template <scan_kind Kind, class T, host_policy Policy, class In, class Out, class Init, class Op>
void scan_lines(const Policy& policy, const line_layout& lines, const In& in, const Out& out, const Init& init,
                const Op& op) {
  detail::scan_lines_in_parts<Kind, T>(policy, lines, in, out, init, op);
}

template <host_policy Policy, class In, class Out>
void copy_lines(const Policy& policy, const line_layout& lines, const In& in, const Out& out) {
  const line_parts parts(lines);
  detail::for_each_index(policy, {parts.count()}, copy_line_part<In, Out>{parts, in, out});
}

}  // namespace weft::detail
