// Everything that needs no optional dependency.
#pragma once

#include <weft/blas.hpp>
#include <weft/execution.hpp>
#include <weft/linalg.hpp>
#include <weft/matrix.hpp>
#include <weft/reduce.hpp>
#include <weft/scan.hpp>
#include <weft/sort.hpp>
#include <weft/transform.hpp>
#include <weft/vector.hpp>
#include <weft/views.hpp>
