// Algorithms on images and grids, which are weft's matrices or any `mdspan` of rank 2 with strides.
#pragma once

#include <weft/grid/axes.hpp>
#include <weft/grid/for_each.hpp>
#include <weft/grid/stencil.hpp>
