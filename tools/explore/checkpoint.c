#include "tools/explore/checkpoint.h"

#include "tools/report/json.h"

#include <inttypes.h>
#include <unistd.h>

char *rb_checkpoint_path(const struct rb_report *report, const char *folder) {
    g_autoptr(json_t) run =
        json_pack("{s:s, s:o, s:O, s:i, s:i}", "build_id", report->build_id, "scheduler",
                  rb_json_text(report->scheduler), "settings", report->settings, "shard",
                  (int)report->shard, "shards", (int)report->shards);
    rb_program_add_json(report->program, run);
    json_object_del(run, "directory");
    g_autofree char *label = rb_program_label(report->program);
    g_autofree char *name = g_strdup_printf("%s-%016" PRIx64 ".resume", label, rb_json_hash(run));
    return g_build_filename(folder, name, NULL);
}

bool rb_checkpoint_save(const struct rb_report *report, const char *path, GError **error) {
    g_autoptr(json_t) json = rb_report_to_json(report, true);
    return rb_json_save(json, path, error);
}

struct rb_report *rb_checkpoint_load(const struct rb_report *fresh, const char *path,
                                     GError **error) {
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) json = rb_json_load(path, "report", &cause);
    RB_OWNED(rb_report) saved = json != NULL ? rb_report_from_json(json, path, &cause) : NULL;
    if (saved != NULL && (saved->build_id == NULL || saved->first_seed != fresh->first_seed ||
                          saved->next_seed != saved->first_seed + saved->schedules))
        rb_fail(&cause, RB_STATUS_BAD_INPUT, "%s is not of this run's seeds", path);
    if (saved == NULL || cause != NULL) {
        rb_fail(error, RB_STATUS_BAD_INPUT, "cannot resume: %s; delete it to start again",
                cause->message);
        return NULL;
    }
    return g_steal_pointer(&saved);
}

void rb_checkpoint_remove(const char *path) {
    unlink(path);
}
