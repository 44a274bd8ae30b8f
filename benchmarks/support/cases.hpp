// Registers a case once for weft and once for its peers, checks weft's answer, and times each the same way.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace weft_bench {

using action = std::function<void()>;

// weft's call and its peer's for one case. They own the case's memory. Those for the GPU run on the default stream.
struct comparison {
  action ours;
  std::vector<action> peers;                 // the peer's settings; the fastest counts
  std::function<bool()> agree;               // runs both, and compares their answers
  action reset = [] {};                      // restores the input; not timed
  std::size_t data_bytes = 0;                // if given, weft's scratch is reported as a multiple of it
  std::map<std::string, double> counters{};  // NOLINT(readability-redundant-member-init): other figures to report
};

enum class clock : std::uint8_t { device, wall, host };  // `host` times only the queueing of the call

struct case_info {
  std::string name;  // "group/what", which the report keeps
  std::string peer;
  clock timing = clock::device;
  int min_samples = 11;
  double min_seconds = 0.1;  // more samples are taken until they add up to this
};

void add_case(const case_info& info, const std::function<comparison()>& prepare);

// Each file's cases.
void add_reduce_cases();
void add_scan_cases();
void add_transform_cases();
void add_compaction_cases();
void add_histogram_cases();
void add_segment_cases();
void add_search_cases();
void add_grid_cases();
void add_axis_cases();
void add_random_cases();
void add_sort_cases();
void add_merge_cases();
void add_segmented_sort_cases();
void add_top_k_cases();
void add_column_sort_cases();
void add_grouping_cases();
void add_join_cases();
void add_suffix_array_case();
void add_splat_binning_case();
void add_group_by_cases();
void add_conjugate_gradient_cases();
void add_nearest_neighbour_cases();
void add_token_sampling_case();
void add_blas1_cases();
void add_matrix_add_cases();
void add_blas2_cases();
void add_gemm_cases();
void add_narrow_cases();
void add_grouped_gemm_cases();
void add_split_cases();
void add_blas3_cases();
void add_solver_cases();
void add_sparse_cases();
void add_image_cases();
void add_start_up_case();
void add_host_gemm_cases();
void add_host_sort_cases();
void add_growth_cases();
void add_streamed_cases();
void add_cases_of_other_peers();
void add_host_cases();

}  // namespace weft_bench
