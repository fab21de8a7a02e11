# find_package(racebench) gives racebench_instrument, racebench_add_test and racebench::headers,
# which is for annotated code in a build that is not instrumented. With the tensor runtime it gives
# racebench::runtime, racebench::runtime_instrumented and racebench_add_scenario too.

if(CMAKE_VERSION VERSION_LESS 3.22)
  set(racebench_FOUND FALSE)
  set(racebench_NOT_FOUND_MESSAGE "racebench needs CMake 3.22 or later")
  return()
endif()

# Through any link, such as /lib to /usr/lib.
get_filename_component(_racebench_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_racebench_prefix "${_racebench_prefix}/../../.." ABSOLUTE)
set_property(GLOBAL PROPERTY RACEBENCH_PREFIX "${_racebench_prefix}")
include("${CMAKE_CURRENT_LIST_DIR}/Instrument.cmake")

if(NOT TARGET racebench::headers)
  add_library(racebench::headers INTERFACE IMPORTED)
  target_include_directories(racebench::headers INTERFACE "${_racebench_prefix}/include")
endif()
include("${CMAKE_CURRENT_LIST_DIR}/racebenchRuntime.cmake" OPTIONAL)
unset(_racebench_prefix)
