#include "tools/cli/catalogue.h"

#include "replay/base/file.h"
#include "replay/base/text.h"
#include "replay/trace/kind.h"
#include "replay/trace/program.h"
#include "scheduler/strategy/list.h"

#include <string.h>

#define ROW(identifier, name, summary) {name, summary},

const struct rb_scheduler rb_schedulers[] = {
    RB_FOR_EACH_STRATEGY(ROW) /* and then what is no strategy: */
    {"threads", "no control: real threads in the system's own order, as a baseline"},
    {NULL, NULL},
};

bool rb_is_scheduler(const char *name) {
    for (size_t i = 0; rb_schedulers[i].name != NULL; i++)
        if (strcmp(name, rb_schedulers[i].name) == 0)
            return true;
    return false;
}

static void free_variant(void *data) {
    struct rb_variant_info *variant = data;
    g_free(variant->name);
    g_free(variant->summary);
    g_free(variant);
}

static void free_scenario(void *data) {
    struct rb_scenario_info *scenario = data;
    g_free(scenario->name);
    g_free(scenario->summary);
    g_ptr_array_unref(scenario->variants);
    g_free(scenario);
}

static bool add_scenario(const char *name, const char *path, GPtrArray *scenarios, GError **error) {
    g_autoptr(GString) text = rb_read_file(path, "scenario", 1, error);
    if (text == NULL)
        return false;
    json_error_t cause;
    g_autoptr(json_t) json = json_loadb(text->str, text->len, 0, &cause);
    if (json == NULL)
        return rb_fail(error, RB_STATUS_BAD_INPUT, "cannot read %s: line %d: %s", path, cause.line,
                       cause.text);
    struct rb_reader reader = {0};
    struct rb_scenario_info *scenario = g_new(struct rb_scenario_info, 1);
    *scenario = (struct rb_scenario_info){
        g_strdup(name), g_strdup(rb_read_text(&reader, json, "summary")),
        rb_json_has(json, "polls") && rb_read_bool(&reader, json, "polls"),
        g_ptr_array_new_with_free_func(free_variant)};
    g_ptr_array_add(scenarios, scenario);
    const json_t *variants = rb_read_array(&reader, json, "variants");
    if (json_array_size(variants) == 0)
        rb_reader_reject(&reader, "variants");
    for (size_t i = 0; i < json_array_size(variants); i++) {
        const json_t *object = json_array_get(variants, i);
        struct rb_variant_info variant = {
            .name = g_strdup(rb_read_text(&reader, object, "name")),
            .summary = g_strdup(rb_read_text(&reader, object, "summary")),
            .expect = rb_read_kinds(&reader, object, "expect"),
            .allow = rb_read_kinds(&reader, object, "allow"),
            .expect_tsan = rb_read_kinds(&reader, object, "expect_tsan")};
        g_ptr_array_add(scenario->variants, g_memdup2(&variant, sizeof variant));
    }
    return rb_reader_check(&reader, path, "scenario", error);
}

GPtrArray *rb_load_scenarios(GError **error) {
    g_autofree char *root = rb_installed_path(RB_SCENARIOS_FOLDER);
    g_autoptr(GDir) folder = g_dir_open(root, 0, NULL);
    g_autoptr(GPtrArray) names = rb_texts_new();
    for (const char *name = NULL; folder != NULL && (name = g_dir_read_name(folder)) != NULL;)
        rb_texts_insert(names, name);

    g_autoptr(GPtrArray) scenarios = g_ptr_array_new_with_free_func(free_scenario);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(root, names->pdata[i], "scenario.json", NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS) &&
            !add_scenario(names->pdata[i], path, scenarios, error))
            return NULL;
    }
    return g_steal_pointer(&scenarios);
}

GPtrArray *rb_load_scenario_in(const char *folder, GError **error) {
    g_autoptr(GPtrArray) scenarios = g_ptr_array_new_with_free_func(free_scenario);
    g_autofree char *path = g_build_filename(folder, "scenario.json", NULL);
    return add_scenario(folder, path, scenarios, error) ? g_steal_pointer(&scenarios) : NULL;
}
