#include <weft/omp.hpp>
#include <weft/weft.hpp>

int main() try {
  const weft::host_vector<int> x{3, 1, 2};
  return weft::reduce(weft::par_omp, x) == 6 ? 0 : 1;
} catch (...) {
  return 1;
}
