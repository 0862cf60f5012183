# The programs that stand in for adb.exe and LLVM's tools under Wine. See tests/windows/bridge.c.

if(NOT (WIN32 AND CMAKE_CROSSCOMPILING))
  return()
endif()

add_custom_target(bridges)
foreach(name IN ITEMS adb llvm-symbolizer llvm-objdump)
  add_executable(${name} EXCLUDE_FROM_ALL tests/windows/bridge.c $<TARGET_OBJECTS:sonde_manifest>)
  target_link_libraries(${name} PRIVATE ws2_32)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY bridges)
  add_dependencies(bridges ${name})
endforeach()
