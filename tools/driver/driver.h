/* The compiler driver: clang or gcc, with the flags that build a program for racebench. */
#ifndef RB_DRIVER_H
#define RB_DRIVER_H

enum rb_language { RB_C, RB_CXX };

/* Becomes the compiler, given the user's NULL-terminated `arguments` and racebench's flags.
 * "--tsan" among them links clang's own ThreadSanitizer. If that cannot be done it says why, and
 * exits with status 2 or 3. */
_Noreturn void rb_drive_compiler(enum rb_language language, char *const *arguments);

#endif
