#include "tools/explore/workers.h"

#include "replay/base/text.h"

enum {
    QUEUED_BLOCKS = 2, /* for each worker, so that it never waits for us */
    BLOCKS_AHEAD = 8,  /* for each worker: bounds the memory held behind one slow block */
    MAX_LOSSES = 3,    /* of one worker, with no schedule finished in between */
    SAMPLE_GROWTH = 16,
    WAIT_MILLISECONDS = 50
};

/* In a block's buffer each reply is one of these, then its body padded to keep the next aligned. */
struct record {
    struct rb_header header;
    struct rb_symbols *symbols; /* rb_workers holds the reference */
};

struct block {
    struct rb_block_request request;
    GByteArray *records;
    size_t whole;      /* the records before this belong to finished schedules */
    size_t taken;      /* and those before this have come out */
    uint32_t finished; /* schedules */
    uint32_t received; /* schedules since it was last requested; fewer while they are repeats */
    bool done;
    GError *error; /* comes out after its finished schedules */
};

struct worker {
    GQueue blocks; /* requested of it, oldest first */
    bool ready;
    unsigned losses;
};

struct rb_workers {
    const struct rb_program *program;
    const struct rb_config *config;
    const struct rb_full_plan *near;
    unsigned jobs;
    struct worker *each;
    struct rb_session **sessions; /* one for each worker; NULL after an error */
    GPtrArray *symbols;           /* of every session that there has been */
    struct rb_notes notes;        /* of the sessions that are gone, and our own */

    GQueue blocks; /* handed out and not yet taken, in the order of their seeds */
    bool assigned;
    bool failing;  /* a block has an error, so no later one matters */
    GError *error; /* one that belongs to no block */
    uint64_t next_seed;
    uint64_t end_seed;
    uint32_t block_size;
    uint32_t flags;
    uint64_t requested; /* blocks */
    uint64_t next_sample;
};

static void free_block(void *data) {
    struct block *block = data;
    g_byte_array_unref(block->records);
    g_clear_error(&block->error);
    g_free(block);
}

static bool start_worker(struct rb_workers *workers, unsigned index, GError **error) {
    struct rb_session *session = rb_session_start(workers->program, workers->config, error);
    if (session == NULL)
        return false;
    workers->sessions[index] = session;
    g_ptr_array_add(workers->symbols, rb_symbols_ref(rb_session_symbols(session)));
    if (workers->near != NULL)
        rb_encode_near_plan(rb_session_requests(session), workers->near);
    for (GList *link = workers->each[index].blocks.head; link != NULL; link = link->next) {
        struct block *block = link->data;
        g_byte_array_set_size(block->records, (guint)block->whole);
        block->received = 0;
        rb_encode_block(rb_session_requests(session), &block->request);
    }
    return true;
}

struct rb_workers *rb_workers_start(const struct rb_program *program,
                                    const struct rb_config *config, const struct rb_full_plan *near,
                                    unsigned jobs, GError **error) {
    RB_OWNED(rb_workers) workers = g_new(struct rb_workers, 1);
    *workers = (struct rb_workers){
        .program = program,
        .config = config,
        .near = near,
        .jobs = jobs,
        .next_sample = 1,
        .each = g_new0(struct worker, jobs),
        .sessions = g_new0(struct rb_session *, jobs),
        .symbols = g_ptr_array_new_with_free_func((GDestroyNotify)rb_symbols_unref),
        .notes = rb_notes_new(),
    };
    for (unsigned i = 0; i < jobs; i++)
        if (!start_worker(workers, i, error))
            return NULL;
    return g_steal_pointer(&workers);
}

void rb_workers_free(struct rb_workers *workers) {
    if (workers == NULL)
        return;
    for (unsigned i = 0; i < workers->jobs; i++) {
        rb_session_free(workers->sessions[i]);
        g_queue_clear(&workers->each[i].blocks);
    }
    g_queue_clear_full(&workers->blocks, free_block);
    g_ptr_array_unref(workers->symbols);
    rb_notes_clear(&workers->notes);
    g_clear_error(&workers->error);
    g_free(workers->sessions);
    g_free(workers->each);
    g_free(workers);
}

