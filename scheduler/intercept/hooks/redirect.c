#include "scheduler/intercept/hooks/redirect.h"

extern struct rb_redirect redirects[] __asm__("__start_rb_redirect");
extern struct rb_redirect redirects_end[] __asm__("__stop_rb_redirect");

/* An instrumented definition shows its accesses itself, and so does ThreadSanitizer's. */
static bool is_prebuilt(const void *function) {
    const struct rb_module *module = rb_module_holding((uintptr_t)function);
    return module && rb_is_prebuilt(module->first_site);
}

static void *for_instrumented_code(struct rb_import import) {
    for (struct rb_redirect *redirect = redirects; redirect < redirects_end; redirect++) {
        if (*redirect->name == *import.name && strcmp(redirect->name, import.name) == 0 &&
            is_prebuilt(import.address)) {
            redirect->original = redirect->original ?: import.address;
            return redirect->original == import.address ? redirect->ours : import.address;
        }
    }
    return import.address;
}

/* The C++ library works on its caller's strings and buffers through these. */
#define FOR_EACH_COPIER(X) X(memcpy) X(memmove) X(memset) X(memcmp) X(memchr) X(strlen) X(fwrite)
#define DECLARE(name) void wrap_of_##name(void) __asm__("__wrap_" #name);
FOR_EACH_COPIER(DECLARE)

static void *for_cxx_library(struct rb_import import) {
#define TRY(copier)                                                                                \
    if (strcmp(import.name, #copier) == 0 && is_prebuilt(import.address))                          \
        return (void *)wrap_of_##copier;
    FOR_EACH_COPIER(TRY)
    return import.address;
}

void rb_redirect_calls(const struct rb_module *module) {
    if (!rb_is_prebuilt(module->first_site))
        rb_redirect_imports(&module->elf, for_instrumented_code);
    else if (module->is_cxx_library)
        rb_redirect_imports(&module->elf, for_cxx_library);
}
