# CPack runs this between installing the files and packing them.

# dpkg-shlibdeps sees only linked libraries. Those loaded on first use are named in config.h.
file(READ "${CPACK_SONDE_CONFIG_HEADER}" config)
string(REGEX MATCHALL "lib[^\"]+\\.so\\.[0-9]+" sonames "${config}")
list(APPEND sonames libstdc++.so.6) # For its demangler: see src/symbols/demangle.c.
set(packages "")
foreach(soname IN LISTS sonames)
  execute_process(COMMAND dpkg-query --search "*/${soname}"
    OUTPUT_VARIABLE owner COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  list(APPEND packages "${package}")
endforeach()
list(JOIN packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)

# Where Debian's zsh, man and policy look.
set(share "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share")
file(RENAME "${share}/zsh/site-functions" "${share}/zsh/vendor-completions")
file(RENAME "${share}/doc/sonde/LICENSE" "${share}/doc/sonde/copyright")
file(CREATE_LINK copyright "${share}/doc/sonde/LICENSE" SYMBOLIC)
execute_process(COMMAND gzip -9n "${share}/man/man1/sonde.1" COMMAND_ERROR_IS_FATAL ANY)
