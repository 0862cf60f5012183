# Defines importer_version, a hash of all the code that decides what a recording's tables hold.
# It is part of the cache's keys, so no build ever reads tables that another would make differently.

if(CMAKE_SCRIPT_MODE_FILE)
  set(hashes "")
  foreach(file IN LISTS FILES)
    file(SHA1 "${file}" hash)
    string(APPEND hashes "${hash}")
  endforeach()
  string(SHA1 version "${hashes}")
  file(WRITE "${OUTPUT}" "const char importer_version[] = \"${version}\";\n")
  return()
endif()

set(importer_files ${library_sources})
file(GLOB_RECURSE headers CONFIGURE_DEPENDS src/*.h)
list(APPEND importer_files ${headers})
list(FILTER importer_files INCLUDE REGEX "/src/(base|codec|store|model|symbols|import|api)/")
add_custom_command(OUTPUT "${SONDE_GENERATED}/importer_version.c"
  COMMAND "${CMAKE_COMMAND}" "-DFILES=${importer_files}"
          "-DOUTPUT=${SONDE_GENERATED}/importer_version.c" -P "${CMAKE_CURRENT_LIST_FILE}"
  DEPENDS ${importer_files}
  COMMENT "Hashing the importers"
  VERBATIM)
target_sources(sonde_core PRIVATE "${SONDE_GENERATED}/importer_version.c")
