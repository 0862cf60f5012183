# The .deb, which scripts/package makes with CPack.

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()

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
