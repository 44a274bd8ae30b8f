// Every iterator form has Thrust's name, argument order, effect and return value.
#include <weft/weft.hpp>

#include "support/fixture.hpp"
#include "support/thrust_oracle.hpp"

namespace weft_test {
namespace {

template <class Policy>
outcome make_call(const Policy& policy, int index, const arrays& in) {
  WEFT_MAKE_ONE_OF(WEFT_EVERY_CALL);
}

WEFT_TYPED_SUITE(ThrustForms, policies_and_seq);

TYPED_TEST(ThrustForms, AgreeWithThrustsSequentialBackEnd) {
  for (const std::int64_t length : {0, 1, 150, 20011}) {
    expect_as_thrust(all_calls, length, [&](int index, std::vector<int>& block, std::int64_t n) {
      auto copy = this->upload(block);
      const outcome result = make_call(this->policy(), index, arrays(copy.data(), n));
      block = copy.to_host();
      return result;
    });
  }
}

}  // namespace
}  // namespace weft_test
