# What scripts/package needs: the program of the Linux archive, and the .deb, which CPack makes.

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()

# The same program, which looks for every library in lib/sonde first. An old-style RPATH also holds
# for the libraries' own needs. Debian's expat asks for arc4random_buf, which glibc has only since
# 2.36, so it is linked in and takes that from libbsd.
add_executable(sonde_standalone EXCLUDE_FROM_ALL $<TARGET_OBJECTS:sonde>)
add_dependencies(sonde_standalone sonde)
target_link_libraries(sonde_standalone PRIVATE
  -Wl,--whole-archive -l:libexpat.a -Wl,--no-whole-archive bsd sonde_core)
target_link_options(sonde_standalone PRIVATE LINKER:--disable-new-dtags)
set_target_properties(sonde_standalone PROPERTIES
  INSTALL_RPATH "$ORIGIN/../lib/sonde" BUILD_WITH_INSTALL_RPATH ON)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Sonde project")
set(CPACK_PACKAGE_DESCRIPTION
  "Sonde profiles and traces Android and Linux programs, reads Perfetto traces,
perf.data and heap dumps, and watches their figures over time.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS adb)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS llvm)
set(CPACK_SONDE_CONFIG_HEADER "${SONDE_GENERATED}/config.h")
set(CPACK_PRE_BUILD_SCRIPTS "${PROJECT_SOURCE_DIR}/cmake/PrepareDebian.cmake")
include(CPack)
