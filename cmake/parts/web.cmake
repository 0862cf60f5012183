# Bundles the pages in web/ and embeds them as `web_files`.
#
# A source archive has the bundles ready in web/bundles, and then Node.js is not needed. Otherwise
# the packages that bundling needs are installed in the build folder, which leaves the sources clean.

set(web_source "${PROJECT_SOURCE_DIR}/web")

file(GLOB pages CONFIGURE_DEPENDS RELATIVE "${web_source}" "${web_source}/*/main.tsx")
list(TRANSFORM pages REPLACE "/main.tsx" ".js" OUTPUT_VARIABLE scripts)
list(TRANSFORM pages REPLACE "/main.tsx" ".css" OUTPUT_VARIABLE styles)

if(EXISTS "${web_source}/bundles")
  set(web_output "${web_source}/bundles")
else()
  set(web_output "${PROJECT_BINARY_DIR}/web/bundles")
endif()
set(bundles ${scripts} ${styles})
list(TRANSFORM bundles PREPEND "${web_output}/")

if(NOT EXISTS "${web_source}/bundles")
  find_program(NODE node REQUIRED)
  find_program(NPM NAMES npm.cmd npm REQUIRED)
  set(web_tools "${PROJECT_BINARY_DIR}/web")
  foreach(file IN ITEMS package.json package-lock.json .npmrc build.mjs)
    configure_file("${web_source}/${file}" "${web_tools}/${file}" COPYONLY)
  endforeach()

  add_custom_command(OUTPUT "${web_tools}/installed"
    COMMAND "${NPM}" ci --prefer-offline --omit=dev --ignore-scripts --loglevel=error
    COMMAND "${CMAKE_COMMAND}" -E touch installed
    DEPENDS "${web_tools}/package-lock.json"
    WORKING_DIRECTORY "${web_tools}"
    COMMENT "Installing the pages' packages"
    VERBATIM)

  list(TRANSFORM pages REPLACE "main.tsx" "*" OUTPUT_VARIABLE patterns)
  list(APPEND patterns "shared/*")
  list(TRANSFORM patterns PREPEND "${web_source}/")
  file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS ${patterns})
  add_custom_command(OUTPUT ${bundles}
    COMMAND "${NODE}" build.mjs "${web_source}" "${web_output}"
    DEPENDS "${web_tools}/installed" "${web_tools}/build.mjs" ${web_sources}
    WORKING_DIRECTORY "${web_tools}"
    COMMENT "Bundling the pages"
    VERBATIM)
endif()

sonde_embed(sonde_core web_files "${web_output}" ${bundles})
