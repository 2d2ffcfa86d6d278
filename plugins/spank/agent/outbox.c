// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/agent/outbox.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/config/site.h"
#include "common/util/clock.h"
#include "common/util/log.h"
#include "common/util/thread.h"
#include "common/wire/frame.h"
#include "common/wire/pace.h"
#include "common/wire/spool_reader.h"
#include "plugins/spank/agent/closed_job.h"
#include "plugins/spank/agent/node_settings.h"
#include "plugins/spank/agent/open_ledgers.h"
#include "plugins/spank/agent/sampling_policy.h"
#include "plugins/spank/agent/sender.h"

#define SEND_MS (10 * SECOND_MS)
#define RETRY_MS (30 * SECOND_MS)
#define IDLE_MS HOUR_MS
#define BATCH_JOBS 64

// When a file that no step holds counts as left behind by a job whose epilog never came.
#define ABANDONED_MS (7 * DAY_MS)

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    bool has_news, is_flushing;
    uint64_t passes_begun, passes_ended;
    struct failure failure; // of the latest flush

    // The thread's own.
    int64_t spool_due_ms; // INT64_MAX while the spool is known to be empty
    struct open_ledgers ledgers;
} outbox = {.mutex = PTHREAD_MUTEX_INITIALIZER};

struct file {
    char path[sizeof RUN_DIR + NAME_MAX + 1];
    ino_t inode;
};

struct pass {
    struct settings settings;
    struct buffer files; // all in RUN_DIR
    bool is_flush, has_sent;
    int64_t next_ms;        // when another is due
    struct failure failure; // empty unless something still waits

    // Jobs that go out in one message.
    struct arena arena;
    struct buffer requests;
    struct member {
        Request *request;
        const char *folder;             // of an ended job
        const struct ledger_file *file; // of a running one
    } batch[BATCH_JOBS];
    size_t count;
};

static const Reply *send_requests(struct pass *pass, const struct buffer *requests)
{
    const Reply *reply = sender_ask(&pass->settings.collector, requests, monotonic_ms() + SEND_MS,
                                    &pass->arena, &pass->failure);

    pass->has_sent = reply != NULL;
    return reply;
}

// It is removed even if it cannot be spooled: a long outage must not fill /run.
static void spool_job(const struct member *job)
{
    const struct spool spool = node_spool(geteuid());
    struct failure failure;
    int status = spool_put(&spool, job->request, &failure);

    if (status != 0)
        log_message(status < 0 ? "readings are lost: %s" : "warning: %s", failure.text);
    outbox.spool_due_ms = MIN(outbox.spool_due_ms, monotonic_ms() + RETRY_MS);
}

static void send_batch(struct pass *pass)
{
    if (pass->count == 0)
        return;
    bool is_in_vain = !pass->is_flush && pass->batch[0].folder && sender_is_in_outage();
    const Reply *reply = is_in_vain ? NULL : send_requests(pass, &pass->requests);

    if (!reply)
        log_message("readings will be sent later: %s",
                    is_in_vain ? "the collector did not answer a moment ago" : pass->failure.text);
    for (struct member *job = pass->batch; job < pass->batch + pass->count; job++) {
        if (job->folder && !reply)
            spool_job(job);
        if (job->folder)
            closed_job_remove(job->folder);
        else if (reply)
            sender_acknowledge(job->file, job->request->reports[0]->revision, reply);
    }
    pass->count = pass->requests.size = 0;
}

static void add_to_batch(struct pass *pass, struct member job)
{
    if (pass->count == BATCH_JOBS ||
        pass->requests.size + request__get_packed_size(job.request) > FRAME_BODY_MAX_BYTES)
        send_batch(pass);
    if (buffer_append_message(&pass->requests, &job.request->base) == 0)
        pass->batch[pass->count++] = job;
}

static bool is_older_than(const char *path, int64_t age_ms)
{
    struct stat status;
    return stat(path, &status) == 0 && wall_ms() - status.st_mtime * SECOND_MS > age_ms;
}

