// Prefix scans. The headers in weft/scan/ hold one part each.
#pragma once

#include <weft/scan/by_key.hpp>
#include <weft/scan/scan.hpp>
#include <weft/scan/segmented.hpp>
