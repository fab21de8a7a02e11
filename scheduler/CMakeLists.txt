file(MAKE_DIRECTORY ${RB_INCLUDE_DIR} ${RB_LIB_DIR})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/include/racebench ${RB_INCLUDE_DIR}/racebench SYMBOLIC)
configure_file(exports.list ${RB_LIB_DIR}/exports.list COPYONLY)
include(${PROJECT_SOURCE_DIR}/cmake/Flags.cmake)

# The names of the system calls, by number, for messages.
execute_process(COMMAND ${CMAKE_C_COMPILER} -E -dM -include sys/syscall.h -x c /dev/null
                OUTPUT_VARIABLE macros COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "__NR_[a-z0-9_]+ [0-9]+" calls "${macros}")

# ThreadSanitizer has hooks for those, and for some of other machines, or under other names.
list(TRANSFORM calls REPLACE "__NR_(.+) .+" "\\1" OUTPUT_VARIABLE hooked)
list(APPEND hooked
  bdflush fchmodat2 fcntl64 fstat64 fstatat64 fstatfs64 gethostname ipc llseek lstat64 mmap_pgoff
  newfstat newlstat newstat newuname ni_syscall nice old_getrlimit old_mmap old_readdir old_select
  oldumount olduname pciconfig_iobase pciconfig_read pciconfig_write recv send sendfile64 sgetmask
  sigaction signal sigpending sigprocmask socketcall spu_create spu_run ssetmask stat64 statfs64
  stime sysctl umount waitpid)
list(REMOVE_DUPLICATES hooked)
list(TRANSFORM hooked REPLACE ".+" "SYSTEM_CALL(\\0)\n")
string(CONCAT hooked ${hooked})
file(CONFIGURE OUTPUT hooked_system_calls.inc CONTENT "${hooked}")

list(TRANSFORM calls REPLACE "__NR_(.+) (.+)" "[\\2] = \"\\1\",\n")
string(CONCAT calls ${calls})
file(CONFIGURE OUTPUT system_call_names.inc CONTENT "${calls}")

# rb_scheduler_library(TARGET ARCHIVE source...) makes an archive of one object, in which only what
# is marked RB_EXPORT is global, and whose own calls of memcpy and its kin escape the linker's wrap.
# What it defines of the functions after WRAPS becomes the linker's wrap of them.
function(rb_scheduler_library target archive)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" WRAPS)
  add_library(${target}_objects OBJECT ${arg_UNPARSED_ARGUMENTS})
  rb_target(${target}_objects)
  set_target_properties(${target}_objects PROPERTIES C_VISIBILITY_PRESET hidden)
  target_compile_definitions(${target}_objects PRIVATE RACEBENCH=1)
  target_include_directories(${target}_objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  # C++ exceptions and pthread_exit unwind through interceptors. A fiber's frames outlive a restore,
  # so they carry no canary; and the library defines what _FORTIFY_SOURCE would rename.
  target_compile_options(${target}_objects PRIVATE
    -O2 -ftls-model=local-exec -fno-pic -fno-pie -mcx16 -fexceptions -fno-stack-protector -fcf-protection=none
    -U_FORTIFY_SOURCE -fno-sanitize=all -fno-lto)

  list(TRANSFORM RB_WRAPPED_FUNCTIONS REPLACE "(.+)" "--redefine-sym=\\1=__real_\\1"
       OUTPUT_VARIABLE unwrap)
  list(TRANSFORM arg_WRAPS REPLACE "(.+)" "--redefine-sym=\\1=__wrap_\\1" OUTPUT_VARIABLE wrap)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${target}.o)
  add_custom_command(OUTPUT ${RB_LIB_DIR}/${archive}
    COMMAND ld -r -T ${CMAKE_CURRENT_SOURCE_DIR}/prelink.ld -o ${object}
            $<TARGET_OBJECTS:${target}_objects>
    COMMAND objcopy --localize-hidden ${unwrap} ${wrap} ${object}
    COMMAND ${CMAKE_COMMAND} -E rm -f ${RB_LIB_DIR}/${archive}
    COMMAND ${CMAKE_AR} rcsD ${RB_LIB_DIR}/${archive} ${object}
    DEPENDS ${target}_objects $<TARGET_OBJECTS:${target}_objects> prelink.ld
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(${target} ALL DEPENDS ${RB_LIB_DIR}/${archive})
endfunction()

# pthread_exit needs the setjmp form of pthread_cleanup_push at the bottom of a stack.
set_source_files_properties(intercept/process/life.c PROPERTIES COMPILE_OPTIONS -fno-exceptions)

# A library has one detector: the folders named builtin, or those named tsan.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
file(GLOB builtin_sources */builtin/*.c)
file(GLOB tsan_sources */tsan/*.c)
list(REMOVE_ITEM sources ${builtin_sources} ${tsan_sources})
rb_scheduler_library(racebench_library libracebench.a ${sources} ${builtin_sources})

if(RB_HAVE_TSAN)
  rb_scheduler_library(racebench_tsan_library libracebench-tsan.a ${sources} ${tsan_sources}
                       WRAPS ${RB_TSAN_RENAMED} ${RB_TSAN_GUARDS})
  target_compile_definitions(racebench_tsan_library_objects PRIVATE RB_STRONG_INTERCEPTORS)
  list(TRANSFORM RB_TSAN_WRAPPED REPLACE "(.+)" "--wrap=\\1\n" OUTPUT_VARIABLE wraps)
  string(CONCAT wraps ${wraps})
  file(CONFIGURE OUTPUT ${RB_LIB_DIR}/tsan.wraps CONTENT "${wraps}")
endif()
