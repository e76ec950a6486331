# The platform whose files are built. A toolchain file may name another than the compiler's.
if(APPLE)
  set(AIRLOCK_PLATFORM macos)
endif()

# The C files under the given folders. NAME_linux.c and NAME_macos.c count only on their platform.
function(airlock_sources result)
  list(TRANSFORM ARGN APPEND /*.c OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${patterns})
  if(AIRLOCK_PLATFORM STREQUAL macos)
    list(FILTER files EXCLUDE REGEX "_linux\\.c$")
  else()
    list(FILTER files EXCLUDE REGEX "_macos\\.c$")
  endif()
  set(${result} ${files} PARENT_SCOPE)
endfunction()

# A program from a folder. All but its cli/ is also a library of the folder's name, for the tests.
function(airlock_program name folder)
  airlock_sources(sources ${folder})
  list(FILTER sources EXCLUDE REGEX "/${folder}/cli/[^/]*$")
  add_library(${folder} STATIC ${sources})
  target_link_libraries(${folder} PUBLIC airlock)
  airlock_sources(cli_sources ${folder}/cli)
  add_executable(${name} ${cli_sources})
  target_link_libraries(${name} ${folder})
endfunction()

# A generated C file that holds allowlists/, profiles/, dsh's plugins and every assets/ folder.
# See lib/base/embedded.h.
function(airlock_embed result)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
       allowlists/* profiles/* lib/* proxy/* launcher/*)
  list(FILTER files INCLUDE REGEX "^allowlists/|^profiles/|/assets/|/dsh/plugins/")
  list(FILTER files EXCLUDE REGEX "/\\.")
  set(output ${PROJECT_BINARY_DIR}/embedded_files.c)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} "-DFILES=${files}" -DOUTPUT=${output} -P cmake/Embed.cmake
    DEPENDS ${files} cmake/Embed.cmake
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    VERBATIM)
  set(${result} ${output} PARENT_SCOPE)
endfunction()
