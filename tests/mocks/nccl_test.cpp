// A link of NCCL's that fails while its kernels wait.
#include <gmock/gmock.h>

#include <weft/nccl.hpp>

#include "mocks/mock_runtime.hpp"

namespace {

int aborts = 0;

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-named-parameter): the names are those of the linker's --wrap
extern "C" {

ncclResult_t __wrap_ncclCommUserRank(ncclComm_t, int* rank) { return *rank = 0, ncclSuccess; }
ncclResult_t __wrap_ncclCommCount(ncclComm_t, int* count) { return *count = 1, ncclSuccess; }
ncclResult_t __wrap_ncclCommGetAsyncError(ncclComm_t, ncclResult_t* state) {
  return *state = ncclRemoteError, ncclSuccess;
}
ncclResult_t __wrap_ncclCommAbort(ncclComm_t) { return ++aborts, ncclSuccess; }

ncclResult_t __wrap_ncclAllGather(const void*, void*, std::size_t, ncclDataType_t, ncclComm_t, cudaStream_t) {
  return ncclSuccess;
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-named-parameter)

TEST(MockNccl, AFailedLinkIsAbortedBeforeTheExceptionUnwinds) {
  weft_test::mock::state.is_stuck = true;
  std::byte bytes[2] = {};
  {
    weft::nccl_communicator ranks(reinterpret_cast<ncclComm_t>(&aborts));
    const auto gather = [&] { ranks.all_gather({bytes, 1}, bytes + 1); };
    EXPECT_THAT(gather, testing::ThrowsMessage<weft::distributed_error>(testing::HasSubstr("waiting failed in NCCL")));
    EXPECT_EQ(aborts, 1);
    EXPECT_THAT(gather, testing::ThrowsMessage<weft::distributed_error>(testing::HasSubstr("was aborted")));
  }
  EXPECT_EQ(aborts, 1);
}
