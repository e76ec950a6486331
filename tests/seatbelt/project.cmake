# Runs after the product's project(), so these settings reach all its targets.
include_directories(BEFORE SYSTEM ${CMAKE_CURRENT_LIST_DIR}/sdk)
add_compile_definitions(__APPLE__)

# The rest needs those targets to exist.
set(stand_in ${CMAKE_CURRENT_LIST_DIR})
cmake_language(DEFER CALL include ${stand_in}/targets.cmake)
