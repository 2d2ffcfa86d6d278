// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/reporter.h"

#include <stdlib.h>

#include "common/analysis/text/block.h"
#include "common/util/clock.h"
#include "plugins/spank/log.h"

#define ASK_AGAIN_MS 100
#define ASK_AGAIN_MARGIN_MS 500

// With the lock held.
static void take_launch(struct reporter *reporter)
{
    struct step *step = reporter->step;
    struct launch launch;

    if (step->id != STEP_BATCH || reporter->has_launch)
        return;
    reporter->has_launch = launch_receive(step->launch_sockets, &launch, &reporter->output);
    if (!reporter->has_launch || !step->environment_record)
        return;

    Record environment_record = *step->environment_record;
    environment_record.stdout_path = launch.stdout_path;
    environment_record.work_dir = launch.work_dir;
    if (launch.time_limit_seconds >= 0)
        SET_FIELD(&environment_record, time_limit_seconds, launch.time_limit_seconds);
    if (launch.restart_count >= 0)
        SET_FIELD(&environment_record, restart_count, (uint32_t)launch.restart_count);
    ledger_set_record(reporter->meter->file.ledger, &environment_record);
}

// A request that holds a copy of the ledger. NULL if it cannot be had.
static Request *copy_ledger(struct reporter *reporter, struct arena *arena)
{
    const struct ledger_file *file = &reporter->meter->file;
    Request *request = arena_message(arena, &request__descriptor);

    if (!request || !(request->reports = arena_array(arena, 1, sizeof(void *))) ||
        !ledger_file_lock(file))
        return NULL;
    take_launch(reporter);
    request->reports[request->n_reports++] =
        ledger_report(arena, file->ledger, wall_ms(), monotonic_ms());
    ledger_file_unlock(file);
    return request->reports[0] ? request : NULL;
}

static void acknowledge(const struct reporter *reporter, uint64_t revision, const Reply *reply)
{
    const struct ledger_file *file = &reporter->meter->file;

    if (ledger_file_lock(file)) {
        file->ledger->acknowledged_revision = MAX(file->ledger->acknowledged_revision, revision);
        file->ledger->delivery_ms = MIN(reply->delivery_ms, DELIVERY_MAX_MS);
        ledger_file_unlock(file);
    }
}

static void check_dispatched(struct reporter *reporter)
{
    const Reply *reply;

    if (!sender_is_back(reporter->dispatched, &reply))
        return;
    if (reply)
        acknowledge(reporter, reporter->dispatched_revision, reply);
    reporter_stop(reporter);
}

// Of all the job's steps on the node, the one that gets here first makes the delivery.
static bool take_turn(const struct reporter *reporter, int64_t *next_ms)
{
    const struct ledger_file *file = &reporter->meter->file;
    int64_t now_ms = monotonic_ms();

    *next_ms = now_ms + DELIVERY_MIN_MS;
    if (!ledger_file_lock(file))
        return false;
    struct ledger *ledger = file->ledger;
    int64_t wait_ms = ledger->delivery_due_ms - ledger_time(ledger, now_ms);
    bool has_news = ledger->revision > ledger->acknowledged_revision;
    if (wait_ms > 0)
        *next_ms = now_ms + wait_ms;
    else
        ledger->delivery_due_ms =
            ledger_time(ledger, now_ms + MAX(ledger->delivery_ms, DELIVERY_MIN_MS));
    ledger_file_unlock(file);
    return wait_ms <= 0 && has_news;
}

// Where only some partitions are sampled, an extern step learns that its readings are wanted only
// when another step joins it. That count only rises, so it needs no lock.
static bool may_deliver(const struct reporter *reporter)
{
    return sender_has_collector(reporter->step) &&
           (!*reporter->step->settings.partitions ||
            reporter->meter->file.ledger->steps_started > 0);
}

int64_t reporter_keep_up(struct reporter *reporter)
{
    if (!may_deliver(reporter))
        return INT64_MAX;
    check_dispatched(reporter);
    if (ms_until(reporter->next_turn_ms) > 0 || !take_turn(reporter, &reporter->next_turn_ms) ||
        reporter->dispatched)
        return reporter->next_turn_ms;

    struct arena arena = {0};
    const Request *request = copy_ledger(reporter, &arena);
    if (request) {
        reporter->dispatched = sender_dispatch(reporter->step, request);
        reporter->dispatched_revision = request->reports[0]->revision;
    }
    arena_free(&arena);
    return reporter->next_turn_ms;
}

