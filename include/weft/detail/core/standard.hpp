// The few things that weft needs from <algorithm>, <functional>, <iterator>, <memory>, <mutex> and <ranges>: min, max,
// heaps, the operators, iterator traits, the uninitialized algorithms, and lock_guard.
//
// nvcc parses each header three times, and those six would take a fifth of a program's build time. In libstdc++,
// <string> and <vector> already provide nearly all that is needed.
#pragma once

#include <weft/detail/core/config.hpp>
#include <weft/detail/core/freestanding.hpp>

#ifndef __CUDACC_RTC__
#include <string>
#include <vector>

#ifdef __GLIBCXX__
#include <bits/ranges_base.h>
#include <bits/ranges_cmp.h>
#include <bits/std_mutex.h>
#include <bits/stl_function.h>
#include <bits/stl_heap.h>
#else
#include <algorithm>
#include <functional>
#include <iterator>
#include <memory>
#include <mutex>
#include <ranges>
#endif
#endif
