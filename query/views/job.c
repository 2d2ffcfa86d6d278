// SPDX-License-Identifier: GPL-2.0-or-later
// Each run by itself, as text, a page, JSON or CSV. A whole array gets its roll-up.
#include <string.h>

#include "query/output/terminal.h"
#include "query/views/groups/rollup.h"
#include "query/views/run/run.h"
#include "query/views/views.h"

#define NEEDS_DETAILS                                                                              \
    (PART_BIT(PART_STEPS) | PART_BIT(PART_TASKS) | PART_BIT(PART_PROCESSES) |                      \
     PART_BIT(PART_PROGRAMS) | PART_BIT(PART_COUNTERS))

#define TASKS_IN_DETAIL 10

struct showing {
    const struct source *source;
    struct output *out;
    const struct wanted_job *job; // NULL if a filter chooses them
    JobId **ids;                  // the job's, and those of the further ranges in its brackets
    size_t id_count;
    bool rolls_up;
    struct rollup arrays;
    struct json_answer json;
    size_t shown, tasks;
    bool may_change;
    bool is_live; // some run that it has seen may change
};

static bool is_of_whole_array(const struct showing *showing, const struct summary *summary)
{
    const struct wanted_job *job = showing->job;

    return job && summary->array_job_id == job->id.id &&
           (showing->id_count > 1 || !job->id.has_first_task ||
            job->id.first_task != job->id.last_task);
}

// Whether its next attempt, or its last readings, are yet to come.
static bool is_awaited(const struct run_result *run)
{
    const struct summary *summary = run->summary;

    return (summary->attempts.later == 0 && summary_state_is(summary, "REQUEUED")) ||
           (!summary->complete && run->now < summary->end_time + RECORD_DELAY_MS / 1000.0);
}

static void show(void *context, const struct run_result *run)
{
    struct showing *showing = context;
    const struct options *options = showing->source->options;
    const struct summary *summary = run->summary;
    bool is_member = showing->rolls_up && is_of_whole_array(showing, summary);

    showing->is_live |=
        !summary->has_record ? !summary_state_is(summary, "UNKNOWN") : is_awaited(run);
    // An array may have tasks that are still pending.
    showing->may_change |= is_member || !showing->job || !summary->has_record || is_awaited(run);
    if (is_member)
        rollup_add(&showing->arrays, run);
    if (options->format == FORMAT_JSON) {
        run_json(&showing->json, run, options);
    } else if (options->format == FORMAT_CSV) {
        run_csv(run, options, showing->shown++ == 0);
    } else if (!is_member && is_of_whole_array(showing, summary) &&
               ++showing->tasks > TASKS_IN_DETAIL) {
        return;
    } else if (options->as_page && !showing->rolls_up) {
        showing->shown++;
        run_show_full(showing->out, run, options, showing->job ? showing->job->step : NULL);
    } else if (!is_member && !options->as_page) {
        if (showing->shown++ > 0)
            output_gap(showing->out);
        run_show_brief(showing->out, run, options, showing->job ? showing->job->step : NULL);
    }
}

static size_t show_runs(struct showing *showing)
{
    const struct options *options = showing->source->options;
    bool is_charted = options->as_page && !showing->rolls_up;
    Query query = source_query(showing->source);

    if (showing->job) {
        query.filter->jobs = showing->ids;
        query.filter->n_jobs = showing->id_count;
    }
    SET_FIELD(&query, series,
              is_charted || options->parts & (PART_BIT(PART_SERIES) | PART_BIT(PART_PLOT)));
    SET_FIELD(&query, details,
              is_charted || options->format == FORMAT_JSON || options->parts & NEEDS_DETAILS ||
                  options->watch_ms > 0);
    return source_each_run(showing->source, &query, show, showing);
}

static size_t show_job(struct showing *showing, size_t index)
{
    const struct options *options = showing->source->options;
    size_t members = showing->arrays.runs;

    showing->job = &options->jobs[index];
    showing->ids = &options->filter.jobs[index];
    for (showing->id_count = 1; index + showing->id_count < options->job_count &&
                                showing->job[showing->id_count].as_typed == showing->job->as_typed;)
        showing->id_count++;
    showing->rolls_up =
        options->format == FORMAT_JSON || (options->format == FORMAT_TEXT && !options->parts);
    size_t count = show_runs(showing);
    bool is_lone_task = options->format == FORMAT_TEXT && count == 1 && showing->arrays.runs == 1 &&
                        members == 0 && options->job_count == showing->id_count &&
                        !rollup_lacks_tasks(&showing->arrays);
    // The first query had no series, in case the id was a whole array's. It was not, so a page asks
    // again with them.
    bool needs_series =
        options->as_page && showing->rolls_up && count > 0 && showing->arrays.runs == members;
    if (is_lone_task)
        rollup_free(&showing->arrays);
    if (is_lone_task || needs_series) {
        showing->rolls_up = false;
        show_runs(showing);
    }
    return count;
}

static void finish_text(struct showing *showing)
{
    const struct source *source = showing->source;
    const char *help_url = source->settings->help_url;
    struct output *out = showing->out;

    if (showing->shown > 0 && showing->arrays.runs > 0)
        output_gap(out);
    rollup_show(out, &showing->arrays);
    if (showing->tasks > TASKS_IN_DETAIL) {
        output_gap(out);
        output_write(out, TEXT_LINE, "These are the latest %d of %zu tasks.%s", TASKS_IN_DETAIL,
                     showing->tasks, output_hint(out, " Name others as 123_4, or see --list."));
    }
    if (showing->is_live ||
        (showing->job && !showing->job->id.has_first_task && rollup_lacks_tasks(&showing->arrays)))
        output_mark_live(out);
    if (showing->shown + showing->arrays.runs > 0 && *help_url) {
        output_gap(out);
        output_link(out, "Help", printable(source->options->arena, help_url, SIZE_MAX));
    }
}

static void finish(struct showing *showing)
{
    const struct source *source = showing->source;

    if (source->options->format == FORMAT_JSON) {
        json_t *rest = json_object();
        if (showing->arrays.runs > 0)
            put(rest, "groups", rollup_json(&showing->arrays));
        json_answer_end(&showing->json, rest);
    } else if (source->options->format == FORMAT_TEXT) {
        finish_text(showing);
    }
    rollup_free(&showing->arrays);
}

int view_job(const struct source *source, struct output *out)
{
    const struct options *options = source->options;
    struct showing showing = {source, out,
                              .arrays = {.limits = source->settings->advice, .grouping = BY_ARRAY},
                              .json.list = "jobs"};
    int status = EXIT_FOUND;

    check_plot_names(options);
    bool is_one_list = options->job_count == 0 || options->sort || options->limit > 0;
    if (is_one_list && show_runs(&showing) == 0)
        status = source_no_match(source, NULL);
    for (size_t i = 0; !is_one_list && i < options->job_count; i += showing.id_count)
        if (show_job(&showing, i) == 0)
            status = source_no_match(source, showing.job);
    finish(&showing);
    return options->watch_ms > 0 && status == EXIT_FOUND && !showing.may_change ? EXIT_JOB_ENDED
                                                                                : status;
}
