// Host data that is larger than the GPU's memory.
#pragma once

#include <weft/detail/core/hide_macros.hpp>

#include <weft/streamed/passes.hpp>
#include <weft/streamed/policy.hpp>
#include <weft/streamed/product.hpp>
#include <weft/streamed/sort.hpp>

#include <weft/detail/core/restore_macros.hpp>
