// The cases whose peers are not CCCL, and so need not run again beside a second version of it.
#include "support/cases.hpp"

namespace weft_bench {

#ifdef WEFT_BENCH_CCCL_ONLY
void add_cases_of_other_peers() {}
#else
void add_cases_of_other_peers() {
  add_blas1_cases();
  add_matrix_add_cases();
  add_blas2_cases();
  add_gemm_cases();
  add_narrow_cases();
  add_grouped_gemm_cases();
  add_split_cases();
  add_blas3_cases();
  add_solver_cases();
  add_sparse_cases();
#ifdef WEFT_BENCH_NPP
  add_image_cases();
#endif
  add_start_up_case();
  add_host_gemm_cases();
  add_host_sort_cases();
  add_growth_cases();
  add_streamed_cases();
}
#endif

}  // namespace weft_bench
