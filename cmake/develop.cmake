# Settings for weft's own tests, benchmarks and examples. None of this reaches a consumer.
option(WEFT_TESTS "Build the tests" ON)
option(WEFT_BENCHMARKS "Build the benchmarks, which need the CUDA toolkit" OFF)
option(WEFT_NO_CUDA "Ignore the CUDA toolkit" OFF)
option(WEFT_WARNINGS_AS_ERRORS "Fail on any warning" OFF)
option(WEFT_SANITIZE "Test the host policies under AddressSanitizer, UBSan and ThreadSanitizer" OFF)
set(WEFT_BATCH_SIZE 1 CACHE STRING "How many test files to compile as one")
set(WEFT_GENCODE "" CACHE STRING "What to give nvcc's -gencode in place of an architecture, as in arch=compute_75,code=sm_90")
set(WEFT_OTHER_CCCL "" CACHE PATH "The include folder of a second CCCL to compare with, beside the toolkit's")

set(CMAKE_CXX_EXTENSIONS OFF)
set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "Leave out the C++ bindings that MPI 3 removed")
find_program(WEFT_CCACHE ccache)
if(WEFT_CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${WEFT_CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${WEFT_CCACHE})
endif()

if(NOT WEFT_NO_CUDA)
  find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_PATH ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin)
  if(NOT CMAKE_CUDA_COMPILER)
    set(WEFT_NO_CUDA ON)
  endif()
endif()

if(NOT WEFT_NO_CUDA)
  # The first GPU's own architecture. With no GPU, PTX that runs on any. It is not cached, so that a value in the cache
  # always means that someone chose a GPU to build for.
  if(WEFT_GENCODE)
    set(CMAKE_CUDA_ARCHITECTURES OFF)
    set(CMAKE_CUDA_STANDARD 20)  # weft::weft asks for it only in targets that have an architecture
  elseif(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader OUTPUT_VARIABLE capability ERROR_QUIET)
    if(capability MATCHES "^([0-9]+)\\.([0-9])")
      string(REGEX REPLACE "^90$" "90a-real" CMAKE_CUDA_ARCHITECTURES ${CMAKE_MATCH_1}${CMAKE_MATCH_2})  # for its tensor cores
    else()
      set(CMAKE_CUDA_ARCHITECTURES 75-virtual)
      set(WEFT_NO_GPU ON)
    endif()
  endif()
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
endif()

add_library(weft_develop INTERFACE)
target_link_libraries(weft_develop INTERFACE weft::weft)
target_compile_options(weft_develop INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;-Xcompiler=-Wall,-Wextra>")
if(WEFT_WARNINGS_AS_ERRORS)
  target_compile_options(weft_develop INTERFACE
    $<$<COMPILE_LANGUAGE:CXX>:-Werror> "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings;-Xcompiler=-Werror>")
endif()

if(WEFT_GENCODE)
  set(gencode "$<$<NOT:$<BOOL:$<TARGET_PROPERTY:CUDA_ARCHITECTURES>>>:--generate-code=${WEFT_GENCODE}>")
  target_compile_options(weft_develop INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:${gencode}>")
  target_link_options(weft_develop INTERFACE "$<DEVICE_LINK:${gencode}>")
endif()

# Kernels that will not run need not be fast. They are still valid code. --fdevice-syntax-only would be quicker yet, but
# it does not report a call of a host function from a device function template.
if(WEFT_NO_GPU AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  set(optimise "$<BOOL:$<TARGET_PROPERTY:WEFT_ALWAYS_OPTIMISE>>")
  target_compile_options(weft_develop INTERFACE $<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<NOT:${optimise}>>:--Ofast-compile=max>)
endif()

# Without a GPU, the default target leaves out what could only run on one. This target builds it.
add_custom_target(gpu_code)
function(weft_mark_as_gpu_code)
  add_dependencies(gpu_code ${ARGN})
  if(WEFT_NO_GPU)
    set_target_properties(${ARGN} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

# Adds a program, or given SHARED a library, whose sources are slow for nvcc. Without a GPU they take only nvcc's pass for
# the device, which reads their host code too, and nothing is linked.
function(weft_add_gpu_program name)
  if(WEFT_NO_GPU)
    add_library(${name} OBJECT)
    set_target_properties(${name} PROPERTIES CUDA_PTX_COMPILATION ON)
  elseif(ARGN)
    add_library(${name} ${ARGN})
  else()
    add_executable(${name})
    target_link_options(${name} PRIVATE LINKER:--wrap=cudaLaunchKernel)  # fails if only the host's pass has a kernel
  endif()
endfunction()

# Compiles sources as CUDA, through .cu files that each include WEFT_BATCH_SIZE of them. A source can have only one
# language in a directory, and UNITY_BUILD ignores CUDA before CMake 3.31.
function(weft_sources_as_cuda target)
  while(ARGN)
    list(SUBLIST ARGN 0 ${WEFT_BATCH_SIZE} batch)
    list(REMOVE_ITEM ARGN ${batch})
    list(GET batch 0 first)
    cmake_path(REMOVE_EXTENSION first)
    string(REPLACE "../" "" name ${first})
    list(TRANSFORM batch REPLACE ".+" "#include \"${CMAKE_CURRENT_SOURCE_DIR}/\\0\"\n")
    list(JOIN batch "" includes)
    file(CONFIGURE OUTPUT ${name}.cu CONTENT "${includes}")
    target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.cu)
  endwhile()
endfunction()
