# The stand-in's own programs, and what joins its libSystem to the product. They use the product's lib/.
function(stand_in_program name)
  list(TRANSFORM ARGN PREPEND ${stand_in}/)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${name} ${sources})
  target_link_libraries(${name} airlock)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/stand-in)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS ${stand_in}/libsystem/*.c)
add_library(system STATIC ${sources})
target_link_libraries(system airlock gcov)
target_link_options(system INTERFACE LINKER:--wrap=confstr,--wrap=fcntl,--wrap=ttyname,--wrap=_exit,--wrap=execve)
target_link_libraries(airlock PUBLIC system)

stand_in_program(kernel kernel/*.c profile/*.c)
target_link_libraries(kernel seccomp)
target_compile_options(kernel PRIVATE -O2) # every call of every box waits for it
stand_in_program(sandbox-exec programs/sandbox_exec.c programs/setting.c)
stand_in_program(log programs/log.c programs/predicate.c programs/setting.c)

# Only the files of macOS are counted, which keeps each program's start and end quick.
file(GLOB_RECURSE counted CONFIGURE_DEPENDS lib/*.c launcher/*.c proxy/*.c)
list(FILTER counted INCLUDE REGEX "(_macos|/macos/[^/]*|/seatbelt)\\.c$")
set_source_files_properties(${counted} PROPERTIES COMPILE_OPTIONS --coverage)

add_custom_target(stand-in DEPENDS dsh-airlock kernel sandbox-exec log broken_proof fake_services shell_with_broker)
