# The plug-in fits one installation of clang: the one that builds racebench, or else the one on PATH.
# That clang compiles it, so the project needs no C++ compiler otherwise.

if(CMAKE_C_COMPILER_ID STREQUAL "Clang")
  set(RB_PLUGIN_CLANG ${CMAKE_C_COMPILER})
else()
  find_program(RB_PLUGIN_CLANG clang)
endif()
if(RB_PLUGIN_CLANG)
  _racebench_plugin_of(${RB_PLUGIN_CLANG} name resources)
  cmake_path(SET headers NORMALIZE ${resources}/../../../include)
endif()
if(NOT EXISTS ${headers}/llvm/Passes/PassBuilder.h)
  message(STATUS "Leaving out the clang plug-in, which needs that clang's LLVM headers (llvm-dev)")
  return()
endif()

add_custom_command(OUTPUT ${RB_LIB_DIR}/${name}
  COMMAND ${RB_PLUGIN_CLANG} --driver-mode=g++ -std=c++17 -shared -fPIC -fno-rtti -fno-exceptions
          -DNDEBUG -Wall -Wextra -Wshadow $<$<BOOL:${RACEBENCH_WERROR}>:-Werror> -isystem ${headers}
          ${CMAKE_CURRENT_SOURCE_DIR}/plugin.cpp -o ${RB_LIB_DIR}/${name}
  DEPENDS plugin.cpp COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(racebench_plugin ALL DEPENDS ${RB_LIB_DIR}/${name})
set_property(GLOBAL PROPERTY RACEBENCH_PLUGIN ${name})
