// Small operators that several suites use.
#pragma once

#include <weft/detail/core/config.hpp>

namespace weft_test {

struct is_odd {
  WEFT_HOST_DEVICE bool operator()(int x) const { return x % 2 != 0; }
};

struct increment {
  WEFT_HOST_DEVICE void operator()(int& x) const { ++x; }
};

struct seven {
  WEFT_HOST_DEVICE int operator()() const { return 7; }
};

}  // namespace weft_test
