// Searches. The headers in weft/search/ hold one part each.
#pragma once

#include <weft/search/binary.hpp>
#include <weft/search/find.hpp>
