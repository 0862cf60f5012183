# libsonde: include/sonde.h as a shared library, with a pkg-config file and a CMake package.
# Everything else in it is hidden.

include(CMakePackageConfigHelpers)

file(GLOB api_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/api/sonde*.c")
add_library(libsonde SHARED ${api_sources})
target_link_libraries(libsonde PRIVATE sonde_core)
target_include_directories(libsonde INTERFACE "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
set_target_properties(libsonde PROPERTIES
  OUTPUT_NAME sonde
  EXPORT_NAME sonde
  VERSION "${PROJECT_VERSION}"
  SOVERSION "${PROJECT_VERSION_MAJOR}"
  PUBLIC_HEADER "${PROJECT_SOURCE_DIR}/include/sonde.h")

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/Sonde")
install(TARGETS libsonde EXPORT Sonde)
install(EXPORT Sonde NAMESPACE Sonde:: FILE SondeConfig.cmake DESTINATION "${package_folder}")
write_basic_package_version_file("${PROJECT_BINARY_DIR}/SondeConfigVersion.cmake"
  COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/SondeConfigVersion.cmake" DESTINATION "${package_folder}")

# Relative to the file itself, so that the prefix can be chosen when installing.
file(RELATIVE_PATH to_headers "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig"
  "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/sonde.pc" @ONLY CONTENT [[
libdir=${pcfiledir}/..
includedir=${pcfiledir}/@to_headers@

Name: sonde
Description: Reads traces and profiles, and runs PerfettoSQL on them
Version: @PROJECT_VERSION@
Libs: -L${libdir} -lsonde
Cflags: -I${includedir}
]])
install(FILES "${PROJECT_BINARY_DIR}/sonde.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
