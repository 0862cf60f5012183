# Defines importer_version, a hash of all the code that decides what a recording's tables hold, and
# analysis_version, of the code that derives more from them. They are part of the cache's keys, so
# no build ever reads tables that another would make differently.

if(CMAKE_SCRIPT_MODE_FILE)
  set(hashes "")
  file(READ "${LIST}" files)
  foreach(file IN LISTS files)
    file(SHA1 "${file}" hash)
    string(APPEND hashes "${hash}")
  endforeach()
  string(SHA1 version "${hashes}")
  file(WRITE "${OUTPUT}" "const char ${NAME}[] = \"${version}\";\n")
  return()
endif()

file(GLOB_RECURSE headers CONFIGURE_DEPENDS src/*.h)

function(sonde_hash_layers name layers)
  set(files ${library_sources} ${headers})
  list(FILTER files INCLUDE REGEX "/src/(${layers})/")
  # In a file, since Windows allows a command only 8,191 characters.
  set(list "${SONDE_GENERATED}/${name}.txt")
  file(GENERATE OUTPUT "${list}" CONTENT "${files}")
  add_custom_command(OUTPUT "${SONDE_GENERATED}/${name}.c"
    COMMAND "${CMAKE_COMMAND}" "-DLIST=${list}" "-DNAME=${name}"
            "-DOUTPUT=${SONDE_GENERATED}/${name}.c" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${files} "${list}"
    COMMENT "Hashing the code for ${name}"
    VERBATIM)
  target_sources(sonde_core PRIVATE "${SONDE_GENERATED}/${name}.c")
endfunction()

sonde_hash_layers(importer_version "base|codec|store|model|symbols|import|api")
sonde_hash_layers(analysis_version "analysis|sql")
