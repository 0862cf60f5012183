# The script behind sonde_embed. Contents become string literals, which compile many times
# faster than lists of numbers.

set(entries "")
file(READ "${NAMES}" files)
foreach(file IN LISTS files)
  file(RELATIVE_PATH name "${FOLDER}" "${file}")
  file(SIZE "${file}" size)
  file(READ "${file}" hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" literal "${hex}")
  string(APPEND entries "    {\"${name}\", {(const uint8_t *)\"${literal}\", ${size}}},\n")
endforeach()
file(WRITE "${OUTPUT}"
  "#include \"base/embedded.h\"\n\nconst EmbeddedFile ${LIST}[] = {\n${entries}    {0},\n};\n")
