# Source files that the build writes.

# sonde_registry(TARGET LIST TYPE HEADER GLOB [SUFFIX suffix])
#
# Defines `const TYPE *const LIST[]`, ending in NULL, with one entry for each file that matches
# GLOB at any depth: the constant named after the file, plus the suffix. So a new format or
# command is one new file.
function(sonde_registry target list type header glob)
  cmake_parse_arguments(PARSE_ARGV 5 arg "" "SUFFIX" "")
  file(GLOB_RECURSE files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${glob}")
  set(declarations "")
  set(entries "")
  foreach(file IN LISTS files)
    get_filename_component(name "${file}" NAME_WE)
    string(APPEND declarations "extern const ${type} ${name}${arg_SUFFIX};\n")
    string(APPEND entries "&${name}${arg_SUFFIX}, ")
  endforeach()
  file(CONFIGURE OUTPUT "${SONDE_GENERATED}/${list}.c" CONTENT
    "#include \"${header}\"\n\n${declarations}\nconst ${type} *const ${list}[] = {${entries}NULL};\n")
  target_sources(${target} PRIVATE "${SONDE_GENERATED}/${list}.c")
endfunction()

# sonde_embed(TARGET LIST FOLDER FILE...)
#
# Defines `const EmbeddedFile LIST[]` (see base/embedded.h) with each file's contents, under its
# path relative to FOLDER. The files may be outputs of other build steps.
function(sonde_embed target list folder)
  set(output "${SONDE_GENERATED}/${list}.c")
  set(script "${PROJECT_SOURCE_DIR}/cmake/WriteEmbedded.cmake")
  # In a file, since Windows allows a command only 8,191 characters.
  set(names "${SONDE_GENERATED}/${list}.txt")
  file(GENERATE OUTPUT "${names}" CONTENT "${ARGN}")
  add_custom_command(OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DLIST=${list}" "-DFOLDER=${folder}" "-DNAMES=${names}"
            "-DOUTPUT=${output}" -P "${script}"
    DEPENDS ${ARGN} "${names}" "${script}"
    COMMENT "Embedding ${list}"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
endfunction()
