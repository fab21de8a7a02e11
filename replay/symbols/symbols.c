#include "replay/symbols/symbols.h"

#include "replay/base/text.h"
#include "replay/symbols/code.h"
#include "replay/symbols/debug_file.h"
#include "replay/symbols/openmp.h"
#include "replay/symbols/unseen.h"

#include <string.h>

struct module {
    struct rb_module_reply about;
    const char *path; /* interned */
};

struct rb_symbols {
    GArray *modules; /* struct module, the latest last */
};

struct rb_symbols *rb_symbols_new(void) {
    struct rb_symbols *symbols = g_rc_box_new(struct rb_symbols);
    symbols->modules = g_array_new(FALSE, FALSE, sizeof(struct module));
    return symbols;
}

struct rb_symbols *rb_symbols_ref(struct rb_symbols *symbols) {
    return g_rc_box_acquire(symbols);
}

static void clear_symbols(void *symbols) {
    g_array_unref(((struct rb_symbols *)symbols)->modules);
}

void rb_symbols_unref(struct rb_symbols *symbols) {
    if (symbols != NULL)
        g_rc_box_release_full(symbols, clear_symbols);
}

static struct module *module_at(const struct rb_symbols *symbols, guint index) {
    return &g_array_index(symbols->modules, struct module, index);
}

static struct rb_debug_file *file_of(const struct module *module) {
    return rb_debug_file_get(module->path, module->about.instrumented != 0);
}

void rb_symbols_add_module(struct rb_symbols *symbols, const struct rb_module_reply *module) {
    struct module added = {*module, rb_intern((const char *)(module + 1))};
    for (guint i = 0; i < symbols->modules->len; i++) {
        if (module_at(symbols, i)->about.first_site == module->first_site) {
            *module_at(symbols, i) = added;
            return;
        }
    }
    g_array_append_val(symbols->modules, added);
}

static const struct module *module_of(const struct rb_symbols *symbols, rb_site site) {
    for (guint i = symbols->modules->len; i-- > 0;) {
        const struct module *module = module_at(symbols, i);
        if (site >= module->about.first_site &&
            site - module->about.first_site < module->about.size)
            return module;
    }
    return NULL;
}

static const GPtrArray *frames_at(struct rb_symbols *symbols, rb_site site) {
    const struct module *module = module_of(symbols, site);
    if (module == NULL)
        return rb_debug_file_frames(rb_debug_file_get("/dev/null/unknown", false), site);
    return rb_debug_file_frames(file_of(module), site - module->about.first_site);
}

static const char *without_prefix(const char *text, const char *prefix) {
    return g_str_has_prefix(text, prefix) ? text + strlen(prefix) : text;
}

const char *rb_symbols_call(struct rb_symbols *symbols, rb_site site) {
    const struct module *module = module_of(symbols, site);
    const char *name = module != NULL ? rb_code_callee(rb_code_get(module->path),
                                                       site - module->about.first_site + 1)
                                      : NULL;
    if (name == NULL)
        return NULL;
    name = without_prefix(name, "__wrap_");
    /* clang's own copies are the only hooks that stand for a function. */
    if (g_str_has_prefix(name, "__tsan_") && !g_str_has_prefix(name, "__tsan_mem"))
        return NULL;
    static const char *const prefixes[] = {"__tsan_", "__isoc99_", "__isoc23_"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        name = without_prefix(name, prefixes[i]);
    return g_str_has_prefix(name, "rb_") ? NULL : rb_demangle(name);
}

static bool is_own(const struct rb_symbols *symbols, rb_site site) {
    const struct module *module = module_of(symbols, site);
    return module != NULL && module->about.instrumented &&
           rb_code_is_own(rb_code_get(module->path), site - module->about.first_site);
}

/* An OpenMP region is one frame, though clang makes two functions of it, and we call it through
 * several more. */
GPtrArray *rb_symbols_stack(struct rb_symbols *symbols, const rb_site *sites, size_t count) {
    GPtrArray *stack = rb_stack_new();
    struct rb_frame *region = NULL; /* the last frame, if it is one */
    for (size_t i = 0; i < count; i++) {
        if (region != NULL && is_own(symbols, sites[i])) {
            while (i + 1 < count && is_own(symbols, sites[i + 1]))
                i++;
            region = NULL;
            continue;
        }
        const GPtrArray *frames = frames_at(symbols, sites[i]);
        for (guint j = 0; j < frames->len; j++) {
            const struct rb_frame *frame = frames->pdata[j];
            if (region != NULL && rb_is_region(frame->function)) {
                region->function = frame->function;
                continue;
            }
            rb_stack_add(stack, frame);
            region = rb_is_region(frame->function) ? stack->pdata[stack->len - 1] : NULL;
        }
    }
    return stack;
}

const struct rb_frame *rb_symbols_location(struct rb_symbols *symbols, rb_site site) {
    return rb_stack_location(frames_at(symbols, site));
}

static const struct module *module_below(const struct rb_symbols *symbols, uint64_t address) {
    const struct module *nearest = NULL;
    for (guint i = 0; i < symbols->modules->len; i++) {
        const struct module *module = module_at(symbols, i);
        if (module->about.load_bias <= address &&
            (nearest == NULL || module->about.load_bias > nearest->about.load_bias))
            nearest = module;
    }
    return nearest;
}

bool rb_symbols_is_constant(struct rb_symbols *symbols, uint64_t address) {
    const struct module *nearest = module_below(symbols, address);
    const struct rb_code *code = nearest != NULL ? rb_code_get(nearest->path) : NULL;
    return code != NULL && rb_code_bytes(code, address - nearest->about.load_bias, 1) != NULL &&
           !rb_code_is_writable(code, address - nearest->about.load_bias);
}

bool rb_symbols_global(struct rb_symbols *symbols, uint64_t address, struct rb_global *global) {
    const struct module *nearest = module_below(symbols, address);
    return address != 0 && nearest != NULL &&
           rb_debug_file_global(file_of(nearest), address - nearest->about.load_bias, global);
}

char *rb_symbols_build_id(struct rb_symbols *symbols) {
    GString *ids = g_string_new(NULL);
    for (guint i = 0; i < symbols->modules->len; i++) {
        const struct module *module = module_at(symbols, i);
        if (module->about.first_site != 0 && !module->about.instrumented)
            continue;
        g_autofree char *id = rb_debug_file_build_id(file_of(module));
        g_string_append_printf(ids, "%s%s", ids->len > 0 ? "+" : "", id);
    }
    return g_string_free(ids, FALSE);
}

void rb_symbols_add_unseen(const struct rb_symbols *symbols, struct rb_notes *notes) {
    for (guint i = 0; i < symbols->modules->len; i++) {
        const struct module *module = module_at(symbols, i);
        g_autofree char *name = g_path_get_basename(module->path);
        if (module->about.instrumented)
            rb_notes_merge(notes, rb_unseen_in(module->path));
        else if (module->about.uses_threads)
            rb_notes_add_uninstrumented(notes, name);
    }
}
