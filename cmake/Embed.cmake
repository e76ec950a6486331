# Script: writes FILES into OUTPUT as the table that lib/base/embedded.h declares.
set(rows "")
foreach(path ${FILES})
  file(READ ${path} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
  string(APPEND rows "    {\"${path}\", \"${bytes}\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"lib/base/embedded.h\"\n\nconst struct embedded_file embedded_files[] = {\n${rows}    {0},\n};\n")
