# tests/faults, which fails every allocation in turn and cancels at every check.

# The linker takes these copies instead of the library's. See tests/faults/injector.h.
function(faults_copy name)
  add_library(faults_${name} OBJECT EXCLUDE_FROM_ALL src/base/${name}.c)
  target_link_libraries(faults_${name} PRIVATE sonde_core)
  target_compile_definitions(faults_${name} PRIVATE ${ARGN})
  set_target_properties(faults_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(faults_test PRIVATE faults_${name})
endfunction()

file(GLOB fault_sources CONFIGURE_DEPENDS tests/faults/*.c)
add_executable(faults_test EXCLUDE_FROM_ALL ${fault_sources})
set_target_properties(faults_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
faults_copy(arena SONDE_SANITIZED
  calloc=injector_calloc realloc=injector_realloc free=injector_free)
faults_copy(guard guard_escape=real_guard_escape)
faults_copy(monitor
  monitor_stop_requested=real_monitor_stop_requested monitor_continue=real_monitor_continue)
target_link_libraries(faults_test PRIVATE sonde_core)
add_dependencies(unit_tests faults_test)

set(recordings "${PROJECT_BINARY_DIR}/tests/fault_recordings")
add_test(NAME fault_recordings
  COMMAND python3 -B "${PROJECT_SOURCE_DIR}/tests/faults/recordings.py" "${recordings}")
set_tests_properties(fault_recordings PROPERTIES FIXTURES_SETUP fault_recordings
  ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/e2e")

# With one thread, the Nth allocation is always the same one.
function(faults_group group threads)
  set(name faults_${group}_with_${threads})
  add_test(NAME ${name} COMMAND faults_test "${recordings}" ${group} ${ARGN})
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED fault_recordings
    ENVIRONMENT "SONDE_THREADS=${threads};SONDE_HOME=${PROJECT_BINARY_DIR}/tests/fault_home")
endfunction()

if(WIN32 AND CMAKE_CROSSCOMPILING) # Wine opens files slowly, so it gets a sample.
  faults_group(open 2 "*small.pftrace")
  return()
endif()
faults_group(open 2)
if(NOT SONDE_SANITIZE STREQUAL "thread")
  foreach(group open derived analyses sql)
    faults_group(${group} 1)
  endforeach()
endif()
