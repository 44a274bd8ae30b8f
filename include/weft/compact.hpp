// Selecting some items of a range, in order. The headers in weft/compact/ hold one part each.
//
// Each call returns how many items it kept, and waits for that unless it is given `into`. An output must be as long as
// the input, and must not overlap it.
#pragma once

#include <weft/compact/copy_if.hpp>
#include <weft/compact/partition.hpp>
#include <weft/compact/unique.hpp>
