// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/agent/gpu_watch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/config/slurm_conf.h"
#include "common/util/clock.h"
#include "common/util/thread.h"
#include "plugins/spank/agent/gpu_choice.h"
#include "plugins/spank/agent/gpu_lookup.h"
#include "plugins/spank/gpus/meter.h"

#define LAST_READING_WAIT_MS 500

// A step whose GPUs have yet to be found. The thread may outlive the step, so this is a copy.
struct claim {
    struct claim *next;
    struct step_info step;
    pid_t stepd;
    int64_t since_ms; // on the ledger's clock
    bool needs_lookup;
    char texts[];
};

struct gpu_watch {
    struct ledger_file file;
    struct cgroup_tree tree;

    // `mutex` guards these.
    struct gpu_watch *next;
    pthread_cond_t changed;
    size_t steps;
    int64_t interval_ms;
    struct claim *claims;
    uint64_t granted;         // a bit for each index that a step has claimed
    uint64_t asked, answered; // readings out of turn

    // The thread's own.
    struct gpu_user user;
    enum gpu_kind kind; // that a step's variables tell: whole or shared
    struct watched_gpu {
        struct gpu_meter meter;
        struct ledger_gpu *entry;
        int64_t due_ms;
    } gpus[LEDGER_GPUS];
    size_t count;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct gpu_watch *watches;
static size_t device_files;

void gpu_watch_prepare(void)
{
    device_files = gpu_files_publish(GPU_FILES);
}

uint32_t gpu_watch_room(const struct step_info *step)
{
    size_t most = step->facts.step_id == STEP_BATCH    ? step->gpus.count
                  : step->facts.step_id == STEP_EXTERN ? step_count_gpu_files(step)
                                                       : MAX(device_files, step->gpus.count);
    return (uint32_t)MIN(most, LEDGER_GPUS);
}

static enum process_owner owner_of(const void *tree, pid_t pid)
{
    int is_held = cgroup_job_holds(tree, pid);
    return is_held < 0 ? OWNER_UNKNOWN : is_held ? OWNER_JOB : OWNER_OTHER;
}

// With the ledger's lock held.
static void hold(struct gpu_watch *watch, const struct chosen_gpu *chosen, int64_t since_ms)
{
    struct ledger_gpu *entry = ledger_hold_gpu(watch->file.ledger, chosen->index, since_ms);

    for (size_t i = 0; i < watch->count; i++)
        if (watch->gpus[i].entry == entry)
            return;
    if (entry && chosen->refusal)
        snprintf(entry->problem, sizeof entry->problem, "%s", chosen->refusal);
    else if (entry)
        watch->gpus[watch->count++] =
            (struct watched_gpu){{"", .place = chosen->place}, .entry = entry};
}

static void take_claim(struct gpu_watch *watch, const struct claim *claim)
{
    struct arena arena = {0};
    struct node_gpus *node = arena_array(&arena, 1, sizeof *node);
    struct gpu_choice *choice = arena_array(&arena, 1, sizeof *choice);
    struct gpu_grant grant = claim->step.gpus;

    if (node && choice) {
        gres_read(&arena, slurm_conf_path(), claim->step.node, &node->gres);
        bool has_gres = (node->gres.count > 0 || node->gres.autodetect) &&
                        (!node->gres.declared || strcasestr(node->gres.declared, "gpu"));
        bool is_told =
            claim->needs_lookup && has_gres && gpu_lookup(&claim->step, claim->stepd, &grant);
        if (grant.count > 0 ||
            (has_gres && (node->gres.is_confined || step_is_denied_gpus(&claim->step))))
            node->count = gpu_places_list("", node->places);
        gpus_choose(node, &claim->step, &grant, choice);
        choice->is_all |= is_told || (!has_gres && grant.count == 0);
    }
    if (!node || !choice || !ledger_take(&watch->file)) {
        arena_free(&arena);
        return;
    }
    if (choice->count > 0 && !choice->may_be_shared && watch->kind != GPU_SHARED)
        watch->kind = choice->is_shared ? GPU_SHARED : GPU_WHOLE;
    // Until a step tells, only the job's own processes are sure to be the job's.
    watch->user.shares = watch->kind != GPU_WHOLE;
    watch->user.has_mps |= choice->has_mps;
    for (size_t i = 0; i < choice->count; i++)
        hold(watch, &choice->list[i], claim->since_ms);
    for (size_t i = 0; i < watch->count; i++)
        watch->gpus[i].due_ms = 0;
    watch->file.ledger->knows_all_gpus |= choice->is_all;
    ledger_file_unlock(&watch->file);
    arena_free(&arena);
}

static void read_gpu(struct gpu_watch *watch, struct watched_gpu *gpu, int64_t interval_ms)
{
    struct ledger *ledger = watch->file.ledger;
    const struct gpu_reading reading = gpu_meter_read(&gpu->meter, &watch->user);
    int64_t read_ms = ledger_time(ledger, gpu->meter.read_ms);

    gpu->due_ms = gpu_meter_next(&gpu->meter, read_ms, interval_ms);
    if (!ledger_take(&watch->file))
        return;
    // After a call that hung, the GPU may be another job's.
    pthread_mutex_lock(&mutex);
    bool is_wanted = watch->steps > 0;
    pthread_mutex_unlock(&mutex);
    if (is_wanted) {
        ledger_count_gpu(ledger, gpu->entry, &reading.sample, read_ms);
        gpu->entry->kind =
            watch->kind != GPU_SHARED && gpu->meter.place.is_slice ? GPU_SLICE : watch->kind;
        if (*reading.problem.text)
            snprintf(gpu->entry->problem, sizeof gpu->entry->problem, "%s", reading.problem.text);
    }
    ledger_file_unlock(&watch->file);
}

static void destroy(struct gpu_watch *watch)
{
    for (size_t i = 0; i < watch->count; i++)
        gpu_meter_close(&watch->gpus[i].meter);
    for (struct claim *next; watch->claims; watch->claims = next) {
        next = watch->claims->next;
        free(watch->claims);
    }
    ledger_file_close(&watch->file);
    pthread_cond_destroy(&watch->changed);
    free(watch);
}

static void *run(void *data)
{
    struct gpu_watch *watch = data;

    pthread_setname_np(pthread_self(), "gpus");
    pthread_mutex_lock(&mutex);
    while (watch->steps > 0) {
        struct claim *claim = watch->claims;
        uint64_t asked = watch->asked;
        bool is_asked = asked > watch->answered;
        int64_t interval_ms = watch->interval_ms, due_ms = monotonic_ms() + HOUR_MS;

        watch->claims = claim ? claim->next : NULL;
        pthread_mutex_unlock(&mutex);
        if (claim)
            take_claim(watch, claim);
        free(claim);
        for (struct watched_gpu *gpu = watch->gpus; gpu < watch->gpus + watch->count; gpu++) {
            if (is_asked || ms_until(gpu->due_ms) == 0)
                read_gpu(watch, gpu, interval_ms);
            due_ms = MIN(due_ms, gpu->due_ms);
        }
        pthread_mutex_lock(&mutex);
        watch->answered = watch->claims ? watch->answered : asked;
        pthread_cond_broadcast(&watch->changed);
        while (watch->steps > 0 && !watch->claims && watch->asked == watch->answered &&
               cond_wait_until(&watch->changed, &mutex, due_ms))
            continue;
    }
    pthread_mutex_unlock(&mutex);
    destroy(watch);
    return NULL;
}

// With the mutex held.
static struct gpu_watch *find_or_start(const struct gpu_watcher *watcher)
{
    struct gpu_watch *watch = watches;

