# One program for each tests/unit/**/NAME_test.c, built by the target unit_tests.

pkg_check_modules(CMOCKA QUIET IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
  return()
endif()

enable_testing()
add_custom_target(unit_tests)

file(GLOB support_sources CONFIGURE_DEPENDS tests/unit/support/*.c)
add_library(test_support STATIC EXCLUDE_FROM_ALL ${support_sources})
target_include_directories(test_support PUBLIC tests/unit)
target_link_libraries(test_support PUBLIC sonde_core PkgConfig::CMOCKA)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/unit/*_test.c)
if(WIN32) # windows_test covers what these do.
  list(FILTER test_sources EXCLUDE REGEX "/base/(file_map|system)_test.c$")
  file(GLOB cmocka_dll "${CMOCKA_LIBDIR}/../bin/*cmocka.dll")
  file(COPY ${cmocka_dll} DESTINATION "${PROJECT_BINARY_DIR}/tests")
else()
  list(FILTER test_sources EXCLUDE REGEX "/tests/unit/windows/")
endif()
foreach(source IN LISTS test_sources)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL "${source}")
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
  target_link_libraries(${name} PRIVATE test_support)
  add_dependencies(unit_tests ${name})
  add_test(NAME ${name} COMMAND ${name})
endforeach()

include(cmake/Faults.cmake)
