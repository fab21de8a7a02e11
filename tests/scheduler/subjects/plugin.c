/* With -DOPENER, a library that opens the plug-in by its own RUNPATH; otherwise that plug-in. */
#include <assert.h>
#include <dlfcn.h>
#include <stdlib.h>

#ifdef OPENER
void *open_plugin(void) {
    return dlopen("libplugin.so", RTLD_NOW);
}
#else
extern _Atomic int loaded;
static _Thread_local int own = 5;
static int *table;
int calls;

static void unload(void) {
    free(table);
    loaded--;
}

static __attribute__((constructor)) void load(void) {
    loaded++;
    table = calloc(1, sizeof *table);
    atexit(unload);
}

void use(int carelessly) {
    assert(own++ == 5 && *table == 0);
    own--;
    if (carelessly)
        calls++;
}
#endif
