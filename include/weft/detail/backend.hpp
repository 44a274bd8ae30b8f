// The primitives that a back end supplies, each with its contract. Every public algorithm is built on these.
//
// A back end overloads each one with the same signature and a constraint on `Policy`, such as `host_policy`, which
// makes its overload the better match. So a missing primitive is an error that points here, and a signature that
// differs is ambiguous. A family includes detail/backend/NAME.hpp, which brings that primitive from every back end.
//
// All primitives share these rules:
// - The caller has checked whatever the host can see: lengths, overlap and memory spaces. A primitive checks the data
//   itself, such as offsets, and reports bad data as a fault of `call` (detail/core/fault.hpp).
// - Inputs and outputs are views (detail/views/view.hpp). `Items` is `columns`: keys, and values or `none`.
// - A `length` is a bound that the host knows, and optionally the address of the true count. Nothing past the true
//   count is read or written. A length may be 0.
// - A `destination` gets the result: it is returned, which waits, or stored, which does not. Nothing else waits.
// - Nothing is written past an `output_room`, and a result that needs more is a fault.
// - All scratch is allocated before the first write, so a primitive that throws std::bad_alloc has changed nothing.
// - Operators need only be associative, and get their operands in the input's order. The grouping of operands depends
//   on the input's length and not on timing, so every run gives the same bits.
// - Whatever a comparator returns, a primitive stays in bounds, and a sort or a merge loses no item.
#pragma once

#include <cstdint>
#include <weft/common/concepts.hpp>
#include <weft/common/into.hpp>
#include <weft/detail/core/length.hpp>
#include <weft/detail/core/output_room.hpp>
#include <weft/detail/core/scan_kind.hpp>

