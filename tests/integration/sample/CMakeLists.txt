# A user's project. install.bats builds it outside this tree, against an installed racebench.
cmake_minimum_required(VERSION 3.22)
project(tickets C)
enable_testing()

find_package(racebench REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

add_library(tickets tickets.c)
racebench_instrument(tickets)

add_executable(tickets_test tickets_test.c)
target_link_libraries(tickets_test tickets PkgConfig::CRITERION)
file(GLOB traces CONFIGURE_DEPENDS traces/*.json)
racebench_add_test(tickets_test CRITERION TRACES ${traces})
