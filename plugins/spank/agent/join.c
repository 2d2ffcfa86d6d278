// SPDX-License-Identifier: GPL-2.0-or-later
// Takes a step on: finds its cgroups, and lists it in its job's ledger.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/config/slurm_conf.h"
#include "common/config/slurm_options.h"
#include "common/util/clock.h"
#include "common/util/log.h"
#include "common/util/parse.h"
#include "plugins/spank/agent/environment_record.h"
#include "plugins/spank/agent/freezer_watch.h"
#include "plugins/spank/agent/ledger_copy.h"
#include "plugins/spank/agent/report.h"
#include "plugins/spank/agent/sampling_policy.h"
#include "plugins/spank/agent/session.h"
#include "plugins/spank/agent/site_limits.h"
#include "plugins/spank/sources/node_stats.h"

#define QUEUED_MS (5 * SECOND_MS)

static void open_sources(struct session *session)
{
    const char *membership = step_text(&session->step, TEXT_CGROUPS);
    struct scanner *scanner = &session->scanner;

    cgroup_find(&session->tree, "", membership ? membership : "", session->step.facts.step_id,
                &session->problem);
    cgroup_open(&session->job_cgroup, &session->tree, OF_JOB, "");
    cgroup_open(&session->step_cgroup, &session->tree, OF_STEP, session->tree.step.path);
    scanner->step = &session->step;
    scanner->file = &session->file;
    scanner->job_cgroup = &session->job_cgroup;
    scanner->interval_ms = session->settings.interval_ms;
    scanner->gpus =
        (struct gpu_watcher){&session->step, &session->file, &session->tree, session->stepd,
                             .interval_ms = session->settings.interval_ms};
    scanner_open(scanner, &session->tree, &session->step_cgroup, session->stepd);
}

void session_leave(struct session *session)
{
    freezer_watch_end(&session->callable);
    scanner_close(&session->scanner);
    cgroup_close(&session->job_cgroup);
    cgroup_close(&session->step_cgroup);
    ledger_file_close(&session->file);
}

// One step watches for a suspension, which all of the node's share.
static bool watches_for_all(const struct session *session)
{
    const struct ledger *ledger = session->file.ledger;
    uint32_t id = session->step.facts.step_id;

    return id == STEP_BATCH ||
           (id != STEP_EXTERN && !ledger->has_batch_step && !ledger->is_secondary);
}

static bool is_on_first_node(const struct step_facts *facts)
{
    return facts->step_id == STEP_BATCH ||
           (facts->step_id != STEP_EXTERN && facts->node_index == 0);
}

// Sets what the answer says of suspension.
static void watch_suspension(struct session *session, struct agent_answer *answer)
{
    answer->watches_suspension = watches_for_all(session) && is_on_first_node(&session->step.facts);
    answer->freezer_fd = answer->watches_suspension ? cgroup_open_freezer(&session->tree) : -1;
    answer->calls_on_freeze = answer->freezer_fd >= 0 && !session->tree.is_v2 &&
                              freezer_watch_begin(&session->callable, answer->freezer_fd);
}

// Under an upgrade, a batch step of the earlier release goes on reading them.
static void watch_gpus(struct session *session)
{
    struct ledger *earlier = session->file.ledger->is_secondary
                                 ? ledger_copy_at(ledger_path(&session->job, OLDEST_LAYOUT).text)
                                 : NULL;

    if (!earlier || !earlier->has_batch_step)
        gpu_watcher_begin(&session->scanner.gpus);
    free(earlier);
}

static void watch_programs(struct session *session, bool has_begun)
{
    struct failure failure = {"this site has turned their sampling off"};

    if (!session->settings.programs_are_off &&
        scanner_watch_programs(&session->scanner, has_begun, &failure) == 0)
        return;
    failure_describe(&failure, "programs, libraries and waiting, as %s", failure.text);
    if (ledger_take(&session->file)) {
        ledger_note_not_measured(session->file.ledger, REASON_DETAIL, failure.text);
        ledger_file_unlock(&session->file);
    }
}

static int join_ledger(struct session *session, struct failure *failure)
{
    const struct step_info *step = &session->step;
    struct ledger_key key = {
        .job = session->job,
        .uid = step->facts.uid,
        .step_id = step->facts.step_id,
        .run_hint = step->run_hint,
        .shape = {session->settings.series_points, .metrics = METRIC_COUNT, gpu_watch_room(step),
                  GPU_COLUMNS},
        .interval_ms = session->settings.interval_ms,
    };
    uint32_t cpus = step->core_count * node_threads_per_core("");

    key.shape.cores = cgroup_job_cpus(&session->tree, &key.cpus);
    key.shape.ranked = MAX(MAX(cpus, key.shape.cores), LEDGER_RANKED_MIN);
    return ledger_join(&session->file, &key, failure);
}

