/* The failed expectations of test frameworks.
 *
 * A framework prints one as it fails, lets the test go on, and only at the end exits with a status.
 * Its code may be prebuilt or lie in a copied header, so what it prints is all that can be relied
 * on. The first such message is kept, with the stack that printed it. It becomes an assertion if
 * the program then fails; so a failure that the test expects is none. */
#ifndef RB_REPORT_EXPECTATION_H
#define RB_REPORT_EXPECTATION_H

#include "scheduler/base/base.h"

/* The running thread has written this to its standard output or error. */
void rb_watch_output(const char *text, size_t size, uintptr_t caller);

/* It has put text into the buffer of stdout, which may be written much later. */
void rb_watch_buffered_output(uintptr_t caller);

/* The process has ended. */
void rb_blame_expectation(void);

#endif
