#include "tools/cli/model_check.h"

#include "replay/base/file.h"
#include "replay/base/json.h"
#include "replay/base/spawn.h"
#include "replay/base/text.h"
#include "replay/trace/program.h"
#include "tools/report/page.h"

#include <string.h>
#include <unistd.h>

/* Appends the objects that it printed to `replies`. If it ended badly, `*failure` says how. */
static bool ask(const char *verb, const char *const *words, size_t count, json_t *replies,
                char **failure, GError **error) {
    g_autofree char *native =
        rb_installed_path(RB_SCENARIOS_FOLDER "/" RB_MODEL_SCENARIO "/native");
    if (access(native, F_OK) != 0)
        return rb_fail(error, RB_STATUS_UNABLE,
                       "this racebench cannot load models; docs/building.md says what that needs");
    g_autofree const char **argv = g_new0(const char *, count + 3);
    argv[0] = native;
    argv[1] = verb;
    memcpy(argv + 2, words, count * sizeof *words);
    int status = 0;
    g_autofree char *output = rb_spawn_capture(&(struct rb_spawn){.argv = argv}, &status, error);
    if (output == NULL)
        return false;
    const char *last_remark = "";
    g_auto(GStrv) lines = g_strsplit(output, "\n", 0);
    for (char **line = lines; *line != NULL; line++)
        if (json_array_append_new(replies, json_loads(*line, 0, NULL)) != 0 && **line != '\0')
            last_remark = *line;
    *failure = status != 0 ? rb_describe_failure(status, last_remark) : NULL;
    return true;
}

static const char *text_in(const json_t *reply, const char *key) {
    return json_string_value(json_object_get(reply, key)) ?: "";
}

static bool is_fault(const json_t *remark) {
    return json_is_true(json_object_get(remark, "is_fault"));
}

bool rb_model_loads(const char *path, const GPtrArray *dimensions, GError **error) {
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_ptr_array_add(words, (char *)path);
    g_ptr_array_extend(words, (GPtrArray *)dimensions, NULL, NULL);
    g_autoptr(json_t) remarks = json_array();
    g_autofree char *failure = NULL;
    if (!ask("load", (const char *const *)words->pdata, words->len, remarks, &failure, error))
        return false;
    if (failure != NULL)
        return rb_fail(error, RB_STATUS_UNABLE, "cannot load %s: the runtime %s", path, failure);

    size_t index = 0, faults = 0;
    const json_t *remark = NULL, *last_fault = NULL;
    json_array_foreach(remarks, index, remark) {
        faults += is_fault(remark);
        last_fault = is_fault(remark) ? remark : last_fault;
    }
    if (faults == 1)
        return rb_fail(error, RB_STATUS_BAD_INPUT, "%s: %s", path, text_in(last_fault, "text"));
    json_array_foreach(remarks, index, remark) {
        if (is_fault(remark) == (faults > 0))
            rb_say("%s: %s%s", path, text_in(remark, "text"), faults > 0 ? "" : "; see --dim");
    }
    return faults == 0 || rb_fail(error, RB_STATUS_BAD_INPUT,
                                  "%s cannot be loaded, for those %zu reasons", path, faults);
}

/* A folder on which the runtime dies is wrong, and the rest go on in a new process. */
static bool check_all(const GPtrArray *folders, json_t *models, GError **error) {
    while (json_array_size(models) < folders->len) {
        size_t done = json_array_size(models);
        g_autofree char *failure = NULL;
        if (!ask("check", (const char *const *)folders->pdata + done, folders->len - done, models,
                 &failure, error))
            return false;
        g_autofree char *message = g_strconcat("the runtime ", failure ?: "ended early", NULL);
        if (failure != NULL && json_array_size(models) == folders->len)
            return rb_fail(error, RB_STATUS_UNABLE, "%s", message);
        if (json_array_size(models) < folders->len)
            json_array_append_new(
                models, json_pack("{ss so}", "status", "wrong", "message", rb_json_text(message)));
    }
    for (guint i = 0; i < folders->len; i++)
        json_object_set_new(json_array_get(models, i), "path", rb_json_text(folders->pdata[i]));
    return true;
}

static size_t count_of(const json_t *models, const char *status) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(models); i++)
        count += strcmp(text_in(json_array_get(models, i), "status"), status) == 0;
    return count;
}

static void print_text(const json_t *models) {
    struct rb_page page = rb_page_for_stdout();
    for (size_t i = 0; i < json_array_size(models); i++) {
        const json_t *model = json_array_get(models, i);
        const char *status = text_in(model, "status");
        if (strcmp(status, "passed") == 0)
            continue;
        rb_page_add(&page, strcmp(status, "wrong") == 0 ? RB_BAD : RB_NOTABLE, "%-12s", status);
        rb_page_line(&page, RB_PLAIN, "%s: %s", text_in(model, "path"), text_in(model, "message"));
    }
    rb_page_line(&page, RB_STRONG, "%zu passed, %zu wrong, %zu unsupported",
                 count_of(models, "passed"), count_of(models, "wrong"),
                 count_of(models, "unsupported"));
    rb_page_print(&page);
}

enum rb_status rb_model_check(const GPtrArray *folders, bool json, GError **error) {
    g_autoptr(json_t) result = json_pack("{si s[]}", "format", RB_FORMAT, "models");
    json_t *models = json_object_get(result, "models");
    if (!check_all(folders, models, error))
        return RB_STATUS_UNABLE;
    if (json)
        rb_json_print(result);
    else
        print_text(models);
    return count_of(models, "wrong") > 0         ? RB_STATUS_FOUND
           : count_of(models, "unsupported") > 0 ? RB_STATUS_BAD_INPUT
                                                 : RB_STATUS_CLEAN;
}
