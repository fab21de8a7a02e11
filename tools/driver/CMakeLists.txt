include(${PROJECT_SOURCE_DIR}/cmake/Flags.cmake)

# The default compilers are the one that builds racebench and its C++ twin.
cmake_path(GET CMAKE_C_COMPILER FILENAME name)
string(REGEX REPLACE "clang" "clang++" name ${name})
string(REGEX REPLACE "gcc" "g++" name ${name})
string(REGEX REPLACE "^cc$" "c++" name ${name})
cmake_path(REPLACE_FILENAME CMAKE_C_COMPILER ${name} OUTPUT_VARIABLE cxx_compiler)

# Each row of Flags.cmake becomes a macro that lists C strings.
set(rows "")
foreach(row DEFAULT COMPILE PARTIAL LINK SHARED EXECUTABLE LIBRARY
            TSAN_LINK TSAN_SHARED TSAN_EXECUTABLE TSAN_LIBRARY)
  foreach(family Clang GNU)
    set(entries ${RB_FLAGS_${row}} ${RB_FLAGS_${row}_${family}})
    list(TRANSFORM entries REPLACE "^.+$" "\"\\0\", ")
    string(APPEND rows "#define RB_FLAGS_${row}_${family} " ${entries} "NULL\n")
  endforeach()
endforeach()
file(CONFIGURE OUTPUT driver_flags.h @ONLY CONTENT [[
/* Generated from cmake/Flags.cmake. */
#define RB_DEFAULT_CC "@CMAKE_C_COMPILER@"
#define RB_DEFAULT_CXX "@cxx_compiler@"
#cmakedefine RB_HAVE_TSAN
@rows@]])
configure_file(gcc.specs ${RB_LIB_DIR}/gcc.specs COPYONLY)

add_library(racebench_driver STATIC driver.c dry_run.c)
rb_plain_target(racebench_driver)
target_include_directories(racebench_driver PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

function(rb_one_word_driver target name language)
  add_executable(${target} main.c)
  rb_plain_target(${target})
  target_compile_definitions(${target} PRIVATE RB_LANGUAGE=${language})
  target_link_libraries(${target} PRIVATE racebench_driver)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name}
                                             RUNTIME_OUTPUT_DIRECTORY $<1:${RB_BIN_DIR}>)
endfunction()
rb_one_word_driver(racebench_cc racebench-cc RB_C)
rb_one_word_driver(racebench_cxx racebench-c++ RB_CXX)
