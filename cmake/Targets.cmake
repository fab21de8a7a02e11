# How this project's own targets are built. Every flag is set on a target, so none reaches a
# dependency or a parent project.

# The build tree has the shape of an installation: the command finds the rest from its own path.
set(RB_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(RB_LIB_DIR ${PROJECT_BINARY_DIR}/lib/racebench)
set(RB_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include)

# The language, the warnings and the include root of all our code.
function(rb_target target)
  set_target_properties(${target} PROPERTIES C_STANDARD 11 C_STANDARD_REQUIRED ON C_EXTENSIONS ON
                                             EXPORT_COMPILE_COMMANDS ON)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}
                                               ${PROJECT_SOURCE_DIR}/scheduler/include)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wundef -Wvla
    -Wwrite-strings -Wimplicit-fallthrough $<$<BOOL:${RACEBENCH_WERROR}>:-Werror>)
endfunction()

# As rb_target, for code that racebench does not instrument and so a sanitizer may.
function(rb_plain_target target)
  rb_target(${target})
  if(RACEBENCH_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=${RACEBENCH_SANITIZE}
                                             -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_link_options(${target} PUBLIC -fsanitize=${RACEBENCH_SANITIZE})
  endif()
endfunction()
