// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/source/own_job.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/config/agent_socket.h"
#include "common/metrics/metrics.h"
#include "common/util/buffer.h"
#include "common/util/clock.h"
#include "common/util/parse.h"
#include "common/wire/buckets.h"
#include "common/wire/channel.h"
#include "query/base/die.h"

// For an agent that is busy, and for one that is being replaced.
#define ANSWER_MS (15 * SECOND_MS)
#define RESTART_MS (2 * SECOND_MS)
#define ASK_AGAIN_MS 50

#define ANSWER_MAX_BYTES (64 * MIB)

static bool variable(const char *name, uint32_t *number)
{
    const char *text = getenv(name);
    return text && parse_uint32(text, number) == 0;
}

static bool is_own(const JobId *id, uint32_t own_id)
{
    uint32_t array, task;

    if (!id->has_first_task)
        return id->id + id->het_job_offset == own_id;
    return variable("SLURM_ARRAY_JOB_ID", &array) && variable("SLURM_ARRAY_TASK_ID", &task) &&
           id->id == array && id->first_task == task && id->last_task == task;
}

static bool names_only_a_job(const struct options *options)
{
    Filter bare = FILTER__INIT;

    bare.jobs = options->filter.jobs;
    bare.n_jobs = options->filter.n_jobs;
    return !options->db && options->job_count == 1 &&
           filter__get_packed_size(&options->filter) == filter__get_packed_size(&bare);
}

// Returns whether it is worth another try.
static bool ask(const struct user_question *question, struct arena *arena, struct own_job *job)
{
    const struct sockaddr_un address = {AF_UNIX, USER_SOCKET};
    const struct channel channel = {socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
                                    .deadline = question->asked_ms + ANSWER_MS};
    struct user_answer head;
    bool is_busy = true;

    if (channel.fd < 0)
        return false;
    if (connect(channel.fd, (const struct sockaddr *)&address, sizeof address) < 0) {
        is_busy = errno == EAGAIN ||
                  (errno == ECONNREFUSED && ms_until(question->asked_ms + RESTART_MS) > 0);
    } else if (send(channel.fd, question, sizeof *question, MSG_NOSIGNAL) > 0 &&
               channel_read(&channel, &head, sizeof head) == 0 && head.size <= ANSWER_MAX_BYTES) {
        uint8_t *bytes = must(arena_array(arena, head.size + 1, 1));
        is_busy = channel_read(&channel, bytes, head.size) < 0;
        Run *run = is_busy ? NULL : arena_unpack(arena, &run__descriptor, bytes, head.size);
        if (run && run->n_reports > 0)
            *job = (struct own_job){run, head.is_delivered != 0};
    }
    close(channel.fd);
    return is_busy;
}

bool own_job_is_named(const struct options *options)
{
    uint32_t id;

    return variable("SLURM_JOB_ID", &id) && names_only_a_job(options) &&
           is_own(&options->jobs->id, id);
}

struct own_job own_job_read(const struct options *options)
{
    static struct arena arena;
    static struct own_job job;
    static bool was_asked;
    struct user_question question = {.asked_ms = monotonic_ms()};

    if (!variable("SLURM_JOB_ID", &question.job_id) || !own_job_is_named(options))
        return (struct own_job){0};
    // Some views ask twice.
    if (was_asked && options->watch_ms == 0)
        return job;
    was_asked = true;
    arena_free(&arena);
    job = (struct own_job){0};
    while (ask(&question, &arena, &job) &&
           pause_before(question.asked_ms + ANSWER_MS, ASK_AGAIN_MS))
        continue;
    return job;
}

static Sample *sample_of(struct arena *arena, const Report *report, size_t bucket, struct span span)
{
    Sample *sample = must(arena_message(arena, &sample__descriptor));

    sample->time = (report->start_ms + span.from_ms) / SECOND_MS;
    sample->seconds = (double)(span.to_ms - span.from_ms) / 1000;
    sample->values = must(arena_array(arena, METRIC_COUNT, sizeof(double)));
    FOR_EACH_METRIC (metric) {
        double value = metric_in_series(metric, buckets_value(report->series, bucket, metric),
                                        sample->seconds);
        if (metrics[metric].series.name && isfinite(value)) {
            sample->known |= METRIC_BIT(metric);
            sample->values[sample->n_values++] = value;
        }
    }
    return sample;
}

static NodeSeries *series_of(struct arena *arena, const Report *report)
{
    NodeSeries *series = must(arena_message(arena, &node_series__descriptor));
    size_t count = buckets_count(report->series);
    struct span span;

    series->node = report->node;
    series->samples = must(arena_array(arena, count + 1, sizeof(void *)));
    for (size_t i = 0; i < count; i++)
        if (buckets_span(report->series, i, (struct span){0, report->end_ms}, &span))
            series->samples[series->n_samples++] = sample_of(arena, report, i, span);
    return series;
}

Reply *own_job_reply(struct arena *arena, const struct own_job *job, const Query *query)
{
    Reply *reply = must(arena_message(arena, &reply__descriptor));
    Report *report = job->run->reports[0];
    uint32_t nodes = 0;

    reply->runs = must(arena_array(arena, 1, sizeof(void *)));
    reply->runs[reply->n_runs++] = job->run;
    SET_FIELD(reply, now_ms, wall_ms() - report->clock_step_ms);
    if (query->series) {
        reply->series = must(arena_array(arena, 1, sizeof(void *)));
        reply->series[reply->n_series++] = series_of(arena, report);
    }
    if (variable("SLURM_JOB_NUM_NODES", &nodes) && nodes > 1)
        reply->warning = must(arena_printf(
            arena, "these are the figures of %s alone, as no collector has told the other nodes'",
            report->node));
    return reply;
}
