// SPDX-License-Identifier: GPL-2.0-or-later
// A delivery goes to the journal first, and what is left of it then waits for a commit. Those that
// arrive meanwhile share the next write of each, so the disk limits how often it is written, not
// how much.
#include "common/store/running.h"
#include "common/store/spare.h"
#include "common/util/accounts.h"
#include "common/util/clock.h"
#include "common/util/disk.h"
#include "common/util/timed_call.h"
#include "plugins/jobcomp/collector/collector.h"

#define BATCH_MAX 256
#define TIDY_MS MINUTE_MS
#define TIDY_BACKLOG_MS 50
#define UPGRADE_RETRY_MS (10 * SECOND_MS)
#define NEVER INT64_MAX
#define LOG_USUAL_BYTES (8 * MIB)
#define LOG_MAX_BYTES (512 * MIB)

// The tables catch up with the journal by this many ledgers a second, beside those that are
// overdue.
#define CATCH_UP_LEDGERS 8
#define CATCH_UP_BACKLOG_MS 5
#define CATCH_UP_RETRY_MS (10 * SECOND_MS)
#define LAST_LEDGERS 32

// With so many waiting, there is no gap before the next write. Each holds one of the listener's
// threads.
#define CROWD 48

// Lives on the stack of the thread that waits for it.
struct ticket {
    struct ticket *next;
    struct delivery delivery;
    Request rest; // what the journal has not taken
    struct failure *failure;
    int status;
    bool done;
    pthread_cond_t finished;
};

struct queue {
    struct ticket *first, **end;
    size_t count;
    int64_t gap_ms, due_ms;
};

static struct {
    const struct settings *settings;
    struct running *running;
    struct store *store; // NULL while it cannot be opened
    pthread_mutex_t mutex;
    pthread_cond_t work_arrived, has_stopped;
    struct queue for_journal, for_commit;
    int hurried; // by so many users' queries
    _Atomic int64_t delivery_ms;
    _Atomic bool stopping;
    bool stopped;
    int64_t upgrade_due_ms, tidy_due_ms, catch_up_due_ms;
    const char *logged_upgrade; // the one whose start is in the log
} writer = {
    .mutex = PTHREAD_MUTEX_INITIALIZER,
    .has_stopped = PTHREAD_COND_INITIALIZER,
    .for_journal = {.end = &writer.for_journal.first},
    .for_commit = {.end = &writer.for_commit.first},
    .upgrade_due_ms = NEVER,
};

static int open_store(struct failure *failure)
{
    if (!writer.store) {
        writer.store = store_open(writer.settings->store, STORE_WRITE, failure);
        if (writer.store && store_attach(writer.store, writer.running, failure) < 0) {
            store_close(writer.store);
            writer.store = NULL;
        }
        store_allow_spare(writer.store != NULL);
        if (writer.store && writer.upgrade_due_ms == NEVER)
            writer.upgrade_due_ms = monotonic_ms();
    }
    return writer.store ? 0 : -1;
}

// After a failure it is opened anew, since an admin may replace the file.
static void close_store(void)
{
    struct failure failure;

    if (!writer.store)
        return;
    store_mark_if_damaged(writer.store);
    // The log was not moved with the file, and only this handle can still fold it in.
    if (store_has_moved(writer.store)) {
        query_slots_cut_off();
        if (store_fold_log(writer.store, &failure) < 0 && !writer.stopping)
            return;
    }
    store_allow_spare(false);
    store_close(writer.store);
    writer.store = NULL;
}

// Queries that overlap without end would let the log grow until the disk is full.
static void keep_log_short(void)
{
    static int64_t next_try_ms;
    uint64_t bytes = store_log_bytes(writer.store);
    struct failure failure;

    if (bytes < LOG_USUAL_BYTES || ms_until(next_try_ms) > 0 ||
        (bytes < LOG_MAX_BYTES && disk_room(writer.settings->store, 0) == ROOM_FOR_ALL))
        return;
    query_slots_cut_off();
    if (store_fold_log(writer.store, &failure) == 0)
        return;
    log_message("the store's log keeps growing; is another program reading it? %s", failure.text);
    next_try_ms = monotonic_ms() + TIDY_MS;
}

static int commit(const struct delivery *deliveries, size_t count, struct failure *failure)
{
    int status = open_store(failure);

    if (status == 0) {
        keep_log_short();
        status = store_add(writer.store, deliveries, count, wall_ms(), failure);
    }
    if (status < 0) {
        log_message("nothing is stored, and all waits in the spools: %s", failure->text);
        close_store();
        return -1;
    }
    if (status > 0)
        log_message("warning: %s", failure->text);
    return 0;
}

static void enqueue(struct queue *queue, struct ticket *ticket)
{
    ticket->next = NULL;
    *queue->end = ticket;
    queue->end = &ticket->next;
    queue->count++;
}

static int64_t due_ms_of(const struct queue *queue)
{
    return !queue->first                                                    ? NEVER
           : writer.stopping || writer.hurried > 0 || queue->count >= CROWD ? 0
                                                                            : queue->due_ms;
}

