# Suites built again, with the flags and macros that users have.

# PyTorch's extensions get the first four.
set(no_conversions __CUDA_NO_HALF_OPERATORS__ __CUDA_NO_HALF_CONVERSIONS__ __CUDA_NO_BFLOAT16_CONVERSIONS__
                   __CUDA_NO_HALF2_OPERATORS__ __CUDA_NO_BFLOAT16_OPERATORS__ __CUDA_NO_FP8_CONVERSIONS__
                   __CUDA_NO_FP8_CONVERSION_OPERATORS__)

# One scheduler is enough, since all share their arithmetic.
set(schedulers seq)
weft_add_host_tests(macro_tests PREFIX Macros. SOURCES macros_test.cpp)
set_target_properties(macro_tests PROPERTIES CXX_EXTENSIONS ON)
target_compile_definitions(macro_tests PRIVATE ${no_conversions})

weft_add_host_tests(fast_math_tests PREFIX FastMath. SOURCES ../numbers/special_values_test.cpp)
target_compile_options(fast_math_tests PRIVATE -O3 -ffast-math)
target_link_options(fast_math_tests PRIVATE -ffast-math)

if(WEFT_NO_CUDA)
  return()
endif()

weft_add_gpu_program(gpu_macro_tests)
weft_sources_as_cuda(gpu_macro_tests macros_test.cpp)
set_target_properties(gpu_macro_tests PROPERTIES CUDA_EXTENSIONS ON)
target_compile_definitions(gpu_macro_tests PRIVATE ${no_conversions})
target_link_libraries(gpu_macro_tests PRIVATE weft_test_support)
weft_add_gpu_tests(gpu_macro_tests TEST_PREFIX Macros.)

weft_add_gpu_program(gpu_fast_math_tests)
weft_sources_as_cuda(gpu_fast_math_tests ../numbers/special_values_test.cpp)
target_compile_options(gpu_fast_math_tests PRIVATE --use_fast_math -Xcompiler=-ffast-math)
target_link_libraries(gpu_fast_math_tests PRIVATE weft_test_support)
weft_add_gpu_tests(gpu_fast_math_tests TEST_PREFIX FastMath.)