void rb_workers_assign(struct rb_workers *workers, uint64_t first, uint64_t end, uint32_t block,
                       uint32_t flags) {
    workers->assigned = true;
    workers->next_seed = first;
    workers->end_seed = end;
    workers->block_size = block;
    workers->flags = flags;
}

static void request_block(struct rb_workers *workers, unsigned index) {
    struct block *block = g_new0(struct block, 1);
    uint32_t count = (uint32_t)MIN(workers->block_size, workers->end_seed - workers->next_seed);
    block->request = (struct rb_block_request){workers->next_seed, count, workers->flags};
    /* Samples grow rarer, since each costs a replay: the 1st, 16th, 256th block and so on. */
    if (++workers->requested == workers->next_sample) {
        block->request.flags |= RB_SEND_SAMPLE;
        workers->next_sample *= SAMPLE_GROWTH;
    }
    block->records = g_byte_array_new();
    workers->next_seed += count;
    g_queue_push_tail(&workers->blocks, block);
    g_queue_push_tail(&workers->each[index].blocks, block);
    rb_encode_block(rb_session_requests(workers->sessions[index]), &block->request);
}

static bool has_block_to_request(const struct rb_workers *workers) {
    return !workers->failing && workers->next_seed < workers->end_seed &&
           workers->blocks.length < BLOCKS_AHEAD * workers->jobs;
}

static void hand_out_blocks(struct rb_workers *workers) {
    for (unsigned depth = 1; depth <= QUEUED_BLOCKS; depth++) {
        /* The last blocks go to whoever is free first, not behind one that may be slow. */
        bool near_end =
            workers->end_seed - workers->next_seed <= (uint64_t)workers->block_size * workers->jobs;
        if (depth > 1 && workers->jobs > 1 && near_end)
            break;
        for (unsigned i = 0; i < workers->jobs; i++)
            if (workers->each[i].blocks.length < depth && has_block_to_request(workers))
                request_block(workers, i);
    }
}

