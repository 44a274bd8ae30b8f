// Times each way in which the GPU can run the products that standard input lists, for fit_gemm_costs.py.
// A line of input is "type m n k ops count has_pointers shares_a adds_to_c". The output is CSV.
#include <cuda_bf16.h>
#include <cuda_fp8.h>

#include <algorithm>
#include <array>
#include <complex>
#include <iostream>
#include <limits>
#include <stdexcept>
#include <string>
#include <weft/blas.hpp>
#include <weft/reduce.hpp>
#include <weft/transform.hpp>
#include <weft/vector.hpp>

namespace {

namespace detail = weft::detail;
namespace device = weft::detail::device;
using Policy = weft::gpu_policy;

// A candidate is left out if its estimate is hopeless, and timed once only if its first time is.
constexpr double hopeless_estimate = 5;
constexpr double hopeless_time = 1.5;

struct product_shape {
  std::string type;
  std::int64_t m = 0, n = 0, k = 0;
  std::string ops;
  std::int64_t count = 0;
  bool has_pointers = false, shares_a = false, adds_to_c = false;
};

std::istream& operator>>(std::istream& in, product_shape& s) {
  return in >> s.type >> s.m >> s.n >> s.k >> s.ops >> s.count >> s.has_pointers >> s.shares_a >> s.adds_to_c;
}

// The time in SM cycles, from a cold L2.
template <std::invocable Call>
double cycles_of(const Call& call) {
  static const weft::device_vector<std::uint32_t> junk(std::size_t{1} << 25);
  static auto sink = weft::make_scalar<std::uint32_t>(weft::gpu);
  static const weft::event start;
  static const weft::event stop;
  static const int kilohertz = [] {
    int found = 0;
    detail::check(cudaDeviceGetAttribute(&found, cudaDevAttrClockRate, 0), "reading the clock rate");
    return found;
  }();
  weft::reduce(weft::gpu, junk, weft::into(sink));
  start.record(weft::gpu);
  call();
  stop.record(weft::gpu);
  return weft::seconds_between(start, stop) * 1e3 * kilohertz;
}

// What multiplies the costs of a table's entry in a `gemm_candidate`.
struct cost_factors {
  double per_step;
  double slowdown;
  double share_of_slow_loads;
  double runs = 0;
  double slice_bits = 0;
  double element_passes = 0;
};

template <class T, class Output>
class candidate_timer {
 public:
  candidate_timer(int index, const detail::product_job<T, Output>& job)
      : index_(index), job_(job), problem_(device::problem_of(job)), model_(device::cost_model_for<Policy>(problem_)) {
    device::with_gemm_plan<Policy>(job, detail::none{}, [&](const auto& plan) {
      if constexpr (requires { plan.choice; }) best_estimate_ = plan.choice.cycles;
    });
  }

  template <class Plan>
  void time_untiled(const std::string& entry, const device::untiled_costs& costs) {
    const device::untiled_work work = Plan::work_of(job_);
    Plan plan(model_, job_);
    for (int slices = work.min_slices; slices <= work.max_slices; slices *= 2) {
      const auto ones = work.candidate(model_, problem_, {0, 1, 0, 0, 1, 1, 1, 0}, slices);
      plan.choice.variant = slices;
      time_splits(entry, plan, work.candidate(model_, problem_, costs, slices),
                  {1, model_.slowdown(work.unit), ones.lone_cycles - 1, ones.busy_cycles, ones.block_cycles,
                   1.0 * work.element_passes / slices});
      if (ones.steps <= 1) break;
    }
  }

  template <template <class> class Plan, class... Tiles>
  void time_tiles(const std::string& section, device::tile_list<Tiles...> /*tiles*/) {
    int index = 0;
    (time_tile<Tiles>(section + ".tiles[" + std::to_string(index++) + "]",
                      Plan<device::tile_list<Tiles>>(model_, job_)),
     ...);
  }

