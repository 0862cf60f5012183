# The SQL that is built into the program, and the tables that analyses offer to it.

pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8)
target_link_libraries(sonde_dependencies INTERFACE PkgConfig::PCRE2)

sonde_registry(sonde_core all_derivations Derivation analysis/derived.h
  "src/analysis/*_derived.c")

set(sql "${PROJECT_SOURCE_DIR}/src/sql")
file(GLOB sql_prelude CONFIGURE_DEPENDS "${sql}/prelude/*.sql")
file(GLOB_RECURSE sql_modules CONFIGURE_DEPENDS "${sql}/modules/*.sql")
sonde_embed(sonde_core sql_prelude_files "${sql}/prelude" ${sql_prelude})
sonde_embed(sonde_core sql_module_files "${sql}/modules" ${sql_modules})
sonde_embed(sonde_core sql_perfetto_names "${sql}/lang" "${sql}/lang/perfetto_names.txt")
