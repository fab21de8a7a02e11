#include "tools/explore/pool.h"

#include "replay/base/text.h"

enum {
    QUEUED_BLOCKS = 2, /* for each worker, so that it never waits for us */
    BLOCKS_AHEAD = 8,  /* for each worker: bounds the memory held behind one slow block */
    MAX_LOSSES = 3,    /* of one worker, with no schedule finished in between */
    WAIT_MILLISECONDS = 50
};

/* In a block's buffer each reply is one of these, then its body padded to keep the next aligned. */
struct record {
    struct rb_header header;
    struct rb_symbols *symbols; /* the pool holds the reference */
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

struct rb_pool {
    const struct rb_program *program;
    const struct rb_config *config;
    const struct rb_decisions *guide;
    unsigned jobs;
    struct worker *workers;
    struct rb_session **sessions; /* one for each worker; NULL after an error */
    GPtrArray *symbols;           /* of every session that there has been */
    GPtrArray *warnings;          /* of the sessions that are gone, and our own */

    GQueue blocks; /* handed out and not yet taken, in the order of their seeds */
    bool assigned;
    bool failing;  /* a block has an error, so no later one matters */
    GError *error; /* one that belongs to no block */
    uint64_t next_seed;
    uint64_t end_seed;
    uint32_t block_size;
    uint32_t flags;
};

static void free_block(void *data) {
    struct block *block = data;
    g_byte_array_unref(block->records);
    g_clear_error(&block->error);
    g_free(block);
}

static bool start_worker(struct rb_pool *pool, unsigned index, GError **error) {
    struct rb_session *session = rb_session_start(pool->program, pool->config, error);
    if (session == NULL)
        return false;
    pool->sessions[index] = session;
    g_ptr_array_add(pool->symbols, rb_symbols_ref(rb_session_symbols(session)));
    if (pool->guide != NULL)
        rb_encode_guide(rb_session_requests(session), pool->guide);
    for (GList *link = pool->workers[index].blocks.head; link != NULL; link = link->next) {
        struct block *block = link->data;
        g_byte_array_set_size(block->records, (guint)block->whole);
        block->received = 0;
        rb_encode_block(rb_session_requests(session), &block->request);
    }
    return true;
}

struct rb_pool *rb_pool_start(const struct rb_program *program, const struct rb_config *config,
                              const struct rb_decisions *guide, unsigned jobs, GError **error) {
    RB_OWNED(rb_pool) pool = g_new(struct rb_pool, 1);
    *pool = (struct rb_pool){
        .program = program,
        .config = config,
        .guide = guide,
        .jobs = jobs,
        .workers = g_new0(struct worker, jobs),
        .sessions = g_new0(struct rb_session *, jobs),
        .symbols = g_ptr_array_new_with_free_func((GDestroyNotify)rb_symbols_unref),
        .warnings = rb_texts_new(),
    };
    for (unsigned i = 0; i < jobs; i++)
        if (!start_worker(pool, i, error))
            return NULL;
    return g_steal_pointer(&pool);
}

void rb_pool_free(struct rb_pool *pool) {
    if (pool == NULL)
        return;
    for (unsigned i = 0; i < pool->jobs; i++) {
        rb_session_free(pool->sessions[i]);
        g_queue_clear(&pool->workers[i].blocks);
    }
    g_queue_clear_full(&pool->blocks, free_block);
    g_ptr_array_unref(pool->symbols);
    g_ptr_array_unref(pool->warnings);
    g_clear_error(&pool->error);
    g_free(pool->sessions);
    g_free(pool->workers);
    g_free(pool);
}

void rb_pool_assign(struct rb_pool *pool, uint64_t first, uint64_t end, uint32_t block,
                    uint32_t flags) {
    pool->assigned = true;
    pool->next_seed = first;
    pool->end_seed = end;
    pool->block_size = block;
    pool->flags = flags;
}

static void request_block(struct rb_pool *pool, unsigned index) {
    struct block *block = g_new0(struct block, 1);
    uint32_t count = (uint32_t)MIN(pool->block_size, pool->end_seed - pool->next_seed);
    block->request = (struct rb_block_request){pool->next_seed, count, pool->flags};
    block->records = g_byte_array_new();
    pool->next_seed += count;
    g_queue_push_tail(&pool->blocks, block);
    g_queue_push_tail(&pool->workers[index].blocks, block);
    rb_encode_block(rb_session_requests(pool->sessions[index]), &block->request);
}

static bool has_block_to_request(const struct rb_pool *pool) {
    return !pool->failing && pool->next_seed < pool->end_seed &&
           pool->blocks.length < BLOCKS_AHEAD * pool->jobs;
}

static void hand_out_blocks(struct rb_pool *pool) {
    for (unsigned depth = 1; depth <= QUEUED_BLOCKS; depth++) {
        /* The last blocks go to whoever is free first, not behind one that may be slow. */
        bool near_end = pool->end_seed - pool->next_seed <= (uint64_t)pool->block_size * pool->jobs;
        if (depth > 1 && pool->jobs > 1 && near_end)
            break;
        for (unsigned i = 0; i < pool->jobs; i++)
            if (pool->workers[i].blocks.length < depth && has_block_to_request(pool))
                request_block(pool, i);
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

static bool admit(struct rb_pool *pool, unsigned index, const struct rb_reply *reply,
                  GError **error) {
    struct worker *worker = &pool->workers[index];
    if (reply->type == RB_REPLY_READY) {
        worker->ready = true;
        return true;
    }
    struct block *block = g_queue_peek_head(&worker->blocks);
    if (!is_in_turn(block, reply))
        return rb_fail(error, RB_STATUS_UNABLE,
                       "%s answered out of turn; it may have overwritten racebench's memory",
                       pool->program->argv[0]);
    bool repeat = block->received < block->finished && reply->type != RB_REPLY_DONE;
    block->received += reply->type == RB_REPLY_SCHEDULE;
    if (repeat)
        return true;
    keep(block, reply, rb_session_symbols(pool->sessions[index]));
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
static void replace_worker(struct rb_pool *pool, unsigned index, GError *error) {
    struct worker *worker = &pool->workers[index];
    bool lost = rb_session_was_lost(pool->sessions[index]);
    rb_texts_insert_all(pool->warnings, rb_session_warnings(pool->sessions[index]));
    rb_session_free(g_steal_pointer(&pool->sessions[index]));
    worker->ready = false;
    if (lost && ++worker->losses < MAX_LOSSES) {
        g_clear_error(&error);
        rb_texts_insert(pool->warnings, "a worker was killed, and its seeds were run again");
        if (start_worker(pool, index, &error))
            return;
    }
    pool->failing = true;
    struct block *block = g_queue_peek_head(&worker->blocks);
    if (block != NULL)
        block->error = error;
    else if (pool->error == NULL)
        pool->error = error;
    else
        g_error_free(error);
}

static void drain(struct rb_pool *pool, unsigned index) {
    struct rb_session *session = pool->sessions[index];
    if (pool->workers[index].ready && pool->workers[index].blocks.length == 0)
        rb_session_excuse_silence(session);
    GError *error = NULL;
    struct rb_reply reply;
    while (rb_session_take(session, &reply, &error) == RB_TAKEN_REPLY &&
           admit(pool, index, &reply, &error))
        continue;
    if (error != NULL)
        replace_worker(pool, index, error);
}

void rb_pool_wait(struct rb_pool *pool) {
    hand_out_blocks(pool);
    rb_sessions_wait(pool->sessions, pool->jobs, WAIT_MILLISECONDS);
    for (unsigned i = 0; i < pool->jobs; i++)
        if (pool->sessions[i] != NULL)
            drain(pool, i);
}

const struct rb_session *rb_pool_ready_worker(const struct rb_pool *pool) {
    for (unsigned i = 0; i < pool->jobs; i++)
        if (pool->workers[i].ready)
            return pool->sessions[i];
    return NULL;
}

enum rb_pool_state rb_pool_take(struct rb_pool *pool, struct rb_reply *reply,
                                struct rb_symbols **symbols, GError **error) {
    struct block *block = NULL;
    while ((block = g_queue_peek_head(&pool->blocks)) != NULL && block->done &&
           block->taken == block->whole)
        free_block(g_queue_pop_head(&pool->blocks));
    if (block != NULL && block->taken < block->whole) {
        const struct record *record = (const struct record *)(block->records->data + block->taken);
        *reply = (struct rb_reply){record->header.type, record->header.size, record + 1};
        *symbols = record->symbols;
        block->taken += sizeof *record + padded(reply->size);
        return RB_POOL_REPLY;
    }
    if (block == NULL && pool->assigned && pool->next_seed >= pool->end_seed)
        return RB_POOL_FINISHED;
    const GError *cause = block != NULL ? block->error : pool->error;
    if (cause != NULL) {
        g_propagate_error(error, g_error_copy(cause));
        return RB_POOL_ERROR;
    }
    if (block != NULL) {
        g_byte_array_remove_range(block->records, 0, (guint)block->taken);
        block->whole = block->taken = 0;
    }
    return RB_POOL_WAITING;
}

void rb_pool_add_notes(const struct rb_pool *pool, GPtrArray *warnings, GPtrArray *uninstrumented) {
    rb_texts_insert_all(warnings, pool->warnings);
    for (unsigned i = 0; i < pool->jobs; i++)
        if (pool->sessions[i] != NULL)
            rb_texts_insert_all(warnings, rb_session_warnings(pool->sessions[i]));
    for (guint i = 0; i < pool->symbols->len; i++) {
        g_autoptr(GPtrArray) names = rb_symbols_uninstrumented(pool->symbols->pdata[i]);
        rb_texts_insert_all(uninstrumented, names);
        g_autoptr(GPtrArray) unseen = rb_symbols_warnings(pool->symbols->pdata[i]);
        rb_texts_insert_all(warnings, unseen);
    }
}
