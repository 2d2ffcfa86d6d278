// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/source/source.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "common/analysis/summary/format.h"
#include "common/store/store.h"
#include "common/util/clock.h"
#include "common/util/parse.h"
#include "common/wire/client.h"
#include "query/base/die.h"
#include "query/output/backlog.h"
#include "query/source/clusters.h"
#include "query/source/columns.h"
#include "query/source/merge.h"
#include "query/source/own_job.h"

// The collector sends something every second while it searches.
#define PATIENCE_MS (30 * SECOND_MS)

struct answer {
    const struct source *source;
    const Query *query;
    const char *cluster; // the one that was asked, or NULL if that is not known
    run_fn *take_run;
    row_fn *take_row;
    void *context;
    struct arena *keep; // for runs that are to outlast their call, or NULL

    int64_t now_ms;
    size_t count;
    uint64_t lacking; // a bit for each of the query's fields that the collector does not know
    struct run_series series; // of the run that is still to come
    struct stash put_off;     // parts of the answer
    struct buffer put_off_places;
};

static void take_run(struct answer *answer, const Run *run)
{
    struct arena scratch = {0}, *arena = answer->keep ? answer->keep : &scratch;

    if (run->n_records + run->n_reports == 0)
        errx(EXIT_UNREACHABLE, "the store has a run with neither a record nor readings");
    struct run_result result = {
        .arena = arena,
        .summary = must(summarize(arena, run, answer->now_ms)),
        .series = &answer->series,
        .now = (double)answer->now_ms / 1000,
    };
    // Names come with the record, which a running job does not have yet.
    if (!result.summary->user)
        result.summary->user = known_user_name((uint32_t)result.summary->uid);
    if (answer->cluster)
        result.summary->cluster = must(arena_strdup(arena, answer->cluster));
    result.summary->is_among_clusters =
        answer->source->settings->collector_count > 1 && answer->cluster;
    result.advice = advise(arena, result.summary, answer->source->settings->advice);
    summary_catch_up(result.summary, result.now);
    answer->take_run(answer->context, &result);
    run_series_free(&answer->series);
    arena_free(&scratch);
}

static void take_row(const struct answer *answer, const Row *row)
{
    struct cell cells[ROW_FIELDS_MAX];
    size_t texts = 0, numbers = 0;

    for (size_t i = 0; i < answer->query->n_fields; i++) {
        bool is_text = row->is_text >> i & 1;
        cells[i] =
            (struct cell){is_text && texts < row->n_texts ? row->texts[texts++] : NULL,
                          !is_text && numbers < row->n_numbers ? row->numbers[numbers++] : NAN};
        if (answer->lacking >> i & 1)
            cells[i] = (struct cell){NULL, NAN};
    }
    answer->take_row(answer->context, cells);
}

static bool needs_this_release(const Query *query)
{
    return query->filter->n_conditions + query->n_having > 0 ||
           (query->totals_by && !is_one_of(query->totals_by, "user account partition"));
}

// A view may ask several questions.
static void warn_once(const char *warning)
{
    static char *last;

    if (last && strcmp(last, warning) == 0)
        return;
    warnx("%s", warning);
    free(last);
    last = strdup(warning);
}

static int take_reply(struct answer *answer, const Reply *reply, struct failure *failure)
{
    if (!reply || reply->error)
        return FAIL(failure, "%s", reply ? reply->error : "the answer cannot be decoded");
    // A collector's first piece has the time.
    if (reply->has_now_ms && !reply->knows_conditions && needs_this_release(answer->query))
        return FAIL(failure,
                    "the collector is of an earlier release, which knows neither conditions "
                    "nor such totals; ask an admin to upgrade it");
    if (reply->warning)
        warn_once(reply->warning);
    if (reply->has_sight)
        source_note_sight(reply->sight);
    answer->now_ms = reply->has_now_ms ? reply->now_ms : answer->now_ms;
    for (size_t i = 0; answer->take_row && i < reply->n_rows; i++, answer->count++)
        take_row(answer, reply->rows[i]);
    for (size_t run = 0, piece = 0; answer->take_run; answer->count++) {
        for (; piece < reply->n_series && reply->series[piece]->run == answer->count; piece++)
            run_series_add(&answer->series, reply->series[piece]);
        if (run == reply->n_runs)
            break;
        take_run(answer, reply->runs[run++]);
    }
    return 0;
}

