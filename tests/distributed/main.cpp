// usage: distributed_tests [mpi|nccl] [GoogleTest's options]
#include <gtest/gtest.h>

#include <iostream>
#include <string_view>

#include "ranks.hpp"

int main(int argc, char** argv) {
  using weft_test::transport;
  testing::InitGoogleTest(&argc, argv);
  if (argc == 1) return RUN_ALL_TESTS();

  [[maybe_unused]] const std::string_view name = argv[1];
#ifdef WEFT_TEST_MPI
  if (name == "mpi") weft_test::chosen_transport = transport::mpi;
#ifdef WEFT_TEST_NCCL
  if (name == "nccl") weft_test::chosen_transport = transport::nccl;
#endif
  if (weft_test::chosen_transport != transport::threads) {
    constexpr int skipped = 77;
    int threading = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    const int status = RUN_ALL_TESTS();
    MPI_Finalize();
    const auto& tests = *testing::UnitTest::GetInstance();  // without a GPU, the few that need none still pass
    return status == 0 && tests.skipped_test_count() >= tests.successful_test_count() ? skipped : status;
  }
#endif
  std::cerr << "This build has no communicator named " << argv[1] << ".\n";
  return 2;
}