static size_t padded(size_t size) {
    return (size + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
}

static void keep(struct block *block, const struct rb_reply *reply, struct rb_symbols *symbols) {
    struct record record = {{reply->type, reply->size}, symbols};
    g_byte_array_append(block->records, (const guint8 *)&record, sizeof record);
    g_byte_array_append(block->records, reply->body, reply->size);
    g_byte_array_set_size(block->records, (guint)padded(block->records->len));
}

/* Whether the reply is one that can come next in this block. */
static bool is_in_turn(const struct block *block, const struct rb_reply *reply) {
    if (block == NULL)
        return false;
    if (reply->type == RB_REPLY_SCHEDULE)
        return block->received < block->request.count &&
               ((const struct rb_schedule_reply *)reply->body)->seed ==
                   block->request.first_seed + block->received;
    if (reply->type == RB_REPLY_DONE)
        return block->received == block->request.count ||
               ((const struct rb_done_reply *)reply->body)->complete;
    return true;
}

static bool admit(struct rb_workers *workers, unsigned index, const struct rb_reply *reply,
                  GError **error) {
    struct worker *worker = &workers->each[index];
    if (reply->type == RB_REPLY_READY) {
        worker->ready = true;
        return true;
    }
    struct block *block = g_queue_peek_head(&worker->blocks);
    if (!is_in_turn(block, reply))
        return rb_fail(error, RB_STATUS_UNABLE,
                       "%s answered out of turn; it may have overwritten racebench's memory",
                       workers->program->argv[0]);
    bool repeat = block->received < block->finished && reply->type != RB_REPLY_DONE;
    block->received += reply->type == RB_REPLY_SCHEDULE;
    if (repeat)
        return true;
    keep(block, reply, rb_session_symbols(workers->sessions[index]));
    if (reply->type == RB_REPLY_SCHEDULE) {
        block->finished++;
        block->whole = block->records->len;
        worker->losses = 0;
    } else if (reply->type == RB_REPLY_DONE) {
        block->done = true;
        block->whole = block->records->len;
        g_queue_pop_head(&worker->blocks);
    }
    return true;
}

/* Takes over `error`. */
static void replace_worker(struct rb_workers *workers, unsigned index, GError *error) {
    struct worker *worker = &workers->each[index];
    bool lost = rb_session_was_lost(workers->sessions[index]);
    rb_session_add_notes(workers->sessions[index], &workers->notes);
    rb_session_free(g_steal_pointer(&workers->sessions[index]));
    worker->ready = false;
    if (lost && ++worker->losses < MAX_LOSSES) {
        g_clear_error(&error);
        rb_texts_insert(workers->notes.warnings,
                        "a worker was killed, and its seeds were run again");
        if (start_worker(workers, index, &error))
            return;
    }
    workers->failing = true;
    struct block *block = g_queue_peek_head(&worker->blocks);
    if (block != NULL)
        block->error = error;
    else if (workers->error == NULL)
        workers->error = error;
    else
        g_error_free(error);
}

static void drain(struct rb_workers *workers, unsigned index) {
    struct rb_session *session = workers->sessions[index];
    if (workers->each[index].ready && workers->each[index].blocks.length == 0)
        rb_session_reset_silence(session);
    GError *error = NULL;
    struct rb_reply reply;
    while (rb_session_take(session, &reply, &error) == RB_TAKEN_REPLY &&
           admit(workers, index, &reply, &error))
        continue;
    if (error != NULL)
        replace_worker(workers, index, error);
}

void rb_workers_wait(struct rb_workers *workers) {
    hand_out_blocks(workers);
    rb_sessions_wait(workers->sessions, workers->jobs, WAIT_MILLISECONDS);
    for (unsigned i = 0; i < workers->jobs; i++)
        if (workers->sessions[i] != NULL)
            drain(workers, i);
}

const struct rb_session *rb_workers_first_ready(const struct rb_workers *workers) {
    for (unsigned i = 0; i < workers->jobs; i++)
        if (workers->each[i].ready)
            return workers->sessions[i];
    return NULL;
}

enum rb_workers_state rb_workers_take(struct rb_workers *workers, struct rb_reply *reply,
                                      struct rb_symbols **symbols, GError **error) {
    struct block *block = NULL;
    while ((block = g_queue_peek_head(&workers->blocks)) != NULL && block->done &&
           block->taken == block->whole)
        free_block(g_queue_pop_head(&workers->blocks));
    if (block != NULL && block->taken < block->whole) {
        const struct record *record = (const struct record *)(block->records->data + block->taken);
        *reply = (struct rb_reply){record->header.type, record->header.size, record + 1};
        *symbols = record->symbols;
        block->taken += sizeof *record + padded(reply->size);
        return RB_WORKERS_REPLY;
    }
    if (block == NULL && workers->assigned && workers->next_seed >= workers->end_seed)
        return RB_WORKERS_FINISHED;
    const GError *cause = block != NULL ? block->error : workers->error;
    if (cause != NULL) {
        g_propagate_error(error, g_error_copy(cause));
        return RB_WORKERS_ERROR;
    }
    if (block != NULL) {
        g_byte_array_remove_range(block->records, 0, (guint)block->taken);
        block->whole = block->taken = 0;
    }
    return RB_WORKERS_WAITING;
}

void rb_workers_add_notes(const struct rb_workers *workers, struct rb_notes *notes) {
    rb_notes_merge(notes, &workers->notes);
    for (unsigned i = 0; i < workers->jobs; i++)
        if (workers->sessions[i] != NULL)
            rb_session_add_notes(workers->sessions[i], notes);
}