static int take_part(struct answer *answer, const struct buffer *part, struct failure *failure)
{
    struct arena scratch = {0}, *arena = answer->keep ? answer->keep : &scratch;
    int status = take_reply(
        answer, arena_unpack(arena, &reply__descriptor, part->bytes, part->size), failure);

    arena_free(&scratch);
    return status;
}

// To print a large run's series takes longer than a collector waits. So from the first such run on,
// the answer is only taken in, and is read when it is whole.
static int take_or_put_off(void *context, const struct buffer *part, struct failure *failure)
{
    struct answer *answer = context;

    if (!stash_is_large(&answer->series.stash))
        return take_part(answer, part, failure);
    const struct stashed place = stash_put(&answer->put_off, part);
    MUST_APPEND(&answer->put_off_places, place);
    return 0;
}

static int take_put_off(struct answer *answer, struct failure *failure)
{
    const struct stashed *places = (const struct stashed *)answer->put_off_places.bytes;
    int status = 0;

    for (size_t i = 0; status == 0 && i < answer->put_off_places.size / sizeof *places; i++) {
        struct arena scratch = {0}, *arena = answer->keep ? answer->keep : &scratch;
        status = take_reply(
            answer, stash_get(&answer->put_off, &places[i], 1, arena, &reply__descriptor), failure);
        arena_free(&scratch);
    }
    return status;
}

// A piece lasts only for the call, so one that is to be kept is copied.
static int take_piece(void *context, const Reply *piece, struct failure *failure)
{
    struct answer *answer = context;
    struct buffer part = {0};

    if (!answer->keep)
        return take_reply(answer, piece, failure);
    int status = buffer_append_message(&part, &piece->base) < 0 ? FAIL(failure, "%m")
                                                                : take_part(answer, &part, failure);
    buffer_free(&part);
    return status;
}

static int ask_file(struct answer *answer, const char *path, struct failure *failure)
{
    // Whoever can read the file can read all of it.
    const struct viewer viewer = {.sees_all = true};
    struct store *store = store_open(path, STORE_READ_COPY, failure);
    int status =
        store ? store_answer(store, answer->query, viewer, take_piece, answer, failure) : -1;

    store_close(store);
    return status;
}

// A collector of an earlier release refuses a field that it lacks. The first is asked for in its
// place, and the cell is then unknown. Returns whether there was such a field.
static bool do_without_field(struct answer *answer, Query *query, const struct failure *failure)
{
    uint64_t before = answer->lacking;

    for (size_t i = 1; answer->count == 0 && i < query->n_fields; i++) {
        if (!strstr(failure->text, format_text("it has no field '%s'", query->fields[i]).chars))
            continue;
        query->fields[i] = query->fields[0];
        answer->lacking |= UINT64_C(1) << i;
    }
    return answer->lacking != before;
}

static int ask_collector(struct answer *answer, struct cluster_query *share,
                         struct failure *failure)
{
    Request request = REQUEST__INIT;
    Query query = share->query;
    char *fields[ROW_FIELDS_MAX];
    int status;

    for (size_t i = 0; i < query.n_fields; i++)
        fields[i] = query.fields[i];
    query.fields = fields;
    request.query = &query;
    do {
        const struct client client = {share->collector, &share->site,
                                      .deadline = monotonic_ms() + PATIENCE_MS};
        struct buffer encoded = {0};
        must_succeed(buffer_append_message(&encoded, &request.base));
        status = client_stream(&client, &encoded, PATIENCE_MS, take_or_put_off, answer, failure);
        if (status == 0)
            status = take_put_off(answer, failure);
        stash_free(&answer->put_off);
        buffer_free(&answer->put_off_places);
        buffer_free(&encoded);
    } while (status < 0 && do_without_field(answer, &query, failure));
    return status;
}

// A job that asks about itself does without the collector if need be. Only that has rows.
static int ask_cluster(struct answer *answer, struct cluster_query *share, struct failure *failure)
{
    const struct own_job own =
        share->is_own ? own_job_read(answer->source->options) : (struct own_job){0};
    bool can_stand_in = own.run && answer->take_run;
    int status = can_stand_in && !own.is_delivered ? 0 : ask_collector(answer, share, failure);
    struct arena arena = {0};

    if (can_stand_in && answer->count == 0) {
        run_series_free(&answer->series);
        status = take_piece(answer, own_job_reply(&arena, &own, &share->query), failure);
    }
    arena_free(&arena);
    return status;
}

