/* Two threads each load plugin.c, use it and unload it, twice. With an argument they race in it. */
#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>

void *open_plugin(void);
_Atomic int loaded;

static void *visit(void *carelessly) {
    for (int round = 0; round < 2; round++) {
        void *plugin = open_plugin();
        assert(plugin && loaded == 1);
        ((void (*)(int))dlsym(plugin, "use"))(carelessly != NULL);
        dlclose(plugin);
    }
    return NULL;
}

int main(int argc, char **argv) {
    (void)argc;
    pthread_t other;
    pthread_create(&other, NULL, visit, argv[1]);
    visit(argv[1]);
    pthread_join(other, NULL);
    assert(loaded == 0);
}
