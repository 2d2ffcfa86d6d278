// SPDX-License-Identifier: GPL-2.0-or-later
// Deliveries that arrive during one commit share the next, so the disk's speed limits how often
// the store is written, not how much.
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

// Lives on the stack of the thread that waits for it.
struct ticket {
    struct ticket *next;
    struct delivery delivery;
    struct failure *failure;
    int status;
    bool done;
};

static struct {
    const struct settings *settings;
    struct store *store; // NULL while it cannot be opened
    pthread_mutex_t mutex;
    pthread_cond_t work_arrived, work_done;
    struct ticket *first, **end;
    _Atomic int64_t delivery_ms;
    _Atomic bool stopping;
    bool stopped;
    int64_t upgrade_due_ms;
    const char *logged_upgrade; // the one whose start is in the log
} writer = {
    .mutex = PTHREAD_MUTEX_INITIALIZER,
    .work_done = PTHREAD_COND_INITIALIZER,
    .end = &writer.first,
    .upgrade_due_ms = NEVER,
};

static int open_store(struct failure *failure)
{
    if (!writer.store) {
        writer.store = store_open(writer.settings->store, STORE_WRITE, failure);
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

// Called and returns with the mutex held, but commits without it.
static void commit_batch(void)
{
    struct ticket *tickets[BATCH_MAX];
    struct delivery deliveries[BATCH_MAX];
    struct failure failure;
    size_t count = 0;

    for (; writer.first && count < BATCH_MAX; writer.first = writer.first->next) {
        deliveries[count] = writer.first->delivery;
        tickets[count++] = writer.first;
    }
    if (!writer.first)
        writer.end = &writer.first;

    pthread_mutex_unlock(&writer.mutex);
    int status = commit(deliveries, count, &failure);
    pthread_mutex_lock(&writer.mutex);

    for (size_t i = 0; i < count; i++) {
        if (status < 0)
            *tickets[i]->failure = failure;
        tickets[i]->status = status;
        tickets[i]->done = true;
    }
    pthread_cond_broadcast(&writer.work_done);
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
        writer.delivery_ms = store_delivery_ms(writer.store);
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

static void *write_until_stopped(void *unused)
{
    int64_t tidy_due_ms = monotonic_ms() + TIDY_MS;

    pthread_mutex_lock(&writer.mutex);
    while (writer.first || !writer.stopping) {
        if (ms_until(tidy_due_ms) == 0) {
            pthread_mutex_unlock(&writer.mutex);
            tidy_due_ms = tidy();
            pthread_mutex_lock(&writer.mutex);
        } else if (!writer.stopping && monotonic_ms() >= writer.upgrade_due_ms) {
            pthread_mutex_unlock(&writer.mutex);
            writer.upgrade_due_ms = take_upgrade_turn();
            pthread_mutex_lock(&writer.mutex);
        } else if (writer.first) {
            commit_batch();
        } else {
            cond_wait_until(&writer.work_arrived, &writer.mutex,
                            MIN(tidy_due_ms, writer.upgrade_due_ms));
        }
    }
    close_store();
    writer.stopped = true;
    pthread_cond_broadcast(&writer.work_done);
    pthread_mutex_unlock(&writer.mutex);
    return unused;
}

int writer_start(const struct collector *collector, struct failure *failure)
{
    writer.settings = &collector->settings;
    // The collector runs even so: it tries again with each delivery, and tells callers why not.
    if (open_store(failure) < 0)
        log_message("cannot open the %s", failure->text);
    else
        writer.delivery_ms = store_delivery_ms(writer.store);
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
    struct ticket ticket = {.delivery = delivery, .failure = failure};
    struct arena names = {0};

    add_names(&names, delivery.request);
    pthread_mutex_lock(&writer.mutex);
    if (writer.stopping) {
        ticket.status = FAIL(failure, "the collector is stopping");
    } else {
        *writer.end = &ticket;
        writer.end = &ticket.next;
        pthread_cond_signal(&writer.work_arrived);
        while (!ticket.done)
            pthread_cond_wait(&writer.work_done, &writer.mutex);
    }
    pthread_mutex_unlock(&writer.mutex);
    arena_free(&names);
    return ticket.status;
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
        pthread_cond_wait(&writer.work_done, &writer.mutex);
    pthread_mutex_unlock(&writer.mutex);
}
