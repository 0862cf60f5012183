# The targets in fuzz/; see docs/fuzzing.md. Only a build made for fuzzing links them with libFuzzer.
# In any other, each is a test that damages its samples; building fuzz_sources makes them.

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()

set(recording_fuzzer_sources fuzz/views.c)
set(config_fuzzer_sources src/cli/arguments.c src/cli/wildcards.c)
set(trend_fuzzer_sources src/cli/print/trend_report.c src/cli/print/trend_text.c)
set(host_fuzzer_sources src/preload/frame_rule.c)
set(host_fuzzer_link_options LINKER:--wrap=_Unwind_Find_FDE)

if(SONDE_SANITIZE MATCHES "fuzzer")
  target_compile_definitions(sonde_core PUBLIC FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
  # Lets UBSAN_OPTIONS choose between stopping at the first report and listing them all.
  target_compile_options(sonde_core PUBLIC -fsanitize-recover=undefined)
  # Coverage of these says nothing about an input, and tracing their loops is slow.
  foreach(name base/arena base/intmap base/out base/suggest base/vec store/block store/index
      store/strpool store/table)
    set_property(SOURCE src/${name}.c APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)
  endforeach()

  add_library(fuzz_driver OBJECT EXCLUDE_FROM_ALL fuzz/fuzz.c fuzz/mutate.c fuzz/own_files.c)
  target_compile_options(fuzz_driver PRIVATE -fno-sanitize=fuzzer-no-link)
  target_link_options(fuzz_driver INTERFACE -fsanitize=fuzzer
    LINKER:--wrap=file_map,--wrap=file_map_fd,--wrap=file_forget_pages,--wrap=file_read)
else()
  add_library(fuzz_driver OBJECT EXCLUDE_FROM_ALL fuzz/fuzz.c fuzz/damage.c)
  # These are only compiled, so that they keep up with the code.
  add_library(fuzz_sources OBJECT EXCLUDE_FROM_ALL fuzz/mutate.c fuzz/own_files.c)
  target_link_libraries(fuzz_sources PRIVATE sonde_core)
  enable_testing()
endif()
target_link_libraries(fuzz_driver PUBLIC sonde_core)

file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*_fuzzer.c)
foreach(source IN LISTS fuzzers)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL "${source}" ${${name}_sources})
  target_link_libraries(${name} PRIVATE fuzz_driver)
  target_link_options(${name} PRIVATE ${${name}_link_options})
  if(TARGET fuzz_sources)
    add_dependencies(fuzz_sources ${name})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
    string(REPLACE _fuzzer "" topic ${name})
    add_test(NAME ${name} COMMAND ${name} "${PROJECT_SOURCE_DIR}/fuzz/samples/${topic}.txt")
  endif()
endforeach()
