# Settings for weft's own tests, benchmarks and examples. None of this reaches a consumer.
option(WEFT_TESTS "Build the tests" ON)
option(WEFT_BENCHMARKS "Build the benchmarks, which need the CUDA toolkit" OFF)
option(WEFT_NO_CUDA "Ignore the CUDA toolkit" OFF)
option(WEFT_WARNINGS_AS_ERRORS "Fail on any warning" OFF)
set(WEFT_OTHER_CCCL "" CACHE PATH "The include folder of a second CCCL to compare with, beside the toolkit's")

set(CMAKE_CXX_EXTENSIONS OFF)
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
  # The first GPU's own architecture. With no GPU, PTX that runs on any.
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader OUTPUT_VARIABLE capability ERROR_QUIET)
    set(architecture 75-virtual)
    if(capability MATCHES "^([0-9]+)\\.([0-9])")
      set(architecture ${CMAKE_MATCH_1}${CMAKE_MATCH_2})
    endif()
    set(CMAKE_CUDA_ARCHITECTURES ${architecture} CACHE STRING "The GPUs to compile for")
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

# Compiles .cpp files as CUDA, through one-line .cu files: a source can have only one language in a directory.
function(weft_sources_as_cuda target)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source STEM stem)
    file(CONFIGURE OUTPUT ${stem}.cu CONTENT "#include \"${CMAKE_CURRENT_SOURCE_DIR}/${source}\"\n")
    target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${stem}.cu)
  endforeach()
endfunction()
