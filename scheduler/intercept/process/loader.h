/* Libraries that the program loads as it runs. */
#ifndef RB_INTERCEPT_PROCESS_LOADER_H
#define RB_INTERCEPT_PROCESS_LOADER_H

#include "scheduler/base/base.h"

/* Keeps dlclose from unloading the library that holds `address`. */
void rb_pin_library(const void *address);

#endif