struct batch {
    struct ticket *tickets[BATCH_MAX];
    struct delivery deliveries[BATCH_MAX];
    size_t count;
};

static void take_batch(struct queue *queue, struct batch *batch)
{
    for (batch->count = 0; queue->first && batch->count < BATCH_MAX; queue->count--) {
        batch->deliveries[batch->count] = queue->first->delivery;
        batch->tickets[batch->count++] = queue->first;
        queue->first = queue->first->next;
    }
    if (!queue->first)
        queue->end = &queue->first;
    queue->due_ms = monotonic_ms() + queue->gap_ms;
}

static void finish(struct ticket *ticket)
{
    ticket->done = true;
    pthread_cond_signal(&ticket->finished);
}

// This and the next are called and return with the mutex held, but write without it.
static void journal_batch(void)
{
    static struct batch batch;
    static Request rests[BATCH_MAX];
    struct failure failure;

    take_batch(&writer.for_journal, &batch);
    pthread_mutex_unlock(&writer.mutex);
    // A store that cannot be opened is left to the commit, which tells the sender.
    bool is_open = writer.store != NULL;
    if (is_open &&
        store_journal(writer.store, batch.deliveries, batch.count, wall_ms(), rests, &failure) < 0)
        log_message("warning: %s", failure.text);
    pthread_mutex_lock(&writer.mutex);

    for (size_t i = 0; i < batch.count; i++) {
        struct ticket *ticket = batch.tickets[i];
        ticket->rest = is_open ? rests[i] : *ticket->delivery.request;
        ticket->delivery.request = &ticket->rest;
        if (ticket->rest.n_records + ticket->rest.n_reports > 0)
            enqueue(&writer.for_commit, ticket);
        else
            finish(ticket);
    }
}

static void commit_batch(void)
{
    static struct batch batch;
    struct failure failure;

    take_batch(&writer.for_commit, &batch);
    pthread_mutex_unlock(&writer.mutex);
    int status = commit(batch.deliveries, batch.count, &failure);
    pthread_mutex_lock(&writer.mutex);

    for (size_t i = 0; i < batch.count; i++) {
        if (status < 0)
            *batch.tickets[i]->failure = failure;
        batch.tickets[i]->status = status;
        finish(batch.tickets[i]);
    }
}

// Returns when to do so next.
static int64_t catch_up(size_t ledgers)
{
    struct failure failure;
    bool has_more = false;
    int status =
        writer.store ? store_catch_up(writer.store, wall_ms(), ledgers, &has_more, &failure) : 0;

    if (status != 0)
        log_message(status < 0 ? "readings wait in the journal: %s" : "warning: %s", failure.text);
    if (status < 0)
        close_store();
    return monotonic_ms() + (status < 0 ? CATCH_UP_RETRY_MS
                             : has_more ? CATCH_UP_BACKLOG_MS
                                        : SECOND_MS);
}

static void set_pace(void)
{
    const struct pace pace = store_pace(writer.store);

    writer.delivery_ms = pace.delivery_ms;
    writer.for_commit.gap_ms = pace.commit_gap_ms;
    writer.for_journal.gap_ms = pace.journal_gap_ms;
}

// Returns when to tidy next.
static int64_t tidy(void)
{
    struct failure failure;
    int status = open_store(&failure);

    if (status == 0)
        status = store_tidy(writer.store, wall_ms(), writer.settings->keep_series_ms,
                            writer.settings->keep_jobs_ms, &failure);
    if (status == 0)
        set_pace();
    if (status < 0) {
        log_message("cannot tidy: %s", failure.text);
        close_store();
    }
    return monotonic_ms() + (status > 0 ? TIDY_BACKLOG_MS : TIDY_MS);
}

static void log_upgrade(enum upgrade_status status, const struct upgrade *upgrade,
                        const struct failure *failure)
{
    if (upgrade->name && upgrade->name != writer.logged_upgrade)
        log_message(
            "the store's upgrade '%s' runs in the background, newest jobs first; %d%% is done",
            upgrade->name, (int)(100 * upgrade->share_done));
    if (status == UPGRADE_WAITS || status == UPGRADE_FAILED)
        log_message("the store's upgrade waits: %s", failure->text);
    if (status == UPGRADE_ENDED)
        log_message("the store's upgrade '%s' is done; %lld runs had to be left as they were",
                    upgrade->name, (long long)upgrade->skipped);
    if (upgrade->name)
        writer.logged_upgrade = status == UPGRADE_ENDED ? NULL : upgrade->name;
}

// Returns when its next turn is due. Deliveries get at least half of the time.
static int64_t take_upgrade_turn(void)
{
    struct upgrade upgrade = {0};
    struct failure failure;
    int64_t began_ms = monotonic_ms();
    enum upgrade_status status =
        open_store(&failure) < 0
            ? UPGRADE_FAILED
            : store_upgrade(writer.store, wall_ms(), UPGRADE_TURN_MS, &upgrade, &failure);
    int64_t ended_ms = monotonic_ms();

    log_upgrade(status, &upgrade, &failure);
    if (status == UPGRADE_FAILED)
        close_store();
    if (status == UPGRADE_WAITS || status == UPGRADE_FAILED)
        return ended_ms + UPGRADE_RETRY_MS;
    return status == UPGRADE_NONE ? NEVER : ended_ms + MAX(ended_ms - began_ms, UPGRADE_TURN_MS);
}

