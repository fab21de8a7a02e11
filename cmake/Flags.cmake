# The flags that build a program for racebench: one table for the compiler driver, for
# racebench_instrument and for pkg-config. docs/building.md gives the holes that remain.
#
# %prefix% stands for the installation, or for the build folder, which has the same shape. An entry
# with a space is two arguments. A name that ends in _Clang or _GNU adds to the name without it.

# ---- Compiling ----

# These come before the user's flags, which may overrule them. All others come after.
# The shims wrap headers whose atomics or accesses would be invisible.
set(RB_FLAGS_DEFAULT -g -I%prefix%/lib/racebench/shims)

set(RB_FLAGS_COMPILE
    -DRACEBENCH=1 -I%prefix%/include -pthread
    -fno-sanitize=all           # the other sanitizers bring a heap and a runtime of their own
    -fno-lto                    # it would move instrumenting to link time, and defeat --wrap
    -U_FORTIFY_SOURCE           # its __*_chk functions call into libc behind our back
    -fno-optimize-sibling-calls # a tail call hides its caller's site
)
set(RB_FLAGS_COMPILE_Clang
    -fsanitize=thread
    "-mllvm -tsan-instrument-read-before-write" # or x++ is a write alone
    -fno-vectorize -fno-slp-vectorize           # wide and masked accesses need the plug-in
    "-mllvm -capture-tracking-max-uses-to-explore=0" # or part of a shared local is not watched
    -mcx16                                      # or 16-byte atomics hide in libatomic
    # Like code from two lines would be merged, and then belong to neither.
    "-mllvm -enable-tail-merge=false"
    "-mllvm -simplifycfg-hoist-common=false"
    "-mllvm -simplifycfg-sink-common=false"
)
set(RB_FLAGS_COMPILE_GNU
    # Gives -fsanitize=thread to the compiler proper alone: gcc itself would link libtsan.
    -specs=%prefix%/lib/racebench/gcc.specs
    -fno-builtin -mstringop-strategy=libcall # or memcpy and its kin expand where no hook sees them
    -mprefer-vector-width=128                # or, with AVX, even builtins of 400 bytes do
    -Wno-tsan                                # it warns of fences, which we do follow
    -fno-crossjumping -fno-tree-tail-merge -fno-ipa-icf # these merge like code from two lines
)

# ---- Linking ----

# Wrapped at link time and not interposed, so that a prebuilt library's copies stay no events.
set(RB_WRAPPED_FUNCTIONS
    memcpy memmove mempcpy memset memcmp bcmp memchr bzero explicit_bzero
    strlen strnlen strcmp strncmp strchr strrchr strcpy stpcpy strncpy strcat strncat strdup strndup
    sprintf snprintf vsprintf vsnprintf fread fgets fwrite qsort strtok localtime gmtime
    __memcpy_chk __memmove_chk __memset_chk __strcpy_chk __strncpy_chk __strcat_chk)
list(JOIN RB_WRAPPED_FUNCTIONS ",--wrap=" rb_wraps)

# A shared library finds the hooks in the executable that loads it, even under --no-undefined.
set(rb_shared -Wl,--unresolved-symbols=ignore-all)
# Real code hashes addresses, so they must not move; lazy binding would write during a schedule.
set(rb_executable -no-pie -Wl,-z,now)

# Compiling's flags may follow these on one command line, so they must not bring in clang's runtime.
set(RB_FLAGS_LINK -pthread -fno-sanitize=all -Wl,--wrap=${rb_wraps})
set(RB_FLAGS_LINK_Clang -fno-sanitize-link-runtime)
set(RB_FLAGS_SHARED ${rb_shared})
set(RB_FLAGS_EXECUTABLE ${rb_executable} -Wl,--dynamic-list=%prefix%/lib/racebench/exports.list)
# Comes before an executable's own files, so that no static allocator takes the place of its malloc.
set(RB_FLAGS_LIBRARY -Wl,--whole-archive,%prefix%/lib/racebench/libracebench.a,--no-whole-archive)

# A partial link (-r) gets no runtime: the final link does.
set(RB_FLAGS_PARTIAL -fno-sanitize=all)
set(RB_FLAGS_PARTIAL_Clang -fno-sanitize-link-runtime)

# ThreadSanitizer's definitions of these are not weak, so ours are linked as wraps of them. The first
# two lists are the ordinary library's functions, renamed; the rest are in scheduler/intercept/tsan.
set(RB_TSAN_RENAMED __tsan_memcpy __tsan_memmove __tsan_memset _setjmp __sigsetjmp)
set(RB_TSAN_GUARDS __cxa_guard_acquire __cxa_guard_release __cxa_guard_abort)
set(rb_hooks func_entry func_exit read_range write_range vptr_read vptr_update atomic_thread_fence
             read1 write1)
foreach(rb_size 2 4 8 16)
  list(APPEND rb_hooks read${rb_size} write${rb_size}
                       unaligned_read${rb_size} unaligned_write${rb_size})
endforeach()
foreach(rb_name load store exchange compare_exchange_val
                fetch_add fetch_sub fetch_and fetch_or fetch_xor fetch_nand)
  foreach(rb_size 8 16 32 64 128)
    list(APPEND rb_hooks atomic${rb_size}_${rb_name})
  endforeach()
endforeach()
list(TRANSFORM rb_hooks PREPEND __tsan_)
set(RB_TSAN_WRAPPED ${RB_WRAPPED_FUNCTIONS} ${RB_TSAN_RENAMED} ${rb_hooks} free realloc reallocarray)
foreach(rb_name Pv Pvm PvRKSt9nothrow_t PvSt11align_val_t PvmSt11align_val_t
                PvSt11align_val_tRKSt9nothrow_t)
  list(APPEND RB_TSAN_WRAPPED _Zdl${rb_name} _Zda${rb_name}) # delete and delete[]
endforeach()

# With --tsan, clang links its own ThreadSanitizer, and these stand in for their namesakes.
set(RB_FLAGS_TSAN_LINK -pthread -fno-sanitize=all -fsanitize=thread
                       -Wl,@%prefix%/lib/racebench/tsan.wraps)
set(RB_FLAGS_TSAN_SHARED ${RB_FLAGS_SHARED})
# A prebuilt library's guards must be ours too, or a thread could wait at one with the baton in hand.
list(TRANSFORM RB_TSAN_GUARDS REPLACE "(.+)" "-Wl,--defsym=\\1=__wrap_\\1" OUTPUT_VARIABLE rb_guards)
set(RB_FLAGS_TSAN_EXECUTABLE ${RB_FLAGS_EXECUTABLE} ${rb_guards})
set(RB_FLAGS_TSAN_LIBRARY
    -Wl,--whole-archive,%prefix%/lib/racebench/libracebench-tsan.a,--no-whole-archive)
