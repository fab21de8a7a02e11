#include "replay/symbols/symbols.h"

#include "replay/base/text.h"
#include "replay/symbols/debug_file.h"
#include "replay/symbols/hidden_atomics.h"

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

static const GPtrArray *frames_at(struct rb_symbols *symbols, rb_site site) {
    for (guint i = symbols->modules->len; i-- > 0;) {
        const struct module *module = module_at(symbols, i);
        if (site >= module->about.first_site &&
            site - module->about.first_site < module->about.size)
            return rb_debug_file_frames(file_of(module), site - module->about.first_site);
    }
    return rb_debug_file_frames(rb_debug_file_get("/dev/null/unknown", false), site);
}

GPtrArray *rb_symbols_stack(struct rb_symbols *symbols, const rb_site *sites, size_t count) {
    GPtrArray *stack = rb_stack_new();
    for (size_t i = 0; i < count; i++) {
        const GPtrArray *frames = frames_at(symbols, sites[i]);
        for (guint j = 0; j < frames->len; j++)
            rb_stack_add(stack, frames->pdata[j]);
    }
    return stack;
}

const struct rb_frame *rb_symbols_location(struct rb_symbols *symbols, rb_site site) {
    return rb_stack_location(frames_at(symbols, site));
}

bool rb_symbols_global(struct rb_symbols *symbols, uint64_t address, struct rb_global *global) {
    const struct module *nearest = NULL;
    for (guint i = 0; i < symbols->modules->len; i++) {
        const struct module *module = module_at(symbols, i);
        if (module->about.load_bias <= address &&
            (nearest == NULL || module->about.load_bias > nearest->about.load_bias))
            nearest = module;
    }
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

/* NULL if the module has none. */
static char *warn_of_hidden_atomics(const struct module *module) {
    enum { MOST_PLACES = 3 };
    g_autoptr(GArray) addresses = rb_hidden_atomics(module->path);
    if (addresses->len == 0)
        return NULL;
    g_autoptr(GPtrArray) places = rb_texts_new();
    guint named = 0;
    for (; named < addresses->len && places->len < MOST_PLACES; named++) {
        g_autofree char *place = rb_frame_place(rb_stack_location(
            rb_debug_file_frames(file_of(module), g_array_index(addresses, guint64, named))));
        rb_texts_insert(places, place);
    }
    g_autofree char *list = rb_texts_join(places, ", ");
    g_autofree char *name = g_path_get_basename(module->path);
    return g_strdup_printf("%s has atomic instructions that racebench cannot see, at %s%s; a data "
                           "race on what they protect may be false, and a bug in their use is "
                           "missed; use C11 atomics or __atomic builtins there",
                           name, list, named < addresses->len ? " and elsewhere" : "");
}

void rb_symbols_add_unseen(const struct rb_symbols *symbols, GPtrArray *warnings,
                           GPtrArray *uninstrumented) {
    static GHashTable *by_path; /* every worker has the same files */
    if (by_path == NULL)
        by_path = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < symbols->modules->len; i++) {
        const struct module *module = module_at(symbols, i);
        g_autofree char *name = g_path_get_basename(module->path);
        if (module->about.uses_threads && !module->about.instrumented)
            rb_texts_insert(uninstrumented, name);
        if (module->about.instrumented && !g_hash_table_contains(by_path, module->path))
            g_hash_table_insert(by_path, (char *)module->path, warn_of_hidden_atomics(module));
        if (g_hash_table_lookup(by_path, module->path) != NULL)
            rb_texts_insert(warnings, g_hash_table_lookup(by_path, module->path));
    }
}