    while (watch && watch->file.ledger->id != watcher->file->ledger->id)
        watch = watch->next;
    if (watch || !(watch = calloc(1, sizeof *watch)))
        return watch;
    watch->tree = *watcher->tree;
    watch->user = (struct gpu_user){owner_of, .context = &watch->tree};
    watch->interval_ms = watcher->interval_ms;
    monotonic_cond_init(&watch->changed);
    if (ledger_reopen(&watch->file, watcher->file->fd) < 0 || thread_start(run, watch) < 0) {
        destroy(watch);
        return NULL;
    }
    watch->next = watches;
    return watches = watch;
}

// With the mutex held. Of a job's thousands of steps, only those that bring news are looked into.
static void add_claim(struct gpu_watch *watch, const struct gpu_watcher *watcher, int64_t since_ms)
{
    const struct step_info *step = watcher->step;
    uint64_t granted = 0;
    struct claim *claim, **end = &watch->claims;

    for (uint32_t i = 0; i < step->gpus.count; i++)
        granted |= UINT64_C(1) << step->gpus.indexes[i] % 64;
    if ((granted && !(granted & ~watch->granted)) ||
        !(claim = malloc(sizeof *claim + step->texts_size + 1)))
        return;
    watch->granted |= granted;
    *claim = (struct claim){.step = *step, watcher->stepd, since_ms, watcher->has_adopted};
    memcpy(claim->texts, step->texts, step->texts_size);
    claim->texts[step->texts_size] = '\0';
    claim->step.texts = claim->texts;
    step_info_read(&claim->step);
    while (*end)
        end = &(*end)->next;
    *end = claim;
}

// The ledger's lock comes first, and keeps its `watches_gpus` in step with the count of steps.
static void join(struct gpu_watcher *watcher, int64_t since_ms)
{
    if (!ledger_take(watcher->file))
        return;
    pthread_mutex_lock(&mutex);
    if (!watcher->watch && (watcher->watch = find_or_start(watcher)))
        watcher->watch->steps++;
    if (watcher->watch) {
        watcher->watch->interval_ms = MIN(watcher->watch->interval_ms, watcher->interval_ms);
        add_claim(watcher->watch, watcher, since_ms);
        pthread_cond_broadcast(&watcher->watch->changed);
    }
    pthread_mutex_unlock(&mutex);
    if (watcher->watch)
        ledger_watch_gpus(watcher->file->ledger, since_ms);
    else
        watcher->file->ledger->gpus_cut = true;
    ledger_file_unlock(watcher->file);
}

void gpu_watcher_begin(struct gpu_watcher *watcher)
{
    const struct step_info *step = watcher->step;
    struct ledger *ledger = watcher->file->ledger;
    bool is_extern = step->facts.step_id == STEP_EXTERN;

    if (is_extern ? step_count_gpu_files(step) > 0 : step->gpus.count > 0)
        join(watcher, ledger_time(ledger, monotonic_ms()));
    else if ((step->facts.step_id == STEP_BATCH || (is_extern && step_is_denied_gpus(step))) &&
             ledger_take(watcher->file)) {
        ledger->knows_all_gpus = true;
        ledger_file_unlock(watcher->file);
    }
}

void gpu_watcher_adopt(struct gpu_watcher *watcher, int64_t empty_ms)
{
    if (watcher->has_adopted || !ledger_take(watcher->file))
        return;
    bool is_known = watcher->file->ledger->knows_all_gpus;
    watcher->has_adopted = watcher->file->ledger->has_adopted = true;
    ledger_file_unlock(watcher->file);
    if (watcher->watch && !is_known)
        join(watcher, empty_ms);
}

// Returns whether it was the last.
static bool leave(struct gpu_watcher *watcher)
{
    struct gpu_watch *watch = watcher->watch, **link = &watches;

    pthread_mutex_lock(&mutex);
    bool is_last = --watch->steps == 0;
    while (is_last && *link != watch)
        link = &(*link)->next;
    if (is_last)
        *link = watch->next;
    pthread_cond_broadcast(&watch->changed);
    pthread_mutex_unlock(&mutex);
    watcher->watch = NULL;
    return is_last;
}

// Returns whether it came in time.
static bool await_reading(struct gpu_watch *watch)
{
    int64_t deadline = monotonic_ms() + LAST_READING_WAIT_MS;

    pthread_mutex_lock(&mutex);
    uint64_t asked = ++watch->asked;
    pthread_cond_broadcast(&watch->changed);
    while (watch->answered < asked && cond_wait_until(&watch->changed, &mutex, deadline))
        continue;
    bool has_come = watch->answered >= asked;
    pthread_mutex_unlock(&mutex);
    return has_come;
}

// With the ledger's lock held. The thread may be stuck, even before it has listed the step's GPUs.
static void count_as_missed(const struct gpu_watcher *watcher, int64_t now_ms)
{
    struct ledger *ledger = watcher->file->ledger;
    const struct gpu_grant *grant = &watcher->step->gpus;

    for (uint32_t i = 0; !ledger->knows_all_gpus && i < grant->count; i++)
        ledger_hold_gpu(ledger, grant->indexes[i], ledger->start_ms);
    ledger_miss_gpus(ledger, now_ms);
}

void gpu_watcher_end(struct gpu_watcher *watcher)
{
    if (!watcher->watch)
        return;
    struct ledger *ledger = watcher->file->ledger;
    bool is_awaited = step_label(watcher->step->facts.step_id) || !ledger->has_batch_step;
    bool is_late = is_awaited && !await_reading(watcher->watch);
    bool is_locked = ledger_take(watcher->file);
    int64_t now_ms = ledger_time(ledger, monotonic_ms());

    if (is_late && is_locked)
        count_as_missed(watcher, now_ms);
    if (leave(watcher) && is_locked)
        ledger_unwatch_gpus(ledger, now_ms);
    if (is_locked)
        ledger_file_unlock(watcher->file);
}

void gpu_watcher_close(struct gpu_watcher *watcher)
{
    if (watcher->watch)
        leave(watcher);
}
