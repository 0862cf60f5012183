# The man page, which the program writes, the shells' completion, and the docs.

if(NOT CMAKE_CROSSCOMPILING)
  set(man_page "${PROJECT_BINARY_DIR}/sonde.1")
  add_custom_command(OUTPUT "${man_page}"
    COMMAND sonde --manual > "${man_page}"
    DEPENDS sonde
    COMMENT "Writing the man page"
    VERBATIM)
  add_custom_target(man_page ALL DEPENDS "${man_page}")
  install(FILES "${man_page}" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
endif()

install(FILES completions/sonde.bash RENAME sonde
  DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
install(FILES completions/_sonde DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/site-functions")
install(FILES completions/sonde.fish
  DESTINATION "${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d")

install(FILES LICENSE CHANGELOG.md DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(FILES README.md DESTINATION "${CMAKE_INSTALL_DOCDIR}" OPTIONAL)
install(DIRECTORY docs DESTINATION "${CMAKE_INSTALL_DOCDIR}")
