cmake_minimum_required(VERSION 3.22)
project(racebench VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Deterministic race detection and replay for C and C++")

option(RACEBENCH_SCENARIOS "Build the tensor runtime and the scenarios, which need oneDNN"
       ${PROJECT_IS_TOP_LEVEL})
option(RACEBENCH_TESTS "Build the tests, which need Criterion" ${PROJECT_IS_TOP_LEVEL})
option(RACEBENCH_INSTALL "Add the rules that install racebench" ${PROJECT_IS_TOP_LEVEL})
option(RACEBENCH_WERROR "Treat warnings as errors" OFF)
set(RACEBENCH_SANITIZE "" CACHE STRING
    "Sanitizers for the command, the plain runtime and their tests, as in address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build" FORCE)
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
  # A parent's debug or sanitizer build must not slow or break racebench. These stay in this folder.
  add_compile_options(-O2 -fno-sanitize=all -fno-lto)
  add_link_options(-fno-sanitize=all)
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
include(cmake/Targets.cmake)
set_property(GLOBAL PROPERTY RACEBENCH_PREFIX ${PROJECT_BINARY_DIR})
include(cmake/Instrument.cmake)

if(CMAKE_C_COMPILER_ID STREQUAL "Clang")
  include(CheckLinkerFlag)
  check_linker_flag(C -fsanitize=thread RB_HAVE_TSAN)
endif()
if(NOT RB_HAVE_TSAN)
  message(STATUS "Leaving out --tsan, which needs clang and its ThreadSanitizer runtime")
endif()

add_library(racebench_headers INTERFACE)
target_include_directories(racebench_headers INTERFACE scheduler/include)
add_library(racebench::headers ALIAS racebench_headers)

add_subdirectory(scheduler)
add_subdirectory(replay)
add_subdirectory(tools/driver)
add_subdirectory(tools/report)
add_subdirectory(tools/explore)
add_subdirectory(tools/cli)
if(RACEBENCH_INSTALL)
  add_subdirectory(packaging)
endif()
if(RACEBENCH_SCENARIOS)
  add_subdirectory(runtime)
  add_subdirectory(scenarios)
endif()
if(RACEBENCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
