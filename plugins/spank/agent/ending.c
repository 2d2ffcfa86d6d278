// SPDX-License-Identifier: GPL-2.0-or-later
// What the agent does while an ending step waits.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/util/clock.h"
#include "common/util/launcher.h"
#include "common/util/log.h"
#include "plugins/spank/agent/launch.h"
#include "plugins/spank/agent/node_settings.h"
#include "plugins/spank/agent/sampling_policy.h"
#include "plugins/spank/agent/sender.h"
#include "plugins/spank/agent/session.h"

#define ASK_AGAIN_MS 100
#define ASK_AGAIN_MARGIN_MS 500

// The step stops waiting long before. A summary much later could land in another run's output.
#define WRITE_MS (10 * SECOND_MS)

static const Reply *ask(const struct session *session, const Request *request, int64_t deadline,
                        struct arena *arena, struct failure *failure)
{
    struct buffer encoded = {0};
    const Reply *reply = NULL;

    if (buffer_append_message(&encoded, &request->base) < 0)
        failure_describe(failure, "out of memory");
    else
        reply = sender_ask(&session->settings.collector, &encoded, deadline, arena, failure);
    buffer_free(&encoded);
    return reply;
}

static const Reply *deliver(struct session *session, const Request *request, int64_t deadline,
                            struct arena *arena)
{
    struct failure failure;

    if (!*session->settings.collector.host || sender_is_in_outage())
        return NULL;
    const Reply *reply = ask(session, request, deadline, arena, &failure);
    if (reply) {
        sender_acknowledge(&session->file, request->reports[0]->revision, reply);
    } else if (ms_until(deadline) < SENDER_WAIT_MS / 2) {
        failure_describe(&failure, "job %u waited in vain, and its readings will be sent later: %s",
                         session->job.job_id, failure.text);
        log_line(failure.text);
    } else {
        log_message("readings will be sent later: %s", failure.text);
    }
    return reply;
}

static Request *own_report(struct session *session, struct arena *arena)
{
    Report *report = sender_report(arena, &session->job, &session->file);
    return report ? request_of_reports(arena, &report, 1) : NULL;
}

void session_deliver(struct session *session)
{
    int64_t deadline = monotonic_ms() + SENDER_WAIT_MS;
    struct arena arena = {0};
    const Request *request = sampling_policy_wants(&session->settings, session->file.ledger)
                                 ? own_report(session, &arena)
                                 : NULL;

    if (request)
        deliver(session, request, deadline, &arena);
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
static const Run *deliver_and_ask(struct session *session, Request *request, int64_t deadline,
                                  struct arena *arena)
{
    JobId job = JOB_ID__INIT, *jobs = &job;
    Filter filter = FILTER__INIT;
    Query query = QUERY__INIT;
    Request question = REQUEST__INIT, both = *request;
    const Run *run = NULL;
    struct failure failure;

    job.id = session->job.job_id;
    SET_FIELD(&job, report_id, request->reports[0]->id);
    filter.jobs = &jobs;
    filter.n_jobs = 1;
    query.filter = &filter;
    question.query = both.query = &query;

    const Reply *reply = deliver(session, &both, deadline, arena);
    while (reply && reply->n_runs > 0) {
        run = reply->runs[0];
        if (!awaits_other_nodes(run, job.report_id) ||
            !pause_before(deadline - ASK_AGAIN_MARGIN_MS, ASK_AGAIN_MS))
            break;
        reply = ask(session, &question, deadline, arena, &failure);
    }
    return run;
}

// Passes on what the program says of a failure. It is the user's process, so it may be stopped.
static void await_writer(pid_t writer, int said, uint32_t job_id)
{
    int64_t deadline = monotonic_ms() + WRITE_MS;
    char text[512] = "";

    if (poll(&(struct pollfd){said, POLLIN, 0}, 1, ms_until(deadline)) <= 0)
        log_message("job %u: its summary could not be written in time", job_id);
    else if (read(said, text, sizeof text - 1) > 0)
        log_message("job %u: no summary was written: %.*s", job_id, (int)strcspn(text, "\n"), text);
    kill(writer, SIGKILL);
    waitpid(writer, NULL, 0);
}

static void write_summary(const struct session *session, const Run *run, const char *unheard,
                          int output)
{
    char program[] = LIBEXECDIR "/jobeff-summary", uid[16], gid[16], config[PATH_MAX];
    char *const arguments[] = {
        program, uid, gid, config, (char *)session->settings.collector.host, (char *)unheard, NULL};
    int input = memfd_create("run", MFD_CLOEXEC), said[2] = {-1, -1};
    struct buffer encoded = {0};
    pid_t writer = -1;

    snprintf(uid, sizeof uid, "%u", session->step.facts.uid);
    snprintf(gid, sizeof gid, "%u", session->step.facts.gid);
    node_settings_path(config);
    if (input >= 0 && buffer_append_message(&encoded, &run->base) == 0 &&
        pwrite(input, encoded.bytes, encoded.size, 0) == (ssize_t)encoded.size &&
        pipe2(said, O_CLOEXEC) == 0)
        writer = spawn(arguments, (int[]){input, output, said[1]}, 3);
    if (writer < 0)
        log_message("job %u: no summary was written: cannot start %s: %m", session->job.job_id,
                    program);
    close(said[1]);
    if (writer >= 0)
        await_writer(writer, said[0], session->job.job_id);
    close(said[0]);
    close(input);
    buffer_free(&encoded);
}

// Their own last reading would come too late for the summary.
static void count_running_steps(const struct session *session)
{
    struct ledger *ledger = session->file.ledger;

    if (!session->tree.is_v2 || !ledger_take(&session->file))
        return;
    for (uint32_t i = 0; i < ledger->step_count; i++)
        if (!ledger->steps[i].ended)
            scanner_count_other_step(&session->scanner, &ledger->steps[i]);
    ledger_file_unlock(&session->file);
}

void session_finish(struct session *session)
{
    int64_t deadline = monotonic_ms() + SENDER_WAIT_MS;
    struct arena arena = {0};
    Run own = RUN__INIT;

    count_running_steps(session);
    Request *request = own_report(session, &arena);
    const Run *run = request ? deliver_and_ask(session, request, deadline, &arena) : NULL;
    int output = launch_take_output(session->launch_socket, session->settings.summary);
    if (request && output >= 0) {
        own.reports = request->reports;
        own.n_reports = request->n_reports;
        write_summary(session, run ? run : &own,
                      run                                 ? ""
                      : *session->settings.collector.host ? "the collector did not answer"
                                                          : "this cluster has no jobeff collector",
                      output);
    }
    if (output >= 0)
        close(output);
    arena_free(&arena);
}