namespace weft::detail {

// Each is defined in detail/core/, beside the arithmetic that the back ends share.
enum class histogram_rule : std::uint8_t;
enum class placement : std::uint8_t;
struct line_layout;
struct set_rule;
template <class Keys>
struct join_side;
struct row_matches;
struct wanted_positions;
template <class T, class Out, class Function>
struct stencil_job;
struct argument;
template <class T, int Channels>
struct image_ref;
template <class Source, class Out, class Filter>
struct filter_job;
struct packed_pictures;
template <class T>
struct matrix_sum;
template <class T, class Change>
struct pair_update;
template <class T, class Add, class Store>
struct row_sums;
template <class T>
struct band_product;
template <class T>
struct rank_update;
template <class T>
struct triangular_system;
template <class T, class Output>
struct product_job;
struct row_groups;
struct symmetric_operand;
struct triangle_batch;
template <class T>
struct lu_panel;
template <class T>
struct row_swaps;
template <class T>
struct cholesky_panel;
template <class T>
struct qr_panel;
template <bool IsVector, class Csr, class Product>
struct csr_tiles_product;

// ---- detail/backend/map.hpp

// Calls `body(i)` once for each i below `n`, in any order.
template <class Policy, class Body>
void for_each_index(const Policy& policy, length n, const Body& body) = delete;

// Calls `function(view[i])` once for each i, in any order. It gets a reference wherever the view has one.
template <class Policy, class View, class Function>
void for_each(const Policy& policy, View view, length n, Function function) = delete;

// Sets `out[i] = in[i]`. `in` may read `out[i]`, but no other element of `out`.
template <class Policy, class In, class Out>
void map(const Policy& policy, const In& in, Out out, length n) = delete;

// Runs each `work()`, and then delivers `view[0]`. Memory for the result is allocated before any work runs.
template <class Policy, class View, destination Result, class... Work>
auto front(const Policy& policy, const View& view, const Result& result, const Work&... work) = delete;

// Returns scratch whose `data()` points at `n` elements that can be assigned to. A back end may move elements out of
// `view` and back to construct them, so `view` must be writable.
template <class T, class Policy, class View>
auto spare_for(const Policy& policy, const View& view, length n) = delete;

// ---- detail/backend/reduce.hpp

// Delivers `init` combined with all items under `op`. Reads each item exactly once, so reading may write other outputs.
// If `init` is `none` and there are no items, the result is all zero bytes.
template <class Policy, class In, class Init, class Op, destination Result>
auto reduce(const Policy& policy, const In& in, length n, const Init& init, Op op, Result result) = delete;

// ---- detail/backend/exact_sum.hpp

// Delivers the exact sum of `init` and the items, which are reals, rounded once to a `T`.
template <class T, class Policy, class In, class Init, destination Result>
auto sum_exactly(const Policy& policy, const In& in, length n, const Init& init, const Result& result) = delete;

// ---- detail/backend/find.hpp

// Delivers `answer(index, n)` for the lowest index at which `flags` is true, or `answer(n, n)` if there is none.
// Stops reading soon after that index.
template <class Policy, class Flags, class Answer, destination Result>
auto find_first(const Policy& policy, const Flags& flags, length n, Answer answer, const Result& result) = delete;

// ---- detail/backend/scan.hpp

// Writes the prefix totals of `in` under `op`. `init` is `none` for an inclusive scan without one. `out` may be `in`.
template <scan_kind Kind, class Policy, class In, class Out, class Init, class Op>
void scan(const Policy& policy, const In& in, Out out, length n, const Init& init, Op op) = delete;

// ---- detail/backend/scan_by_key.hpp

// Scans the values of each run of neighbouring keys that are `equal`, from `init`. `out` may be the keys or the values.
template <scan_kind Kind, class Policy, class Items, class Out, class Init, class Equal, class Op>
void scan_by_key(const Policy& policy, const Items& items, const Out& out, length n, const Init& init, Equal equal,
                 Op op) = delete;

// ---- detail/backend/reduce_by_key.hpp

// Writes the first key and the total of the values of each run of neighbouring keys that are `equal`, and delivers the
// number of runs. `out` is `columns`, and does not overlap the items.
template <class Policy, class Items, class Out, class Equal, class Op, destination Result>
auto reduce_by_key(const Policy& policy, const Items& items, const Out& out, length n, Equal equal, Op op,
                   const Result& result, const output_room& room = {}) = delete;

// ---- detail/backend/compact.hpp

// Writes the items whose key passes `test` to `kept`, and the others to `dropped` unless that is `none`. Both keep
// their order. Delivers the number kept. `test` is a predicate or `first_of_run`, and `Place` says whether `kept` is
// the input.
template <placement Place, class Policy, class Items, class Test, class Kept, class Dropped, destination Result>
auto compact(const Policy& policy, const Items& items, length n, Test test, const Kept& kept, const Dropped& dropped,
             const Result& result, const output_room& kept_room = {}, const output_room& dropped_room = {}) = delete;

// ---- detail/backend/segmented_reduce.hpp, segmented_scan.hpp and for_each_in_segments.hpp
// Segment s is the items from `offsets[s]` up to `offsets[s + 1]`. Offsets that are negative, fall or pass `n` are a
// fault, and nothing is then written.

// Sets `out[s]` to `init` combined with the items of segment s.
template <class Policy, class Items, class Offsets, class Out, class Init, class Op>
void segmented_reduce(const Policy& policy, const char* call, const Items& items, length n, const Offsets& offsets,
                      std::int64_t segments, const Out& out, const Init& init, Op op) = delete;

// Scans each segment from `init`, into the same positions of `out`.
template <scan_kind Kind, class Policy, class Items, class Offsets, class Out, class Init, class Op>
void segmented_scan(const Policy& policy, const char* call, const Items& items, length n, const Offsets& offsets,
                    std::int64_t segments, const Out& out, const Init& init, Op op) = delete;

// Passed to `for_each_in_segments` in place of a call's name, with offsets that weft made, which need no check.
inline constexpr char own_offsets[] = "weft";

// Calls `body(segment, rank, position)` for each item of each segment, in any order.
template <class Policy, class Offsets, class Body>
void for_each_in_segments(const Policy& policy, const char* call, length n, const Offsets& offsets,
                          std::int64_t segments, const Body& body) = delete;

// ---- detail/backend/lines.hpp
// The views are indexed by the strides of `lines`, which has at least one item.

// Writes the total in `T` of `init`, unless that is `none`, and of `term(item, index in its line)` for each line.
template <class T, class Policy, class In, class Out, class Term, class Init, class Op>
void reduce_lines(const Policy& policy, const line_layout& lines, const In& in, const Out& out, const Term& term,
                  const Init& init, const Op& op) = delete;

// Scans each line in `T`, from `init` unless that is `none`. `out` may be `in`, with the same strides.
template <scan_kind Kind, class T, class Policy, class In, class Out, class Init, class Op>
void scan_lines(const Policy& policy, const line_layout& lines, const In& in, const Out& out, const Init& init,
                const Op& op) = delete;

// Copies each line. Needs no scratch.
template <class Policy, class In, class Out>
void copy_lines(const Policy& policy, const line_layout& lines, const In& in, const Out& out) = delete;

// ---- detail/backend/histogram.hpp

// Applies a view of `bin_update` to `bins` cells that start as zero, and returns scratch with those cells at its front.
// `exact` is `none`, or on a GPU a slower view that decides each update whose bin is `undecided_bin`.
// `output` is `none`, or a `histogram_output` to write as well.
template <histogram_rule Rule, int CellWords, class Policy, class Updates, class Exact, class Output>
auto histogram_cells(const Policy& policy, const Updates& updates, length n, std::int64_t bins, const Exact& exact,
                     const Output& output) = delete;

// Sums into cells of two words, where the updates name a byte's value, and the view `byte_bins` gives the bin of each.
template <class Policy, class Updates, class ByteBins, class Output>
void byte_histogram(const Policy& policy, const Updates& updates, length n, const ByteBins& byte_bins,
                    const Output& output) = delete;

// ---- detail/backend/grid.hpp

// Calls `function(row, col)` once for each cell, in any order.
template <class Policy, class Function>
void for_each_cell(const Policy& policy, std::int64_t rows, std::int64_t cols, Function function) = delete;

// Computes each cell of the job's output from its window on the input. The two do not overlap.
template <class Policy, class T, class Out, class Function>
void apply_stencil(const Policy& policy, const stencil_job<T, Out, Function>& job) = delete;

// ---- detail/backend/image.hpp
// Inputs are sources (detail/core/image/image_ref.hpp). They have the output's shape, which is not empty.

// Copies each pixel. `in` may read the same place of `out`, but no other. Needs no scratch.
template <class Policy, class Source, class Out, int Channels>
void map_pixels(const Policy& policy, const Source& in, const image_ref<Out, Channels>& out) = delete;

// Applies a filter of line_filters.hpp, whose partial results have 4 bytes. Returns false, and does nothing, if the
// window is too large.
template <class Policy, class Source, class Out, class Filter>
bool try_separable_filter(const Policy& policy, const filter_job<Source, Out, Filter>& job) = delete;

// Applies a filter of window_filters.hpp. A window that is too large is rejected under the given name.
template <class Policy, class Source, class Out, class Filter>
void window_filter(const Policy& policy, argument window_name, const filter_job<Source, Out, Filter>& job) = delete;

// Sets each pixel to the sum of the input's pixels that are neither below it nor to its right.
template <class Policy, class Source, class Out, int Channels>
void integrate(const Policy& policy, const Source& in, const image_ref<Out, Channels>& out) = delete;

// Packs the pixels into words, gives each run a parent, and unites the runs that touch within one tile. Also marks
// the runs that may be parents. Needs no scratch.
template <class Policy, class Source>
void label_tiles(const Policy& policy, const Source& in, const packed_pictures& out) = delete;

// ---- detail/backend/sort.hpp

// Sorts the items in place by a `key_order`, stably if that is stable. Positions outside `wanted` may be left unsorted,
// as long as each item lies correctly before or after the wanted ones.
template <class Policy, class Items, class Order>
void radix_sort(const Policy& policy, const Items& items, length n, Order order, wanted_positions wanted) = delete;

// Sorts the items in place by a comparator, stably.
template <class Policy, class Items, class Compare>
void merge_sort(const Policy& policy, const Items& items, length n, const Compare& compare) = delete;

// Sorts the items in place by a comparator, stably, on the calling thread and without scratch. Only the host back end
// has it, for `weft::seq` in a kernel.
template <class Policy, class Items, class Compare>
void sort_without_scratch(const Policy& policy, const Items& items, length n, const Compare& compare) = delete;

// Puts at `nth` the item that a sort by the comparator would, with none greater before it and none less after it. Does
// nothing unless `nth` is below the true count. Only the host back end has it.
template <class Policy, class Items, class Compare>
void quickselect(const Policy& policy, const Items& items, length n, std::int64_t nth, const Compare& compare) = delete;

// Returns a comparator of positions, which compares the keys at them. This policy's `merge_sort` can call it.
template <class Policy, class Keys, class Compare>
auto by_key_at(const Policy& policy, const Keys& keys, const Compare& compare) = delete;

// ---- detail/backend/segmented_sort.hpp

// Sorts each segment in place by a `key_order`. Segments and their faults are those of `segmented_reduce`.
template <class Policy, class Items, class Offsets, class Order>
void segmented_radix_sort(const Policy& policy, const char* call, const Items& items, length n, const Offsets& offsets,
                          std::int64_t segments, Order order) = delete;

// Sorts each segment in place by a comparator, stably.
template <class Policy, class Items, class Offsets, class Compare>
void segmented_merge_sort(const Policy& policy, const char* call, const Items& items, length n, const Offsets& offsets,
                          std::int64_t segments, const Compare& compare) = delete;

// ---- detail/backend/merge.hpp

// Merges two sorted `columns` into `out`, which overlaps neither. Of keys that tie, the left ones come first.
template <class Policy, class Left, class Right, class Out, class Compare>
void merge(const Policy& policy, const Left& left, length left_n, const Right& right, length right_n, const Out& out,
           Compare compare) = delete;

// ---- detail/backend/sets.hpp

// Writes the items of two sorted multisets that `rule` keeps, in order, and delivers their number. That is at most
// `rule.max_outputs`.
template <class Policy, class Left, class Right, class Out, class Compare, destination Result>
auto set_operation(const Policy& policy, set_rule rule, const Left& left, length left_n, const Right& right,
                   length right_n, const Out& out, Compare compare, const Result& result,
                   const output_room& room) = delete;

// ---- detail/backend/top_k.hpp

// Writes the `k` greatest keys, greatest first, to `out.keys`, and their indices to `out.values` unless that is `none`.
// Ties go to the lower index.
template <class Key, class Policy, class Keys, class Out, class Compare>
void top_k(const Policy& policy, const Keys& keys, length n, std::int64_t k, const Out& out,
           const Compare& compare) = delete;

// Writes the `k` greatest keys of segment s, as `top_k` does, from position `s * k` of `out`.
template <class Key, class Policy, class Keys, class Offsets, class Out, class Compare>
void segmented_top_k(const Policy& policy, const Keys& keys, length n, const Offsets& offsets, std::int64_t segments,
                     std::int64_t k, const Out& out, const Compare& compare) = delete;

// ---- detail/backend/reduce_groups.hpp

enum class group_order : std::uint8_t { rising, any };

// Calls `use(rank, key, total)` once for each distinct key among the rows whose flag is set, and delivers their number
// unless `result` is `none`. The keys are ordered keys. The total of a key's values has the type `T`, which is `none`
// if there are none. `op` must commute.
template <group_order Order, class T, class Policy, class Items, class Flags, class Op, class Use, class Result>
auto reduce_groups(const Policy& policy, const Items& items, const Flags& flags, length n, Op op, const Use& use,
                   const output_room& room, const Result& result) = delete;

// ---- detail/backend/match_rows.hpp

// Finds each left row's representative among the right rows, and whether any right key repeats. If one does, and it
// `wants_right`, the scratch that it returns has the right rows' representatives.
template <class Policy, class Left, class Right>
auto match_rows(const Policy& policy, const join_side<Left>& left, const join_side<Right>& right,
                const row_matches& out, bool wants_right) = delete;

// ---- detail/backend/expand_rows.hpp

// Calls `body(row, rank, position)` for each of the `counts[row]` outputs of each row, which are 32-bit, and delivers
// their total. Calls it for none if they do not all have room.
template <class Policy, class Counts, class Body, destination Result>
auto expand_rows(const Policy& policy, const Counts& counts, length n, const Body& body, const output_room& room,
                 const Result& result) = delete;

// ---- detail/backend/matrix_add.hpp
// The jobs of linear algebra are described where they are defined, in detail/core/linalg/.

// Sets `out = a + b`. The output is row-major. Needs no scratch.
template <class Policy, class T>
void matrix_add(const Policy& policy, const matrix_sum<T>& job) = delete;

// Calls `change(x[i], y[i])` on each pair of elements, which it may both write.
template <class Policy, class T, class Change>
void update_pairs(const Policy& policy, pair_update<T, Change> job) = delete;

// ---- detail/backend/gemv.hpp

// Folds each row of each matrix of a batch with a vector, and stores each sum once.
template <class Policy, class T, class Add, class Store>
void sum_rows(const Policy& policy, const row_sums<T, Add, Store>& job) = delete;

// ---- detail/backend/level2.hpp

// Multiplies a vector by a triangular, symmetric, banded or packed matrix.
template <class Policy, class T>
void multiply_band(const Policy& policy, const band_product<T>& job) = delete;

// Whether `multiply_band` reads all of this job's vector before it writes, so that the output may be that vector.
template <class Policy, class T>
bool reads_before_writing(const Policy& policy, const band_product<T>& job) = delete;

// Does what `multiply_band` does and returns true, if the back end has a method for a job this small. Here x may have
// several columns, and may be the output.
template <class Policy, class T>
bool try_small_band_product(const Policy& policy, const band_product<T>& job) = delete;

// Adds one or two outer products to the stored elements of a matrix. The output is row-major.
template <class Policy, class T>
void update_ranks(const Policy& policy, const rank_update<T>& job) = delete;

// Solves a triangular system with one right-hand side, by substitution. The solution may overwrite that vector.
template <class Policy, class T>
void solve(const Policy& policy, const triangular_system<T>& system) = delete;

// The scratch that `solve` needs for a system of order `n`, as a size for `with_reserved_scratch`.
template <class T, class Policy>
std::int64_t solve_scratch_bytes(const Policy& policy, std::int64_t n) = delete;

// ---- detail/backend/gemm.hpp

// Multiplies two matrices, or two batches of them. The output is not empty, and is row-major unless the product may not
// commute or is gated. `Precision` is `none` if the caller gave none.
template <class Policy, class T, class Output, class Precision>
void gemm(const Policy& policy, const product_job<T, Output>& job, Precision wanted) = delete;

// Multiplies each group of the rows of a by its own matrix of the batch b. The job's `batch_count` is the number of
// groups, and its a and its output are single matrices in any layout. Bad offsets are a fault, and nothing is written.
template <class Policy, class T, class Output>
void grouped_gemm(const Policy& policy, const product_job<T, Output>& job, const row_groups& groups) = delete;

// The scratch that `gemm` needs for these arguments, as a size for `with_reserved_scratch`. It depends on the operands'
// shapes, strides and addresses, but reads no element, and allocates and runs nothing. A routine of several products
// reserves the maximum of their sizes before its first write.
template <class Policy, class T, class Output, class Precision>
std::int64_t gemm_scratch_bytes(const Policy& policy, const product_job<T, Output>& job, Precision wanted) = delete;

// A bound on the bytes that any `gemm` takes for split-K's partial sums, or on the host for its threads' packed blocks.
// It is for callers with a memory budget.
template <class Policy>
std::int64_t max_gemm_workspace(const Policy& policy) = delete;

// Does what `gemm` does and returns true, if the back end can read a symmetric operand of this shape from its triangle.
template <class Policy, class T, class Output, class Precision>
bool try_symmetric_gemm(const Policy& policy, const product_job<T, Output>& job, symmetric_operand symmetry,
                        Precision wanted) = delete;

// ---- detail/backend/small_triangle.hpp

// The order of the largest triangle that `apply_small_triangle` takes.
template <class T, class Policy>
std::int64_t small_triangle_rows(const Policy& policy) = delete;

// Multiplies many columns in place by a small triangle, or by its inverse if it `solves`, for each system of a batch.
// Needs no scratch.
template <class Policy, class T>
void apply_small_triangle(const Policy& policy, const triangular_system<T>& system, bool solves,
                          const triangle_batch& batching) = delete;

// ---- detail/backend/panels.hpp
// None of these jobs is empty. They give LAPACK's results, in its storage.

// The most that each factorisation below takes at once, in `count` panels of `rows` rows, and the scratch that any
// needs.
struct panel_limits {
  std::int64_t lu_cols;
  std::int64_t cholesky_cols;
  std::int64_t cholesky_rows;  // the rest of its columns are left to a triangular solve
  std::int64_t qr_cols;
  std::int64_t scratch_bytes;  // as a size for `with_reserved_scratch`
};

template <class T, class Policy>
panel_limits panel_limits_for(const Policy& policy, std::int64_t rows, std::int64_t count) = delete;

// Factors each panel with partial pivoting, and swaps the rows within it. A zero pivot is recorded, and divides
// nothing.
template <class Policy, class T>
void factor_lu_panel(const Policy& policy, const lu_panel<T>& job) = delete;

// Applies pivots to the rows of each matrix. Needs no scratch.
template <class Policy, class T>
void swap_rows(const Policy& policy, const row_swaps<T>& job) = delete;

// Replaces each panel by its columns of the Cholesky factor, up to the first pivot that is not positive, which is
// recorded.
template <class Policy, class T>
void factor_cholesky_panel(const Policy& policy, const cholesky_panel<T>& job) = delete;

// Replaces the panel by R and, below that, the vectors of its Householder reflectors.
template <class Policy, class T>
void factor_qr_panel(const Policy& policy, const qr_panel<T>& job) = delete;

// ---- detail/backend/sparse.hpp

// The entries and ends of rows in each tile of `multiply_csr_tiles`, given their mean number for one row, and the
// number of dense columns.
template <bool IsVector, class T, class Policy>
std::int64_t steps_per_csr_tile(const Policy& policy, double steps_per_row, std::int64_t cols) = delete;

// Multiplies each tile of a CSR matrix by some dense columns, and reports a bad column as a fault. Needs no scratch.
template <class Policy, bool IsVector, class Csr, class Product>
void multiply_csr_tiles(const Policy& policy, const csr_tiles_product<IsVector, Csr, Product>& job) = delete;

}  // namespace weft::detail
