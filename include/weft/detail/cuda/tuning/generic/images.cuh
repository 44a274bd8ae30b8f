// The tuned numbers of the image kernels. See generic.cuh.
#pragma once

namespace weft::detail::device {

template <int Architecture>
struct image_tuning {
  // Lazy pictures, in image/map_pixels.cuh.
  struct map_pixels {
    static constexpr int threads = 256;
    static constexpr int blocks_per_sm = 4;
    static constexpr int max_tile_bytes = 24576;
    static constexpr int min_blocks_per_sm = 8;  // or else the tiles shrink
    static constexpr int prefetch_step = 16;     // in pixels
    // A source is read in runs of a row, or else down columns.
    static constexpr int run_pixels_per_thread = 32;
    static constexpr int max_run_cols = 512;
    static constexpr int column_pixels_per_thread = 16;
  };

  // In image/separable_filter.cuh.
  struct separable_filter {
    static constexpr int threads = 256;
    static constexpr int blocks_per_sm = 3;
    static constexpr int max_tile_rows = 32;  // a multiple of 8
  };

  // In image/byte_filter.cuh.
  struct byte_filter {
    static constexpr int threads = 256;
    static constexpr int blocks_per_sm = 4;
    static constexpr int wide_blocks_per_sm = 3;  // for a window that takes two instructions
    static constexpr int max_tile_rows = 64;      // a multiple of 16
    static constexpr int max_tile_bytes_across = 256;
  };

  // Medians and general filters, in image/window_filter.cuh.
  struct window_filter {
    static constexpr int max_threads = 256;
    static constexpr int counting_threads = 128;  // where each has a histogram
    static constexpr int max_tile_bytes = 12288;
    static constexpr int min_blocks_per_sm = 4;  // or else the tiles shrink
  };

  // In image/integral.cuh.
  struct integral {
    static constexpr int max_threads = 256;
    static constexpr int max_tile_bytes = 32768;
  };
};

}  // namespace weft::detail::device