static void list_files(struct buffer *files)
{
    DIR *listing = opendir(RUN_DIR);

    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        struct file file = {.inode = entry->d_ino};
        stpcpy(stpcpy(file.path, RUN_DIR "/"), entry->d_name);
        buffer_append(files, &file, sizeof file);
    }
    if (listing)
        closedir(listing);
}

static void for_each_file(const char *pattern, void (*visit)(struct pass *, const struct file *),
                          struct pass *pass)
{
    const struct file *files = (const struct file *)pass->files.bytes;

    for (size_t i = 0; i < pass->files.size / sizeof *files; i++)
        if (fnmatch(pattern, files[i].path, 0) == 0)
            visit(pass, &files[i]);
    send_batch(pass);
    arena_free(&pass->arena);
}

static void visit_closed(struct pass *pass, const struct file *file)
{
    const char *folder = file->path;
    // Also while the settings name no collector by mistake: the readings are then spooled.
    bool is_wanted = *pass->settings.collector.host || site_keeps_history(slurm_conf_path());
    Request *request = is_wanted ? closed_job_read(&pass->arena, &pass->settings, folder) : NULL;

    if (request && request->n_reports > 0)
        add_to_batch(pass, (struct member){request, .folder = folder});
    else if (request || !is_wanted)
        closed_job_remove(folder);
}

// An epilog died while it filled this.
static void visit_draft(struct pass *pass, const struct file *file)
{
    if (is_older_than(file->path, MINUTE_MS))
        visit_closed(pass, file);
    else
        pass->next_ms = MIN(pass->next_ms, monotonic_ms() + MINUTE_MS);
}

// Returns whether it has news that is due. Deliveries fall on multiples of their period, so that
// those of a node's jobs go together. Each node's multiples are its own, as they count from boot.
static bool take_turn(struct pass *pass, struct ledger *ledger)
{
    int64_t now_ms = monotonic_ms(), period_ms = MAX(ledger->delivery_ms, DELIVERY_MIN_MS);
    bool is_due = ledger->delivery_due_ms <= ledger_time(ledger, now_ms);

    if (is_due)
        ledger->delivery_due_ms =
            ledger_time(ledger, (now_ms + period_ms / 2) / period_ms * period_ms + period_ms);
    pass->next_ms = MIN(pass->next_ms, ledger->delivery_due_ms - ledger_time(ledger, 0));
    return (is_due || pass->is_flush) && ledger->revision > ledger->acknowledged_revision &&
           *pass->settings.collector.host && sampling_policy_wants(&pass->settings, ledger);
}

static void visit_running(struct pass *pass, const struct file *listed)
{
    struct ledger_file *file = open_ledgers_get(&outbox.ledgers, listed->path, listed->inode);

    if (!file)
        return;
    const struct job_files job = {RUN_DIR, file->ledger->node, file->ledger->job_id};
    bool is_due = false;
    if (ledger_take(file)) {
        // The report looks for lost steps itself. One that is lost makes the ledger due.
        if (!(is_due = take_turn(pass, file->ledger))) {
            ledger_end_lost_steps(file);
            is_due = take_turn(pass, file->ledger);
        }
        if (!ledger_file_is_attended(file->fd) && is_older_than(listed->path, ABANDONED_MS))
            job_files_close(&job, NULL);
        ledger_file_unlock(file);
    } else {
        pass->next_ms = MIN(pass->next_ms, monotonic_ms() + RETRY_MS);
    }
    Report *report = is_due ? sender_report(&pass->arena, &job, file) : NULL;
    Request *request = report ? request_of_reports(&pass->arena, &report, 1) : NULL;
    if (request)
        add_to_batch(pass, (struct member){request, .file = file});
}

static int send_spooled(void *data, const struct buffer *requests, struct failure *failure)
{
    struct pass *pass = data;
    return send_requests(pass, requests) ? 0 : FAIL(failure, "%s", pass->failure.text);
}

