// Shares out a matrix among a host policy's threads, in blocks that depend on its shape alone.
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
  const std::int64_t across = ceil_div(cols, width);
  detail::for_each_index(policy, {ceil_div(rows, height) * across}, [&](std::int64_t index) {
    const std::int64_t row = index / across * height;
    const std::int64_t col = index % across * width;
    body(block{row, col, std::min(height, rows - row), std::min(width, cols - col)});
  });
}

}  // namespace weft::detail::host
