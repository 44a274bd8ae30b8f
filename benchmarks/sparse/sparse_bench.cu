// Products of a CSR matrix of floats and a vector or a row-major matrix, beside the fastest of cuSPARSE's algorithms.
// Its analysis of the matrix is not timed.
#include <cusparse.h>

#include <cuda/std/mdspan>
#include <memory>
#include <stdexcept>
#include <vector>
#include <weft/scan.hpp>
#include <weft/sparse.hpp>
#include <weft/views.hpp>

#include "support/harness.cuh"

namespace weft_bench {
namespace {

void require_sparse(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw std::runtime_error(cusparseGetErrorString(status));
}

cusparseHandle_t cusparse() {
  static cusparseHandle_t handle = [] {
    cusparseHandle_t made = nullptr;
    require_sparse(cusparseCreate(&made));
    return made;
  }();
  return handle;
}

// Each point of a periodic cube, and its 26 neighbours.
struct stencil_pattern {
  static constexpr int side = 160;
  static constexpr int rows = side * side * side;

  __device__ int operator()(int /*row*/) const { return 27; }
  __device__ static int column(int row, int rank) {
    const auto moved = [](int place, int step) { return (place + step % 3 - 1 + side) % side; };
    return (moved(row / (side * side), rank / 9) * side + moved(row / side % side, rank / 3)) * side +
           moved(row % side, rank);
  }
};

// Row lengths with a Pareto distribution, and uniform columns.
struct power_law_pattern {
  static constexpr int rows = 1 << 22;

  __device__ int operator()(int row) const {
    const double uniform = static_cast<double>((scramble(row + 1) >> 11) + 1) * 0x1p-53;
    return static_cast<int>(fmin(3.2 * pow(uniform, -1 / 1.2), 1e6));
  }
  __device__ static int column(int row, int rank) {
    return static_cast<int>(scramble((std::uint64_t{1} + row) << 32 | rank) % rows);
  }
};

template <class Pattern>
struct write_columns {
  const int* offsets;
  int* columns;

  __device__ void operator()(int row) const {
    for (int entry = offsets[row]; entry < offsets[row + 1]; ++entry)
      columns[entry] = Pattern::column(row, entry - offsets[row]);
  }
};

struct square_csr {
  int rows;
  array<int> offsets;
  array<int> columns;
  array<float> values;

  template <class Pattern>
  static square_csr from(Pattern lengths) {
    const array<int> offsets(Pattern::rows + 1);
    weft::exclusive_scan(weft::gpu, weft::views::transform(weft::views::iota(Pattern::rows + 1), lengths), offsets, 0);
    int entries = 0;
    require(cudaMemcpy(&entries, offsets.end() - 1, sizeof(int), cudaMemcpyDefault));
    const array<int> columns(entries);
    weft::for_each(weft::gpu, weft::views::iota(Pattern::rows),
                   write_columns<Pattern>{offsets.begin(), columns.begin()});
    return {Pattern::rows, offsets, columns, array<float>::random(entries, 1, 0, 0)};
  }

  [[nodiscard]] auto view() const { return weft::csr_view(rows, rows, offsets, columns, values); }

  // Each algorithm gets a descriptor of its own, which keeps its analysis.
  [[nodiscard]] std::shared_ptr<cusparseSpMatDescr> descriptor() const {
    cusparseSpMatDescr_t made = nullptr;
    require_sparse(cusparseCreateCsr(&made, rows, rows, values.size(), offsets.begin(), columns.begin(), values.begin(),
                                     CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    return {made, cusparseDestroySpMat};
  }
};

constexpr float one = 1;
constexpr float zero = 0;
constexpr auto plain = CUSPARSE_OPERATION_NON_TRANSPOSE;

// `call(routine, last)` passes a product's arguments to one of its three routines.
template <class Call, class Sizes, class Analyse, class Multiply>
action analysed(Call call, Sizes find_size, Analyse analyse, Multiply multiply) {
  std::size_t bytes = 0;
  require_sparse(call(find_size, &bytes));
  const array<char> workspace(static_cast<std::int64_t>(bytes));
  require_sparse(call(analyse, workspace.begin()));
  return [=] { require_sparse(call(multiply, workspace.begin())); };
}

comparison vector_comparison(const square_csr& a) {
  const auto x = array<float>::random(a.rows, 2, 0, 0);
  const array<float> y(a.rows);
  const auto describe = [](const array<float>& vector) {
    cusparseDnVecDescr_t made = nullptr;
    require_sparse(cusparseCreateDnVec(&made, vector.size(), vector.begin(), CUDA_R_32F));
    return std::shared_ptr<cusparseDnVecDescr>(made, cusparseDestroyDnVec);
  };
  std::vector<action> peers;
  for (const auto algorithm : {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2}) {
    const auto call = [=, matrix = a.descriptor(), in = describe(x), out = describe(y)](auto routine, auto last) {
      return routine(cusparse(), plain, &one, matrix.get(), in.get(), &zero, out.get(), CUDA_R_32F, algorithm, last);
    };
    peers.push_back(analysed(call, cusparseSpMV_bufferSize, cusparseSpMV_preprocess, cusparseSpMV));
  }
  const action ours = [=] { weft::linalg::matrix_vector_product(weft::gpu, a.view(), x, y); };
  return {ours, peers, same_output(ours, peers.back(), y)};
}

comparison matrix_comparison(const square_csr& a, std::int64_t width) {
  const auto b = array<float>::random(a.rows * width, 2, 0, 0);
  const array<float> c(a.rows * width);
  const auto describe = [&](const array<float>& matrix) {
    cusparseDnMatDescr_t made = nullptr;
    require_sparse(cusparseCreateDnMat(&made, a.rows, width, width, matrix.begin(), CUDA_R_32F, CUSPARSE_ORDER_ROW));
    return std::shared_ptr<cusparseDnMatDescr>(made, cusparseDestroyDnMat);
  };
  std::vector<action> peers;
  for (const auto algorithm : {CUSPARSE_SPMM_CSR_ALG1, CUSPARSE_SPMM_CSR_ALG3, CUSPARSE_SPMM_CSR_ALG2}) {
    const auto call = [=, matrix = a.descriptor(), in = describe(b), out = describe(c)](auto routine, auto last) {
      return routine(cusparse(), plain, plain, &one, matrix.get(), in.get(), &zero, out.get(), CUDA_R_32F, algorithm,
                     last);
    };
    peers.push_back(analysed(call, cusparseSpMM_bufferSize, cusparseSpMM_preprocess, cusparseSpMM));
  }
  const action ours = [=] {
    using matrix = cuda::std::mdspan<float, cuda::std::dextents<std::int64_t, 2>>;
    weft::linalg::matrix_product(weft::gpu, a.view(), matrix(b.begin(), a.rows, width),
                                 matrix(c.begin(), a.rows, width));
  };
  return {ours, peers, same_output(ours, peers.back(), c)};
}

template <class Pattern>
void add_cases_of(const std::string& name) {
  const auto add = [&](const std::string& operand, const std::function<comparison()>& prepare) {
    add_case({.name = "sparse/" + name + ", times " + operand, .peer = "cuSPARSE", .min_samples = 5}, prepare);
  };
  add("a vector", [] { return vector_comparison(square_csr::from(Pattern{})); });
  for (const int width : {4, 32, 128})
    add(std::to_string(width) + " columns", [=] { return matrix_comparison(square_csr::from(Pattern{}), width); });
}

}  // namespace

void add_sparse_cases() {
  add_cases_of<stencil_pattern>("27-point stencil");
  add_cases_of<power_law_pattern>("power-law rows");
}

}  // namespace weft_bench
