# Toolchain file: builds the macOS back end for Linux, against the stand-in's headers and libSystem.
set(AIRLOCK_PLATFORM macos)
set(AIRLOCK_SPLICE OFF CACHE BOOL "")
set(CMAKE_C_COMPILER gcc)
set(CMAKE_PROJECT_dsh-airlock_INCLUDE ${CMAKE_CURRENT_LIST_DIR}/project.cmake)
