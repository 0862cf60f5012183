# Other people's libraries, gathered in the target sonde_dependencies.

if(APPLE)
  include(cmake/Homebrew.cmake)
endif()

find_package(PkgConfig REQUIRED)

set(SONDE_GENERATED "${PROJECT_BINARY_DIR}/generated")

pkg_check_modules(LINKED REQUIRED IMPORTED_TARGET
  sqlite3>=3.38 zlib libdeflate libzstd liblzma expat jansson libxxhash)

# Its pkg-config file defines UTF8PROC_EXPORTS, which is meant for building utf8proc itself.
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
set_target_properties(PkgConfig::UTF8PROC PROPERTIES INTERFACE_COMPILE_OPTIONS "")

add_library(sonde_dependencies INTERFACE)
target_link_libraries(sonde_dependencies INTERFACE PkgConfig::LINKED PkgConfig::UTF8PROC)
if(NOT WIN32)
  find_package(Threads REQUIRED)
  find_package(Iconv REQUIRED)
  target_link_libraries(sonde_dependencies INTERFACE
    Iconv::Iconv Threads::Threads ${CMAKE_DL_LIBS} m)
endif()

# A library that is loaded on first use (see base/dynlib.h). Sets SONDE_<NAME> to what dlopen
# needs: the soname on Linux, and on a Mac the path, since Homebrew's folders are not searched.
function(sonde_loaded_library name module soname requirement)
  if(APPLE)
    if(requirement STREQUAL "REQUIRED")
      sonde_find_dylib(${name} ${soname})
    endif()
    return()
  endif()
  pkg_check_modules(${name} ${requirement} ${module})
  if(NOT ${name}_FOUND)
    return()
  endif()
  target_include_directories(sonde_dependencies SYSTEM INTERFACE ${${name}_INCLUDE_DIRS})
  if(WIN32)
    file(GLOB dll "${${name}_LIBDIR}/../bin/${module}.dll" "${${name}_LIBDIR}/../bin/${module}-[0-9]*.dll")
    if(CMAKE_CROSSCOMPILING) # It is copied beside the program.
      get_filename_component(soname "${dll}" NAME)
      set(SONDE_DLLS ${SONDE_DLLS} "${dll}" PARENT_SCOPE)
    else() # MSYS2's need the other DLLs of their folder.
      get_filename_component(soname "${dll}" ABSOLUTE)
      string(REPLACE "/" "\\\\" soname "${soname}")
    endif()
  endif()
  set(SONDE_${name} "${soname}" PARENT_SCOPE)
endfunction()

pkg_check_modules(ZIP_VERSION REQUIRED libzip)
if(EXISTS "${ZIP_VERSION_LIBDIR}/libzip.so.4")
  set(zip_soname libzip.so.4) # Debian 12 numbers it differently from upstream.
else()
  set(zip_soname libzip.so.5)
endif()

sonde_loaded_library(LIBZIP libzip ${zip_soname} REQUIRED)
sonde_loaded_library(LIBCURL libcurl libcurl.so.4 REQUIRED)
sonde_loaded_library(LIBMICROHTTPD libmicrohttpd libmicrohttpd.so.12 REQUIRED)
if(NOT WIN32)
  sonde_loaded_library(LIBEDIT libedit libedit.so.2 REQUIRED)
  sonde_loaded_library(LIBPQ libpq libpq.so.5 REQUIRED)
  sonde_loaded_library(LIBDW libdw libdw.so.1 QUIET)
endif()

configure_file(cmake/config.h.in "${SONDE_GENERATED}/config.h")
