set(ways IncludeFolder MovedInstallation Components MissingComponent Versions CPackArchive AddSubdirectory FetchContent CMake4
         GccWithoutCuda ClangWithoutCuda NewestGcc LibCxx ClangAsCuda Cuda12 NewestCccl WrappedThrust PyTorch Vcpkg Conan)
foreach(way IN LISTS ways)
  add_test(NAME Package.${way} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run_consumer ${way})
  set_tests_properties(Package.${way} PROPERTIES LABELS package SKIP_RETURN_CODE 77 COST 50)
  if(NOT WEFT_NO_CUDA)
    set_tests_properties(Package.${way} PROPERTIES ENVIRONMENT NVCC=${CMAKE_CUDA_COMPILER})
  endif()
endforeach()
