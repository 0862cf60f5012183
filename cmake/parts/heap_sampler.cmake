# The library that `sonde heap` preloads into a program on Linux.

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()

file(GLOB sampler_sources CONFIGURE_DEPENDS src/preload/*.c)
add_library(sonde-heap MODULE ${sampler_sources})
target_include_directories(sonde-heap PRIVATE src)
target_link_libraries(sonde-heap PRIVATE Threads::Threads ${CMAKE_DL_LIBS} m)
# A sanitizer's runtime cannot come into a program this way, and has a malloc of its own.
target_compile_options(sonde-heap PRIVATE -fno-sanitize=all -fasynchronous-unwind-tables)
# The shared unwinder can call malloc while holding its lock, so the sampler has a private one.
# Binding at load keeps the loader, and its locks, out of malloc.
target_link_options(sonde-heap PRIVATE -fno-sanitize=all -static-libgcc LINKER:-z,now)
add_dependencies(sonde sonde-heap)

set(sampler_folder "${CMAKE_INSTALL_LIBDIR}/sonde")
install(TARGETS sonde-heap LIBRARY DESTINATION "${sampler_folder}")

file(RELATIVE_PATH sampler_from_program
  "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/sonde")
set_property(SOURCE src/record/host/linux/heap/receiver.c APPEND PROPERTY COMPILE_DEFINITIONS
  SAMPLER_FILE="libsonde-heap.so" SAMPLER_FROM_PROGRAM="${sampler_from_program}")