// Whether its srun waited for a while, during which another step ended.
static bool has_queued(const struct step_info *step, const struct ledger *ledger, int64_t now_ms)
{
    const char *own = step_text(step, STEP_VARIABLE);
    uint32_t asked;

    if (step_label(step->facts.step_id) || !own ||
        strncmp(own, ASKED_WORD, strlen(ASKED_WORD)) != 0)
        return false;
    own += strlen(ASKED_WORD);
    if (scan_uint32(&own, &asked) < 0)
        return false;

    int64_t asked_ms = now_ms - (wall_ms() - asked * SECOND_MS);
    for (uint32_t i = 0; i < ledger->step_count; i++)
        if (ledger->steps[i].ended && ledger->steps[i].read_ms > asked_ms + QUEUED_MS)
            return true;
    return false;
}

// With the lock held. Returns when the step began.
static int64_t list_step(struct session *session, const struct habits *habits)
{
    const struct step_info *step = &session->step;
    struct ledger *ledger = session->file.ledger;
    struct ledger_step entry = {step->facts.step_id, .task_count = step->facts.task_count};
    struct kept_environment environment;

    entry.start_ms = entry.read_ms = ledger_time(ledger, monotonic_ms());
    snprintf(entry.program, sizeof entry.program, "%s", step->program);
    snprintf(entry.given_name, sizeof entry.given_name, "%s", step->given_name);
    memcpy(entry.cgroup, session->tree.step.path, sizeof entry.cgroup);
    ledger_share_cgroups(ledger, &session->job);
    ledger_limit_metrics(ledger, MIN(step->facts.metric_count, METRIC_COUNT));
    int64_t due_ms = ledger->delivery_due_ms;
    ledger_begin_step(ledger, &entry, session->settings.interval_ms);
    session->has_hastened_delivery = ledger->delivery_due_ms < due_ms;
    scanner_begin(&session->scanner);
    habits_join(&ledger->habits, habits);
    step_environment(step, &environment);
    environment_join(&ledger->environment, &environment);
    if (has_queued(step, ledger, entry.start_ms))
        ledger->habits.traits |= TRAIT_BIT(TRAIT_QUEUED_STEP);
    if (step->facts.step_id == STEP_EXTERN) {
        ledger->job_nodes = step->facts.node_count;
        ledger->node_has_gpus = step_count_gpu_files(step) > 0 || step_is_denied_gpus(step);
    }
    ledger->memory_mib = MAX(ledger->memory_mib, step->facts.memory_mib);
    ledger->core_count = MAX(ledger->core_count, step->core_count);
    return entry.start_ms;
}

// slurm.conf may be on a file server, so it is read without the lock.
static void set_record(const struct session *session)
{
    const struct step_info *step = &session->step;
    struct arena arena = {0};

    if (!is_on_first_node(&step->facts) ||
        (step->facts.step_id != STEP_BATCH && session->file.ledger->record_size > 0))
        return;
    Record *record = environment_record_read(&arena, step);
    if (record) {
        record->limits = site_limits_read(&arena, slurm_conf_path(), step->node, record->partition);
        environment_record_count_threads(record, step);
        if (habits_have(&session->file.ledger->habits, TRAIT_SCRONTAB))
            SET_FIELD(record, is_from_scrontab, true);
    }
    if (record && ledger_take(&session->file)) {
        ledger_set_record(session->file.ledger, record);
        ledger_file_unlock(&session->file);
    }
    arena_free(&arena);
}

// The step's own open file, whose locks last exactly as long as its slurmstepd.
static int open_for_step(const struct session *session)
{
    int fd = ledger_reopen_unmapped(session->file.fd);

    if (fd < 0 || ledger_file_attend(fd, session->step.facts.step_id))
        return fd;
    close(fd);
    return -1;
}

enum join_result session_join(struct session *session, struct agent_answer *answer)
{
    const struct step_facts *facts = &session->step.facts;
    const char *partition = step_text(&session->step, "SLURM_JOB_PARTITION");
    struct failure failure = {"its plugin is of another release than this agent; restart slurmd"};

