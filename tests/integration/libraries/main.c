/* usage: app PLUGIN [locked]. Two threads call into a static, a shared and a loaded library. */
#include "parts.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

static void (*loaded_count)(void);

static void *count(void *lock) {
    if (lock)
        pthread_mutex_lock(lock);
    static_count();
    shared_count();
    loaded_count();
    if (lock)
        pthread_mutex_unlock(lock);
    return NULL;
}

int main(int argc, char **argv) {
    void *plugin = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!plugin) {
        fprintf(stderr, "no plug-in: %s\n", argc > 1 ? dlerror() : "none was named");
        return 1;
    }
    loaded_count = (void (*)(void))dlsym(plugin, "plugin_count");

    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    void *lock = argc > 2 ? &mutex : NULL;
    pthread_t thread;
    pthread_create(&thread, NULL, count, lock);
    count(lock);
    return pthread_join(thread, NULL);
}
