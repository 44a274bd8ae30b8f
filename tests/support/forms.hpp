// The ways to store the operands of a call on dense matrices.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ostream>
#include <vector>
#include <weft/blas/arguments.hpp>

namespace weft_test {

using weft::blas::layout;
using weft::blas::op;

struct form {
  layout order;
  op op_a;
  op op_b;
  std::int64_t gap;
  std::size_t shift;

  [[nodiscard]] bool along_rows(op operation) const { return (order == layout::row_major) == (operation == op::none); }
};

inline std::ostream& operator<<(std::ostream& out, const form& f) {
  return out << "layout " << static_cast<int>(f.order) << ", ops " << static_cast<int>(f.op_a)
             << static_cast<int>(f.op_b) << ", gap " << f.gap << ", shift " << f.shift;
}

inline std::vector<form> every_form() {
  std::vector<form> forms;
  for (const layout order : {layout::row_major, layout::col_major}) {
    for (const op op_a : {op::none, op::trans}) {
      for (const op op_b : {op::none, op::conj_trans}) {
        forms.push_back({order, op_a, op_b, 0, 0});
        forms.push_back({order, op_a, op_b, op_b == op::none ? 4 : 3, op_a == op::none ? 0U : 1U});
      }
    }
  }
  return forms;
}

}  // namespace weft_test
