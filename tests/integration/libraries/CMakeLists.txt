# An ordinary project. With RACEBENCH_URL it fetches racebench and instruments its own targets.
cmake_minimum_required(VERSION 3.22)
project(libraries C)

set(CMAKE_SHARED_LINKER_FLAGS -Wl,--no-undefined)
add_library(static STATIC static.c)
add_library(shared SHARED shared.c)
add_library(plugin MODULE plugin.c)
add_executable(app main.c)
target_link_libraries(app static shared ${CMAKE_DL_LIBS})

if(RACEBENCH_URL)
  include(FetchContent)
  FetchContent_Declare(racebench GIT_REPOSITORY ${RACEBENCH_URL} GIT_TAG ${RACEBENCH_TAG})
  FetchContent_MakeAvailable(racebench)
  enable_testing()

  racebench_instrument(static)
  racebench_instrument(shared)
  racebench_instrument(plugin)
  racebench_add_test(app NAME locked SEEDS 50 ARGS $<TARGET_FILE:plugin> locked)
  racebench_add_test(app NAME unlocked SEEDS 50 ARGS $<TARGET_FILE:plugin>)

  add_library(untouched OBJECT static.c)
endif()
