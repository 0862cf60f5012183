# The libFuzzer targets in fuzz/; see scripts/fuzz. Every build compiles them, so that they keep
# up with the code, but only one made for fuzzing can link them.

file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*_fuzzer.c)
if(NOT SONDE_SANITIZE MATCHES "fuzzer")
  add_library(fuzz_sources OBJECT EXCLUDE_FROM_ALL fuzz/fuzz.c ${fuzzers})
  target_link_libraries(fuzz_sources PRIVATE sonde_core)
  return()
endif()

target_compile_definitions(sonde_core PUBLIC FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
foreach(source IN LISTS fuzzers)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL fuzz/fuzz.c "${source}")
  target_link_libraries(${name} PRIVATE sonde_core)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
