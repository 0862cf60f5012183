# Finds libraries on a Mac.
#
# Homebrew keeps each version of a formula in its Cellar, and deletes it on `brew upgrade`. Only the
# links in opt/ last. They are also the only way to the keg-only formulae, such as sqlite, curl,
# libedit and libpq, which are in no folder that pkg-config searches.

if(NOT HOMEBREW_PREFIX)
  execute_process(COMMAND brew --prefix OUTPUT_VARIABLE HOMEBREW_PREFIX
    OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()

file(STRINGS "${PROJECT_SOURCE_DIR}/scripts/packages/build.txt" packages REGEX "^lib|^zlib")
list(TRANSFORM packages REPLACE ".* " "")
foreach(formula IN LISTS packages)
  if(HOMEBREW_PREFIX AND EXISTS "${HOMEBREW_PREFIX}/opt/${formula}")
    list(APPEND CMAKE_PREFIX_PATH "${HOMEBREW_PREFIX}/opt/${formula}")
  endif()
endforeach()

# The path of a library that is loaded on first use, and the folder of its headers. pkg-config is not
# asked: it answers with the Cellar, and fails unless it also finds all that the library needs.
function(sonde_find_dylib name soname)
  string(REGEX REPLACE "\\.so\\.([0-9]+)" ".\\1.dylib" numbered "${soname}")
  string(REGEX REPLACE "\\.so.*" ".dylib" plain "${soname}")
  find_library(SONDE_${name} NAMES "${numbered}" "${plain}" NAMES_PER_DIR REQUIRED)
  get_filename_component(headers "${SONDE_${name}}/../../include" ABSOLUTE)
  target_include_directories(sonde_dependencies SYSTEM INTERFACE "${headers}")
endfunction()