// `share` is NULL for a store's file.
static size_t ask_one(struct answer answer, struct cluster_query *share)
{
    struct failure failure;

    answer.now_ms = wall_ms();
    answer.cluster = share && *share->site.cluster ? share->site.cluster : NULL;
    if ((share ? ask_cluster(&answer, share, &failure)
               : ask_file(&answer, answer.source->options->db, &failure)) < 0) {
        backlog_finish();
        if (answer.cluster && answer.source->settings->collector_count > 1)
            errx(EXIT_UNREACHABLE, "cluster %s: %s; -M chooses others", answer.cluster,
                 failure.text);
        errx(EXIT_UNREACHABLE, "%s", failure.text);
    }
    run_series_free(&answer.series);
    return answer.count;
}

static size_t ask_and_merge(struct arena *arena, struct answer answer)
{
    struct merge merge;

    merge_begin(&merge, answer.query);

    const struct cluster_queries shares = clusters_share_out(arena, answer.source, &merge.wider);
    for (size_t i = 0; i < shares.count; i++) {
        merge.cluster = shares.list[i].site.cluster;
        ask_one(
            (struct answer){answer.source, &merge.wider, .take_row = merge_add, .context = &merge},
            &shares.list[i]);
    }
    return merge_end(&merge, answer.take_row, answer.context);
}

// Whole runs come cluster by cluster.
static size_t ask(struct answer answer, Query *query)
{
    struct arena arena = {0};
    size_t count = 0;

    answer.query = query;
    if (answer.source->options->db)
        return ask_one(answer, NULL);

    const struct cluster_queries shares = clusters_share_out(&arena, answer.source, query);
    if (shares.count > 1 && answer.take_row)
        count = ask_and_merge(&arena, answer);
    else
        for (size_t i = 0; i < shares.count; i++)
            count += ask_one(answer, &shares.list[i]);
    arena_free(&arena);
    return count;
}

// So that a list's notes are those of the jobs' reports on this host.
static void add_rule_limits(struct arena *arena, const struct settings *settings, Query *query)
{
    query->rule_limits = must(arena_array(arena, RULE_COUNT, sizeof(void *)));
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        const struct rule_limits *set = &settings->advice[rule];
        const struct rule_setting *usual = &rule_defaults[rule];
        if (!set->is_off && set->threshold == usual->threshold &&
            set->min_runtime_ms == usual->min_runtime_ms)
            continue;
        RuleLimits *message = must(arena_message(arena, &rule_limits__descriptor));
        message->rule = must(arena_strdup(arena, usual->name));
        message->is_off = set->is_off;
        message->threshold = set->threshold;
        message->min_runtime_ms = set->min_runtime_ms;
        query->rule_limits[query->n_rule_limits++] = message;
    }
}

Query source_query(const struct source *source)
{
    const struct options *options = source->options;
    Query query = QUERY__INIT;

    query.filter = must(arena_array(options->arena, 1, sizeof *query.filter));
    *query.filter = options->filter;
    if (options->sort)
        columns_order(options->arena, options->sort, options->totals_by != NULL, &query);
    if (options->limit > 0)
        SET_FIELD(&query, limit, options->limit);
    add_rule_limits(options->arena, source->settings, &query);
    return query;
}

size_t source_each_run(const struct source *source, Query *query, run_fn *take, void *context)
{
    return ask((struct answer){source, .take_run = take, .context = context}, query);
}

size_t source_each_row(const struct source *source, Query *query, row_fn *take, void *context)
{
    return ask((struct answer){source, .take_row = take, .context = context}, query);
}

struct choice {
    const JobId *id;
    struct run_result run;
};

static void keep_first_meant(void *context, const struct run_result *run)
{
    struct choice *choice = context;
    const struct summary *kept = choice->run.summary;

    if (!kept || (kept->job_id != choice->id->id && run->summary->job_id == choice->id->id))
        choice->run = *run;
}

struct run_result source_one_run(const struct source *source, struct wanted_job *job)
{
    struct choice choice = {.id = &job->id};
    Query query = source_query(source);
    JobId *id = &job->id;

    query.filter->jobs = &id;
    query.filter->n_jobs = 1;
    ask((struct answer){source, .take_run = keep_first_meant, .context = &choice,
                        .keep = source->options->arena},
        &query);
    return choice.run;
}
