# Language, warnings, optimisation and sanitizers.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release or Debug" FORCE)
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Assertions guard only Sonde's own invariants and are cheap, so they stay on.
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1")

add_compile_definitions(_GNU_SOURCE _DARWIN_C_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wundef -Wvla
  -Wstrict-prototypes -Wmissing-prototypes -Wno-missing-field-initializers
  -fno-omit-frame-pointer)
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  # Messages are cut to their buffer on purpose.
  add_compile_options(-Wno-format-truncation)
endif()
if(SONDE_WERROR)
  add_compile_options(-Werror)
endif()

if(SONDE_SANITIZE)
  set(CMAKE_C_FLAGS_RELEASE "-O1 -g1")
  add_compile_options("-fsanitize=${SONDE_SANITIZE}" -fno-sanitize-recover=all)
  add_link_options("-fsanitize=${SONDE_SANITIZE}")
  add_compile_definitions(SONDE_SANITIZED)
endif()

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_link_options(LINKER:--as-needed)
endif()
