// Sorting, merging and selection. The headers in weft/sort/ hold one part each.
//
// `less` and `greater`, from std, thrust or cuda::std, put numbers in their default order: -0 equals +0, and all NaNs
// are equal and greater than infinity. Any other comparator must be a strict weak order.
#pragma once

#include <weft/sort/merge.hpp>
#include <weft/sort/segmented.hpp>
#include <weft/sort/select.hpp>
#include <weft/sort/sort.hpp>