// With the mutex held. Does what is due, or else waits until something is.
static void take_turn(void)
{
    int64_t now_ms = monotonic_ms();
    int64_t journal_ms = due_ms_of(&writer.for_journal), commit_ms = due_ms_of(&writer.for_commit);

    if (now_ms >= writer.tidy_due_ms) {
        pthread_mutex_unlock(&writer.mutex);
        writer.tidy_due_ms = tidy();
        pthread_mutex_lock(&writer.mutex);
    } else if (!writer.stopping && now_ms >= writer.upgrade_due_ms) {
        pthread_mutex_unlock(&writer.mutex);
        writer.upgrade_due_ms = take_upgrade_turn();
        pthread_mutex_lock(&writer.mutex);
    } else if (now_ms >= writer.catch_up_due_ms) {
        pthread_mutex_unlock(&writer.mutex);
        writer.catch_up_due_ms = catch_up(CATCH_UP_LEDGERS);
        pthread_mutex_lock(&writer.mutex);
    } else if (now_ms < MIN(journal_ms, commit_ms)) {
        cond_wait_until(&writer.work_arrived, &writer.mutex,
                        MIN(MIN(MIN(journal_ms, commit_ms), writer.catch_up_due_ms),
                            MIN(writer.tidy_due_ms, writer.upgrade_due_ms)));
    }
    // After each of those, so that none can starve the deliveries.
    if (monotonic_ms() >= due_ms_of(&writer.for_journal))
        journal_batch();
    if (monotonic_ms() >= due_ms_of(&writer.for_commit))
        commit_batch();
}

static void *write_until_stopped(void *unused)
{
    writer.tidy_due_ms = monotonic_ms() + TIDY_MS;
    pthread_mutex_lock(&writer.mutex);
    while (writer.for_journal.first || writer.for_commit.first || !writer.stopping)
        take_turn();
    catch_up(LAST_LEDGERS);
    close_store();
    running_clean_up(writer.running);
    writer.stopped = true;
    pthread_cond_broadcast(&writer.has_stopped);
    pthread_mutex_unlock(&writer.mutex);
    return unused;
}

int writer_start(const struct collector *collector, struct failure *failure)
{
    writer.settings = &collector->settings;
    if (!(writer.running = running_make(writer.settings->store)))
        return FAIL(failure, "out of memory");
    // The collector runs even so: it tries again with each delivery, and tells callers why not.
    if (open_store(failure) < 0)
        log_message("cannot open the %s", failure->text);
    else
        set_pace();
    monotonic_cond_init(&writer.work_arrived);
    return thread_start(write_until_stopped, NULL) < 0 ? FAIL(failure, "cannot start a thread: %m")
                                                       : 0;
}

// On the caller's thread, where a slow directory holds up neither slurmctld nor the writer.
static void add_names(struct arena *arena, const Request *request)
{
    for (size_t i = 0; i < request->n_records; i++) {
        Record *record = request->records[i];
        // With use_client_ids, this host may know no users, and only Slurm has the name.
        char *user = user_name(arena, record->uid);
        record->user = user ? user : record->user;
        record->group = group_name(arena, record->gid);
        if (record->has_canceller_uid)
            record->canceller = user_name(arena, record->canceller_uid);
    }
}

int writer_deliver(struct delivery delivery, struct failure *failure)
{
    struct ticket ticket = {
        .delivery = delivery, .failure = failure, .finished = PTHREAD_COND_INITIALIZER};
    struct arena names = {0};

    add_names(&names, delivery.request);
    pthread_mutex_lock(&writer.mutex);
    if (writer.stopping) {
        ticket.status = FAIL(failure, "the collector is stopping");
    } else {
        enqueue(&writer.for_journal, &ticket);
        pthread_cond_signal(&writer.work_arrived);
        while (!ticket.done)
            pthread_cond_wait(&ticket.finished, &writer.mutex);
    }
    pthread_mutex_unlock(&writer.mutex);
    arena_free(&names);
    return ticket.status;
}

void writer_hurry(bool is_waiting)
{
    pthread_mutex_lock(&writer.mutex);
    writer.hurried += is_waiting ? 1 : -1;
    pthread_cond_signal(&writer.work_arrived);
    pthread_mutex_unlock(&writer.mutex);
}

struct running *writer_running(void)
{
    return writer.running;
}

int64_t writer_delivery_ms(void)
{
    return writer.delivery_ms;
}

void writer_stop(void)
{
    pthread_mutex_lock(&writer.mutex);
    writer.stopping = true;
    pthread_cond_signal(&writer.work_arrived);
    while (!writer.stopped)
        pthread_cond_wait(&writer.has_stopped, &writer.mutex);
    pthread_mutex_unlock(&writer.mutex);
}
