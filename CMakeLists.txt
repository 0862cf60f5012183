cmake_minimum_required(VERSION 3.20)
project(sonde VERSION 1.0.0 LANGUAGES C
  DESCRIPTION "Records what an app did and says why it was slow or large")

set(SONDE_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")
option(SONDE_BUILD_TESTS "Build the unit tests, if cmocka is installed" ON)
option(SONDE_WERROR "Treat warnings as errors" ON)

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Generate.cmake)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER library_sources EXCLUDE REGEX "/src/(cli|preload)/")
if(WIN32)
  list(FILTER library_sources EXCLUDE REGEX "/src/base/os/posix/")
else()
  list(FILTER library_sources EXCLUDE REGEX "/src/base/os/windows/")
endif()
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  list(FILTER library_sources EXCLUDE REGEX "/src/record/host/other/")
else()
  list(FILTER library_sources EXCLUDE REGEX "/src/record/host/linux/")
endif()

# Everything but the command line. The program and the tests link it whole.
add_library(sonde_core STATIC ${library_sources})
target_include_directories(sonde_core PUBLIC src include "${SONDE_GENERATED}")
target_link_libraries(sonde_core PUBLIC sonde_dependencies)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(sonde ${cli_sources})
target_link_libraries(sonde PRIVATE sonde_core)
install(TARGETS sonde)

sonde_registry(sonde_core all_formats Format import/format.h "src/import/*_format.c")
sonde_registry(sonde_core all_summary_parts SummaryPart analysis/summary/summary.h "src/analysis/*_summary.c")
sonde_registry(sonde_core all_exporters Exporter export/exporter.h "src/export/*_exporter.c")
sonde_registry(sonde all_commands Command cli/command.h "src/cli/commands/*.c" SUFFIX _command)

file(GLOB parts CONFIGURE_DEPENDS cmake/parts/*.cmake)
foreach(part IN LISTS parts)
  include("${part}")
endforeach()

if(SONDE_BUILD_TESTS)
  include(cmake/Tests.cmake)
endif()
