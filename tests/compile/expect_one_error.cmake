# Runs COMMAND, and passes if the compiler gives exactly one error, which contains WORDS and fits on a screen.
execute_process(COMMAND ${COMMAND} OUTPUT_QUIET ERROR_VARIABLE output)
string(REPLACE ";" "," output "${output}")
string(REGEX MATCHALL "error: [^\n]*" errors "${output}")
list(FILTER errors EXCLUDE REGEX "is undefined in device code")  # nvcc says twice that a function is for the host only
list(LENGTH errors count)
string(REGEX MATCHALL "\n" lines "${output}")
list(LENGTH lines length)
if(NOT count EQUAL 1 OR length GREATER 40 OR NOT errors MATCHES "${WORDS}")
  message(FATAL_ERROR "Expected one short error about \"${WORDS}\", but got ${count}:\n${output}")
endif()