 private:
  template <class Tile, class Plan>
  void time_tile(const std::string& entry, Plan plan) {
    device::gemm_problem problem = problem_;
    if constexpr (requires { Plan::problem_in_quads(job_); }) problem = Plan::problem_in_quads(job_);
    const auto time_with = [&](const device::operand_loads& loads) {
      if (!loads.are_possible) return;
      if constexpr (requires { plan.cluster; }) plan.cluster = loads.cluster;
      time_splits(entry, plan, device::candidate_for<Tile>(model_, problem, loads),
                  {Tile::k, model_.slowdown(Tile::unit), loads.share_of_slow_loads});
    };
    if constexpr (requires { plan.cluster; }) {
      for (const int max_cluster : device::max_cluster_sizes) time_with(Plan::loads_of(Tile{}, job_, max_cluster));
    } else {
      time_with(Plan::loads_of(Tile{}, job_));
    }
  }

  template <class Plan>
  void time_splits(const std::string& entry, Plan plan, const device::gemm_candidate& kernel, cost_factors factors) {
    double fastest = std::numeric_limits<double>::infinity();
    plan.choice.splits = 0;
    const auto time = [&](std::int64_t splits) {
      const double estimate = model_.cycles(problem_, kernel, splits);
      if (splits == plan.choice.splits || estimate > hopeless_estimate * best_estimate_) return true;
      plan.choice.splits = splits;
      const double cycles = median_cycles([&] { plan.run(weft::gpu, job_); });
      std::cout << index_ << ',' << entry << ',' << splits << ',' << kernel.blocks << ',' << kernel.steps << ','
                << kernel.blocks_per_sm << ',' << model_.sm_count() - kernel.idle_sms << ',' << factors.per_step << ','
                << factors.slowdown << ',' << factors.share_of_slow_loads << ',' << factors.runs << ','
                << factors.slice_bits << ',' << factors.element_passes << ',' << problem_.bytes << ','
                << kernel.packed_bytes << ',' << problem_.bytes_of_sums() << ',' << model_.bytes_per_cycle() << ','
                << estimate << ',' << cycles << '\n';
      fastest = std::min(fastest, cycles);
      return cycles < hopeless_time * fastest;
    };
    time(1);
    model_.for_each_split_count(problem_, kernel, time);
  }

  template <std::invocable Call>
  double median_cycles(const Call& call) {
    call();  // loads the kernel, and grows the pool
    std::array<double, 3> times{cycles_of(call)};
    if (times[0] > hopeless_time * best_time_) return times[0];
    std::generate(times.begin() + 1, times.end(), [&] { return cycles_of(call); });
    std::ranges::sort(times);
    best_time_ = std::min(best_time_, times[1]);
    return times[1];
  }