    if (!sampling_policy_allows(&session->settings, &session->job,
                                facts->step_id == STEP_EXTERN ? NULL
                                : partition                   ? partition
                                                              : ""))
        return JOIN_DECLINED;
    const struct habits habits = step_habits(&session->step);
    open_sources(session);
    if (facts->layout != LEDGER_LAYOUT || join_ledger(session, &failure) < 0 ||
        ((answer->ledger_fd = open_for_step(session)) < 0 && FAIL(&failure, "%m"))) {
        log_message("a step of job %u is not measured: %s", facts->job_id, failure.text);
        session_leave(session);
        return JOIN_FAILED;
    }
    answer->start_ms = list_step(session, &habits);
    ledger_file_unlock(&session->file);
    set_record(session);
    watch_gpus(session);
    watch_programs(session, false);
    if (*session->problem.text)
        log_message("job %u: not measured: %s", facts->job_id, session->problem.text);

    answer->interval_ms = session->settings.interval_ms;
    watch_suspension(session, answer);
    answer->job = session->job_cgroup;
    answer->step = session->step_cgroup;
    // The kernel charges a file's buffer to its first reader.
    cgroup_read(&answer->job);
    cgroup_read(&answer->step);
    cgroup_is_frozen(answer->freezer_fd);
    return JOIN_DONE;
}

enum join_result session_rejoin(struct session *session, int ledger_fd)
{
    if (ledger_reopen(&session->file, ledger_fd) < 0 || !ledger_take(&session->file)) {
        ledger_file_close(&session->file);
        return JOIN_FAILED;
    }
    open_sources(session);
    scanner_resume(&session->scanner);
    const struct ledger_step *listed =
        ledger_find_step(session->file.ledger, session->step.facts.step_id);
    bool is_running = listed && !listed->ended;
    // On v1 the cgroups of a step that has ended are gone, which is no lack of the node's.
    session->has_noted_missing = !is_running;
    ledger_file_unlock(&session->file);
    if (is_running)
        watch_gpus(session);
    if (is_running || !listed) {
        struct agent_answer unsent;
        watch_programs(session, true);
        watch_suspension(session, &unsent);
        if (unsent.freezer_fd >= 0)
            close(unsent.freezer_fd);
    }
    return JOIN_DONE;
}

static void note_missing_details(const struct session *session)
{
    struct ledger *ledger = session->file.ledger;
    const struct values *totals = &ledger->totals;
    const struct {
        bool is_missing;
        const char *reason;
    } details[] = {
        {!values_has(totals, METRIC_CPU_STALL),
         "stalls, which need cgroup v2 and a kernel with PSI turned on"},
        {values_has(totals, METRIC_MEMORY) && !values_has(totals, METRIC_MEMORY_WITH_CACHE),
         "memory spikes between readings, as this kernel has no memory.peak"},
        {values_has(totals, METRIC_MEMORY) && !values_has(totals, METRIC_SWAP),
         "swap, as the kernel does not account for it"},
        {!values_has(totals, METRIC_READ),
         "bytes read and written, as /proc/PID/io cannot be read"},
        {!values_has(totals, METRIC_CPU_MEGACYCLES),
         "CPU frequency, as the kernel does not tell it"},
        {ledger->shape.cores == 0,
         "each core, as the job is not confined to cores of its own (ConstrainCores)"},
        {session->scanner.task_count == 0,
         "each task, which needs JobAcctGatherType=jobacct_gather/cgroup"},
    };

    for (size_t i = 0; i < LENGTH(details); i++)
        if (details[i].is_missing)
            ledger_note_not_measured(ledger, REASON_DETAIL, details[i].reason);
}

void session_note_missing(struct session *session)
{
    struct ledger *ledger = session->file.ledger;

    if (session->has_noted_missing || session->step.facts.step_id == STEP_EXTERN ||
        !ledger_take(&session->file))
        return;
    session->has_noted_missing = true;
    if (*session->problem.text)
        ledger_note_not_measured(ledger, REASON_MAIN, session->problem.text);
    else if (!values_has(&ledger->totals, METRIC_MEMORY))
        ledger_note_not_measured(ledger, REASON_MAIN,
                                 "memory, as the job's cgroup has no memory controller");
    if (session->scanner.counts_cpu)
        ledger_note_not_measured(ledger, REASON_MAIN,
                                 "the last CPU time of processes that no one waited for, "
                                 "as Slurm lacks jobacct_gather/cgroup");
    if (session->scanner.members.dir_fd >= 0)
        note_missing_details(session);
    else
        ledger->incomplete = UINT64_MAX; // the other steps' use would pass for the job's
    ledger_file_unlock(&session->file);
}
