#include "tools/explore/chaos.h"

#include "replay/base/remove_tree.h"
#include "replay/debug/debugger.h"
#include "tools/explore/interrupt.h"
#include "tools/report/progress.h"

#include <inttypes.h>

struct chaos {
    const struct rb_search *search;
    struct rb_report *report;
    struct rb_rr rr;
    const char *folder;
};

static bool record_one(struct chaos *chaos, GError **error) {
    struct rb_report *report = chaos->report;
    g_autoptr(GByteArray) request = g_byte_array_new();
    rb_encode_block(request, &(struct rb_block_request){report->next_seed, 1, 0});
    struct rb_recording recording = {.program = report->program,
                                     .config = chaos->search->config,
                                     .request = request,
                                     .folder = chaos->folder,
                                     .chaos = true};
    RB_OWNED(rb_execution) execution = rb_rr_record(&chaos->rr, &recording, error);
    const struct rb_finding *finding = NULL;
    if (execution != NULL)
        finding = rb_report_add_execution(report, execution, chaos->search->ignored,
                                          chaos->search->suppressions, NULL,
                                          "real threads have no trace, but rr recorded this run");
    g_autofree char *command =
        finding != NULL ? rb_keep_recording(&chaos->rr, chaos->folder, finding, NULL, error) : NULL;
    if (command == NULL) {
        rb_remove_tree(chaos->folder);
        return execution != NULL && finding == NULL;
    }
    report->recording = g_strdup(chaos->folder);
    report->ending = RB_ENDING_FAIL_FAST;
    rb_progress_clear();
    rb_say("the failing run is recorded; open it with: %s", command);
    return true;
}

static char *claim_folder(const struct rb_program *program, const struct rb_search *search,
                          const char *folder, GError **error) {
    g_autofree char *label = rb_program_label(program);
    g_autofree char *fresh =
        g_strdup_printf("%s/%s-%08" PRIx32 ".rr", search->out, label, g_random_int());
    return rb_rr_claim_folder(folder != NULL ? folder : fresh, error);
}

struct rb_report *rb_run_search_under_rr(const struct rb_program *program,
                                         const struct rb_search *search, const char *folder) {
    gint64 start_us = g_get_monotonic_time();
    struct rb_report *report = rb_report_new(rb_program_copy(program), search->config.strategy);
    report->build_id = g_strdup("");
    report->first_seed = report->next_seed = search->first_seed;
    struct chaos chaos = {.search = search, .report = report};
    g_autoptr(GError) error = NULL;
    g_autofree char *path =
        rb_rr_find(&chaos.rr, &error) ? claim_folder(program, search, folder, &error) : NULL;
    chaos.folder = path;

    rb_watch_interrupts();
    while (error == NULL && report->ending == RB_ENDING_FINISHED &&
           report->schedules < search->seeds) {
        rb_progress_show(report, search->open_ended ? 0 : search->seeds);
        if (rb_interrupted())
            report->ending = RB_ENDING_INTERRUPTED;
        else if (search->deadline_us != 0 && g_get_monotonic_time() >= search->deadline_us)
            report->ending = RB_ENDING_TIME;
        else
            record_one(&chaos, &error);
        report->seconds = (double)(g_get_monotonic_time() - start_us) / G_USEC_PER_SEC;
    }
    rb_progress_clear();
    if (error != NULL) {
        report->ending = RB_ENDING_ERROR;
        report->error = g_strdup(error->message);
    }
    return report;
}
