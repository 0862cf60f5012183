# For the tests: the program as it is on a system that it cannot record. The linker takes these
# refusals instead of the library's Linux recorders.

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT SONDE_BUILD_TESTS)
  return()
endif()

add_executable(sonde_elsewhere EXCLUDE_FROM_ALL $<TARGET_OBJECTS:sonde> src/record/host/other/refusals.c)
add_dependencies(sonde_elsewhere sonde)
target_link_libraries(sonde_elsewhere PRIVATE sonde_core)
set_target_properties(sonde_elsewhere PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
