// Divides a matrix into blocks for a host policy's threads. The blocks depend on its shape alone, so results do not
// depend on the number of threads.
#pragma once

#include <concepts>
#include <cstdint>
#include <weft/detail/core/standard.hpp>
#include <weft/detail/host/map.hpp>

namespace weft::detail::host {

struct block {
  std::int64_t row;
  std::int64_t col;
  std::int64_t rows;
  std::int64_t cols;
};

template <host_policy Policy, std::invocable<block> Body>
void for_each_block(const Policy& policy, std::int64_t rows, std::int64_t cols, std::int64_t height, std::int64_t width,
                    const Body& body) {
  const std::int64_t blocks_per_row = ceil_div(cols, width);
  detail::for_each_index(policy, {ceil_div(rows, height) * blocks_per_row}, [&](std::int64_t index) {
    const std::int64_t row = index / blocks_per_row * height;
    const std::int64_t col = index % blocks_per_row * width;
    body(block{row, col, std::min(height, rows - row), std::min(width, cols - col)});
  });
}

}  // namespace weft::detail::host