static void send_spool(struct pass *pass)
{
    const struct spool spool = node_spool(geteuid());
    struct failure failure;
    int status = spool_drain(&spool, send_spooled, pass, monotonic_ms() + SEND_MS, &failure);

    if (status != 0)
        log_message(status < 0 ? "readings wait in the spool: %s" : "warning: %s", failure.text);
    pass->failure = status < 0 ? failure : (struct failure){""};
    outbox.spool_due_ms =
        status >= 0 ? INT64_MAX : monotonic_ms() + (pass->has_sent ? SECOND_MS : RETRY_MS);
    arena_free(&pass->arena);
}

static void make_pass(struct pass *pass)
{
    node_settings_load(&pass->settings);
    list_files(&pass->files);
    for_each_file(RUN_DIR "/" CLOSED_PREFIX "*", visit_closed, pass);
    for_each_file(RUN_DIR "/" DRAFT_PREFIX "*", visit_draft, pass);
    for_each_file(RUN_DIR "/*" LEDGER_ENDING, visit_running, pass);
    open_ledgers_sweep(&outbox.ledgers);
    if (ms_until(outbox.spool_due_ms) == 0 || (pass->has_sent && outbox.spool_due_ms < INT64_MAX))
        send_spool(pass);
    buffer_free(&pass->files);
    buffer_free(&pass->requests);
}

static void *run(void *unused)
{
    static struct pass pass;

    pthread_setname_np(pthread_self(), "outbox");
    pthread_mutex_lock(&outbox.mutex);
    for (;;) {
        pass = (struct pass){.is_flush = outbox.is_flushing, .next_ms = monotonic_ms() + IDLE_MS};
        outbox.has_news = outbox.is_flushing = false;
        outbox.passes_begun++;
        pthread_mutex_unlock(&outbox.mutex);
        make_pass(&pass);
        pthread_mutex_lock(&outbox.mutex);
        outbox.failure = pass.is_flush ? pass.failure : outbox.failure;
        outbox.passes_ended++;
        pthread_cond_broadcast(&outbox.changed);
        while (!outbox.has_news && cond_wait_until(&outbox.changed, &outbox.mutex,
                                                   MIN(pass.next_ms, outbox.spool_due_ms)))
            continue;
    }
    return unused;
}

int outbox_start(struct failure *failure)
{
    monotonic_cond_init(&outbox.changed);
    return thread_start(run, NULL) < 0 ? FAIL(failure, "cannot start a thread: %m") : 0;
}

void outbox_wake(void)
{
    pthread_mutex_lock(&outbox.mutex);
    outbox.has_news = true;
    pthread_cond_broadcast(&outbox.changed);
    pthread_mutex_unlock(&outbox.mutex);
}

int outbox_flush(int64_t deadline, struct failure *failure)
{
    pthread_mutex_lock(&outbox.mutex);
    uint64_t next_pass = outbox.passes_begun + 1;
    outbox.has_news = outbox.is_flushing = true;
    pthread_cond_broadcast(&outbox.changed);
    while (outbox.passes_ended < next_pass &&
           cond_wait_until(&outbox.changed, &outbox.mutex, deadline))
        continue;
    *failure = outbox.failure;
    if (outbox.passes_ended < next_pass)
        failure_describe(failure,
                         "jobeff-agent is held up by the collector or by the spool's disk");
    pthread_mutex_unlock(&outbox.mutex);
    return *failure->text ? -1 : 0;
}

bool outbox_has_jobs(void)
{
    DIR *listing = opendir(RUN_DIR);
    bool has_jobs = false;

    for (const struct dirent *entry; listing && !has_jobs && (entry = readdir(listing));) {
        int fd = strstr(entry->d_name, LEDGER_ENDING)
                     ? openat(dirfd(listing), entry->d_name, O_RDONLY | O_CLOEXEC)
                     : -1;
        has_jobs = strncmp(entry->d_name, CLOSED_PREFIX, strlen(CLOSED_PREFIX)) == 0 ||
                   (fd >= 0 && ledger_file_is_attended(fd));
        if (fd >= 0)
            close(fd);
    }
    if (listing)
        closedir(listing);
    return has_jobs;
}