// What is not delivered stays in the shared ledger, for the next step or the epilog to send.
static const Reply *deliver(struct reporter *reporter, const Request *request, int64_t deadline,
                            struct arena *arena)
{
    struct failure failure;
    const Reply *reply = sender_ask(reporter->step, request, deadline, arena, &failure);

    if (reply) {
        acknowledge(reporter, request->reports[0]->revision, reply);
        return reply;
    }
    failure_describe(&failure, "readings will be sent later: %s", failure.text);
    log_quietly(failure.text);
    if (reporter->meter->file.fd < 0) {
        Request reports_only = *request;
        reports_only.query = NULL;
        sender_spool(&reports_only);
    }
    return NULL;
}

void reporter_step_ended(struct reporter *reporter)
{
    int64_t deadline = monotonic_ms() + SENDER_WAIT_MS;
    struct arena arena = {0};

    // Set before any other step can start on the node, so it needs no lock.
    if (!may_deliver(reporter) || reporter->meter->file.ledger->has_batch_step)
        return;
    const Request *request = copy_ledger(reporter, &arena);
    if (request && deliver(reporter, request, deadline, &arena))
        sender_flush(reporter->step, deadline);
    arena_free(&arena);
}

// After a cancel or a time limit, the other nodes' steps are ending at this very moment.
static bool awaits_other_nodes(const Run *run, uint64_t own_id)
{
    bool has_ended = false, others_run = false;

    for (size_t i = 0; i < run->n_records; i++)
        has_ended |= !run->records[i]->resizing;
    for (size_t i = 0; i < run->n_reports; i++)
        others_run |= run->reports[i]->id != own_id && run->reports[i]->steps_running > 0;
    return has_ended && others_run;
}

// Returns all that the collector knows of this run, or NULL.
static const Run *deliver_and_ask(struct reporter *reporter, Request *request, int64_t deadline,
                                  struct arena *arena)
{
    JobId job = JOB_ID__INIT, *jobs = &job;
    Filter filter = FILTER__INIT;
    Query query = QUERY__INIT;
    Request question = REQUEST__INIT, both = *request;
    const Run *run = NULL;
    struct failure failure;

    job.id = reporter->step->job_id;
    SET_FIELD(&job, report_id, request->reports[0]->id);
    filter.jobs = &jobs;
    filter.n_jobs = 1;
    query.filter = &filter;
    question.query = both.query = &query;

    const Reply *reply = deliver(reporter, &both, deadline, arena);
    while (reply && reply->n_runs > 0) {
        run = reply->runs[0];
        if (!awaits_other_nodes(run, job.report_id) ||
            !pause_before(deadline - ASK_AGAIN_MARGIN_MS, ASK_AGAIN_MS))
            break;
        reply = sender_ask(reporter->step, &question, deadline, arena, &failure);
    }
    return run;
}

static void append_summary(const struct reporter *reporter, const Run *run, const char *unheard,
                           struct arena *arena)
{
    const struct summary *summary = summarize(arena, run, wall_ms());
    struct failure failure;
    char *text = NULL;
    size_t size = 0;
    FILE *stream = summary ? open_memstream(&text, &size) : NULL;

    if (!stream)
        return;
    text_block(stream, summary, unheard, &reporter->step->settings);
    if (fclose(stream) == 0 && output_append(reporter->output, text, &failure) < 0) {
        failure_describe(&failure, "no summary was written: %s", failure.text);
        log_quietly(failure.text);
    }
    free(text);
}

void reporter_job_ended(struct reporter *reporter)
{
    int64_t deadline = monotonic_ms() + SENDER_WAIT_MS;
    bool has_collector = sender_has_collector(reporter->step);
    struct arena arena = {0};
    Request *request = copy_ledger(reporter, &arena);
    const Run *run =
        request && has_collector ? deliver_and_ask(reporter, request, deadline, &arena) : NULL;

    if (request && reporter->output.writer >= 0) {
        Run own = RUN__INIT;
        own.reports = request->reports;
        own.n_reports = request->n_reports;
        const char *unheard =
            has_collector ? "the collector did not answer" : "this cluster has no jobeff collector";
        append_summary(reporter, run ? run : &own, run ? NULL : unheard, &arena);
    }
    if (run)
        sender_flush(reporter->step, deadline);
    arena_free(&arena);
}

void reporter_stop(struct reporter *reporter)
{
    timed_call_release(reporter->dispatched);
    reporter->dispatched = NULL;
}
