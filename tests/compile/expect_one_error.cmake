# Runs COMMAND, and passes if the compiler gives exactly one error, which contains WORDS.
execute_process(COMMAND ${COMMAND} OUTPUT_QUIET ERROR_VARIABLE output)
string(REPLACE ";" "," output "${output}")
string(REGEX MATCHALL "error: [^\n]*" errors "${output}")
list(LENGTH errors count)
if(NOT count EQUAL 1 OR NOT errors MATCHES "${WORDS}")
  message(FATAL_ERROR "Expected one error about \"${WORDS}\", but got ${count}:\n${output}")
endif()
