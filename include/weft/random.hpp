// Random views and shuffles. Each element depends only on the seed and its index, so every policy gives the same bits.
#pragma once

#include <weft/random/shuffle.hpp>
#include <weft/random/views.hpp>
