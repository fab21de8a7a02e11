# The flags that build a program for racebench, for the compiler driver and for CMake alike.

set(RB_COMPILE_FLAGS -fsanitize=thread -DRACEBENCH=1 -pthread)
# clang drops the read of x++ unless told otherwise.
set(RB_COMPILE_FLAGS_Clang -mllvm -tsan-instrument-read-before-write)
# gcc expands memcpy and its kin where no hook sees them, and warns of fences that we do follow.
set(RB_COMPILE_FLAGS_GNU -fno-builtin -Wno-tsan)

# Wrapped at link time and not interposed, so that a prebuilt library's copies stay no events.
set(RB_WRAPPED_FUNCTIONS
    memcpy memmove mempcpy memset memcmp bcmp memchr bzero explicit_bzero
    strlen strnlen strcmp strncmp strchr strrchr strcpy stpcpy strncpy strcat strncat strdup strndup
    __memcpy_chk __memmove_chk __memset_chk __strcpy_chk __strncpy_chk __strcat_chk)
list(TRANSFORM RB_WRAPPED_FUNCTIONS PREPEND "-Wl,--wrap=" OUTPUT_VARIABLE RB_LINK_FLAGS)

# racebench_instrument(TARGET [TSAN]) builds TARGET as 'racebench cc' would.
function(racebench_instrument target)
  target_compile_options(${target} PRIVATE ${RB_COMPILE_FLAGS}
                                           ${RB_COMPILE_FLAGS_${CMAKE_C_COMPILER_ID}})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/scheduler/include)
  target_link_options(${target} PRIVATE ${RB_LINK_FLAGS})
  get_target_property(type ${target} TYPE)
  if(type STREQUAL EXECUTABLE)
    add_dependencies(${target} racebench_library)
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${RB_LIB_DIR}/libracebench.a)
    target_link_libraries(${target} PRIVATE
      -no-pie -Wl,-z,now -Wl,--dynamic-list=${RB_LIB_DIR}/exports.list
      -Wl,--whole-archive ${RB_LIB_DIR}/libracebench.a -Wl,--no-whole-archive)
  endif()
endfunction()
