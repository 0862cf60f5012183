# What every target needs on Windows, where the compiler is MinGW's GCC.

enable_language(RC)
set(windows_layer "${PROJECT_SOURCE_DIR}/src/base/os/windows")

add_compile_definitions(_WIN32_WINNT=0x0A00)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:SHELL:-include ${windows_layer}/libc.h>")
# GCC spills AVX registers as if the stack were aligned to 32 bytes, which on Windows it is not.
add_compile_options($<$<COMPILE_LANGUAGE:C>:-Wa,-muse-unaligned-vector-move>)
# The main thread gets the stack that it has elsewhere.
add_link_options(-static-libgcc LINKER:--stack,8388608)

# These use libraries whose headers bring in Windows's, which need the same care as in the layer.
set_property(SOURCE src/base/web_client.c src/serve/http.c APPEND PROPERTY COMPILE_OPTIONS
  -include "${windows_layer}/win32.h")

# The C++ runtime is there for its demangler alone.
target_link_libraries(sonde_dependencies INTERFACE -l:libsupc++.a bcrypt iphlpapi ntdll ws2_32)

# Every program that links Sonde's code gets the manifest.
add_library(sonde_manifest OBJECT "${windows_layer}/sonde.rc")
set_source_files_properties("${windows_layer}/sonde.rc" PROPERTIES
  OBJECT_DEPENDS "${windows_layer}/sonde.manifest")
target_sources(sonde_dependencies INTERFACE
  "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:$<TARGET_OBJECTS:sonde_manifest>>")

file(COPY ${SONDE_DLLS} DESTINATION "${PROJECT_BINARY_DIR}")
file(COPY ${SONDE_DLLS} DESTINATION "${PROJECT_BINARY_DIR}/tests")
install(FILES ${SONDE_DLLS} TYPE BIN)
