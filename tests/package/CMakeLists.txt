# A user's project, built against an installed weft.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

find_package(weft 0.1 REQUIRED)
find_package(weft REQUIRED COMPONENTS omp)  # a second call must be harmless

add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE weft::omp)

if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  add_library(gpu_part OBJECT gpu_part.cu)
  target_link_libraries(gpu_part PRIVATE weft::weft)
endif()
