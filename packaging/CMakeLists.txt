# Installation and the Debian package. The layout under the prefix is fixed, since the command, the
# CMake package and the pkg-config files all find the rest from their own paths.

include(CMakePackageConfigHelpers)
include(${PROJECT_SOURCE_DIR}/cmake/Flags.cmake)

configure_file(racebench-slurm.sh ${RB_BIN_DIR}/racebench-slurm COPYONLY)

install(DIRECTORY ${RB_BIN_DIR}/ DESTINATION bin USE_SOURCE_PERMISSIONS
        FILES_MATCHING PATTERN "racebench*")
install(DIRECTORY ${RB_LIB_DIR} DESTINATION lib USE_SOURCE_PERMISSIONS
        PATTERN scenarios EXCLUDE) # those have their own rules
install(DIRECTORY ${PROJECT_SOURCE_DIR}/scheduler/include/racebench DESTINATION include)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/racebench)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/racebench OPTIONAL)
install(FILES racebench.bash DESTINATION share/bash-completion/completions RENAME racebench)

# ---- The man page, whose options are those that the command's help gives ----

add_custom_command(OUTPUT racebench.1
  COMMAND ${CMAKE_COMMAND} -DRACEBENCH=${RB_BIN_DIR}/racebench -DVERSION=${PROJECT_VERSION}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/ManPage.cmake
  DEPENDS racebench ManPage.cmake racebench.1.in VERBATIM)
add_custom_target(racebench_man_page ALL DEPENDS racebench.1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/racebench.1 DESTINATION share/man/man1)

# ---- The CMake package ----

write_basic_package_version_file(racebenchConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES racebenchConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/racebenchConfigVersion.cmake
              ${PROJECT_SOURCE_DIR}/cmake/Cases.cmake ${PROJECT_SOURCE_DIR}/cmake/Flags.cmake
              ${PROJECT_SOURCE_DIR}/cmake/Instrument.cmake
        DESTINATION lib/cmake/racebench)

# ---- pkg-config ----

function(rb_pkg_config name family)
  foreach(row DEFAULT COMPILE LIBRARY LINK EXECUTABLE SHARED)
    set(flags ${RB_FLAGS_${row}} ${RB_FLAGS_${row}_${family}})
    if(row STREQUAL "LINK")
      # In 'cc $(pkg-config --cflags --libs)' it would come last, and undo the instrumenting.
      list(REMOVE_ITEM flags -fno-sanitize=all)
    endif()
    list(JOIN flags " " flags)
    string(REPLACE %prefix% "\${prefix}" ${row} "${flags}")
  endforeach()
  get_property(plugin GLOBAL PROPERTY RACEBENCH_PLUGIN)
  if(plugin AND family STREQUAL "Clang")
    set(PLUGIN "-fpass-plugin=\${prefix}/lib/racebench/${plugin}")
  endif()
  configure_file(racebench.pc.in ${name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc DESTINATION lib/pkgconfig)
endfunction()
rb_pkg_config(racebench ${CMAKE_C_COMPILER_ID})
rb_pkg_config(racebench-clang Clang)
rb_pkg_config(racebench-gcc GNU)

if(RACEBENCH_SCENARIOS)
  include(Runtime.cmake)
endif()

# ---- The Debian package ----

if(PROJECT_IS_TOP_LEVEL)
  # 'racebench cc' runs the compiler that built it, and Debian names each package after its program.
  cmake_path(GET CMAKE_C_COMPILER FILENAME compiler)
  string(REGEX MATCH "-[0-9]+$" suffix ${compiler})
  if(CMAKE_C_COMPILER_ID STREQUAL "Clang")
    string(REGEX MATCH "^[0-9]+" major ${CMAKE_C_COMPILER_VERSION})
    set(CPACK_DEBIAN_PACKAGE_DEPENDS clang${suffix})
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gdb, libclang-rt-${major}-dev")
  else()
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc${suffix}, g++${suffix}, libc6-dev")
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS gdb)
  endif()
  set(CPACK_GENERATOR DEB)
  set(CPACK_SOURCE_GENERATOR "")
  set(CPACK_PACKAGE_CONTACT "The racebench project")
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
      "Runs a threaded program under many schedules, saves one that fails, replays it\nexactly and says what went wrong.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libcriterion-dev, rr")
  include(CPack)
endif()