  int index_;
  detail::product_job<T, Output> job_;
  device::gemm_problem problem_;
  device::gemm_cost_model model_;
  double best_estimate_ = 0;
  double best_time_ = std::numeric_limits<double>::infinity();
};

template <class T>
struct member_of_batch {
  T* first;
  std::int64_t stride;
  __device__ T* operator()(std::int64_t i) const { return first + i * stride; }
};

// Random numbers draw more power than zeros do, which lowers the clock as real data would.
template <class Real>
struct random_real {
  __device__ Real operator()(std::int64_t i) const {
    const double value = static_cast<double>(i * (i + std::uint64_t{1}) * 0x9e3779b97f4a7c15) * 0x1p-63 - 1;
    return static_cast<Real>(std::integral<Real> ? 127 * value : value);
  }
};

template <class Tiles>
using multistage_plan = device::multistage_plan<Policy, Tiles>;

template <class Tiles>
using quad_plan = device::quad_plan<Policy, Tiles>;

template <class Given, class Real = Given, class Out = Given>
void time_product(int index, const product_shape& s) {
  using T = detail::element_t<detail::operand_t<Given, Out>>;
  constexpr std::int64_t parts = std::same_as<Given, Real> ? 1 : 2;
  const std::array strides{s.shares_a ? 0 : s.m * s.k, s.k * s.n, s.m * s.n};
  const std::array starts{std::int64_t{0}, detail::round_up(s.m * s.k * s.count, 256),
                          detail::round_up(s.m * s.k * s.count, 256) + detail::round_up(s.k * s.n * s.count, 256)};
  weft::device_vector<Real> storage(parts * (starts[2] + strides[2] * s.count * sizeof(Out) / sizeof(Given)),
                                    weft::no_init);
  weft::tabulate(weft::gpu, storage, random_real<Real>{});
  const auto matrix = [&](int i) { return reinterpret_cast<Given*>(storage.data()) + starts.at(i); };
  weft::device_vector<void*> pointers(3 * s.count);
  const auto set_batch = [&]<class Element>(detail::batch<Element>& batching, int i) {
    if (s.count == 1) return;
    batching.stride = s.has_pointers ? 0 : strides.at(i);
    if (!s.has_pointers) return;
    auto** const first = reinterpret_cast<Element**>(reinterpret_cast<char*>(pointers.data() + i * s.count));
    weft::tabulate(weft::gpu, first, first + s.count,
                   member_of_batch<Element>{reinterpret_cast<Element*>(matrix(i)), strides.at(i)});
    batching.pointers = first;
  };

  const auto op_of = [&](int i) { return s.ops.at(i) == 'N' ? weft::blas::op::none : weft::blas::op::trans; };
  const detail::blas_call call(weft::gpu, "gemm", weft::layout::col_major);
  const auto [a, b] = detail::gemm_operands(call, op_of(0), op_of(1), s.m, s.n, s.k, 1,
                                            detail::as_operand<Out>(matrix(0)), s.ops[0] == 'N' ? s.m : s.k,
                                            detail::as_operand<Out>(matrix(1)), s.ops[1] == 'N' ? s.k : s.n);
  const auto c = call.dense("c", s.m, s.n, reinterpret_cast<Out*>(matrix(2)), {"ldc", s.m});
  auto job = detail::job_for(a.value, b.value, (s.adds_to_c ? detail::output_as_addend(c) : detail::no_addend(c)).value,
                             detail::as_band(c.value), detail::product_options<>{});
  job.batch_count = s.count;
  set_batch(job.a.batching, 0);
  set_batch(job.b.batching, 1);
  set_batch(job.output.batching, 2);

  using Section = device::gemm_section<Policy, T>;
  const std::string section = "gemm_" + s.type;
  candidate_timer timer(index, job.as_row_major());
  if constexpr (!detail::byte_operand<T>) {
    timer.template time_untiled<device::small_plan<Policy>>(section + ".small", Section::small);
    timer.template time_untiled<device::outer_products_plan<Policy>>(section + ".outer_products",
                                                                     Section::outer_products);
  }
  if constexpr (sizeof(T) <= 2 && device::may_have_wgmma<Policy>) {
    if (device::can_run_sm90_gemm<Policy, decltype(job.output)>(device::sm90_tiles<T>{}, device::problem_of(job)))
      timer.template time_tiles<device::sm90_plan>("sm90_" + section, device::sm90_tiles<T>{});
  }
  if constexpr (detail::byte_operand<T>) {
    timer.template time_tiles<quad_plan>(section, device::multistage_quad_tiles<Policy, T>{});
  } else {
    timer.template time_tiles<multistage_plan>(section, device::multistage_tiles<Policy, T>{});
  }
  timer.template time_untiled<device::direct_plan<Policy>>(section + ".direct", Section::direct);
}

}  // namespace

int main() try {
  std::cout << "product,entry,splits,blocks,steps,blocks_per_sm,sm_count,per_step,slowdown,share_of_slow_loads,runs,"
               "slice_bits,"
               "element_passes,bytes,packed_bytes,bytes_of_sums,bytes_per_cycle,estimate,cycles\n";
  product_shape s;
  for (int index = 0; std::cin >> s; ++index) {
    if (s.type == "half")
      time_product<__nv_bfloat16>(index, s);
    else if (s.type == "int8")
      time_product<std::int8_t, std::int8_t, std::int32_t>(index, s);
    else if (s.type == "fp8")
      time_product<__nv_fp8_e4m3, __nv_fp8_e4m3, __nv_bfloat16>(index, s);
    else if (s.type == "float")
      time_product<float>(index, s);
    else if (s.type == "double")
      time_product<double>(index, s);
    else if (s.type == "complex_float")
      time_product<std::complex<float>, float>(index, s);
    else if (s.type == "complex_double")
      time_product<std::complex<double>, double>(index, s);
    else
      throw std::invalid_argument("there is no type " + s.type);
  }
  if (!std::cin.eof()) throw std::invalid_argument("a line of the input is not a product");
} catch (const std::exception& error) {
  std::cerr << "gemm_candidates: " << error.what() << '\n';
  return 1;
}
