// SPDX-License-Identifier: GPL-2.0-or-later
// --fix and --flags: the advice as a script, or as bare options. All else goes to standard error.
#include <err.h>
#include <string.h>

#include "common/analysis/text/ending.h"
#include "common/analysis/text/notes.h"
#include "query/base/dates.h"
#include "query/script/past_requests.h"
#include "query/script/repeats.h"
#include "query/script/spelling.h"
#include "query/views/groups/rollup.h"
#include "query/views/history.h"
#include "query/views/views.h"

struct fixing {
    const struct options *options;
    struct text_writer err;
    struct batch_script *script; // NULL for --flags without one
    struct rollup rollup;

    // Of the newest run.
    struct text job;
    const char *name;
    struct advice advice;
    struct job_request request;
    double seconds;
    const char *why_not; // if it has no changes
    const char *other_script;
    bool stands_alone; // it is no task of an array, or was named as one

    // Of them all.
    bool is_heterogeneous;
    struct past_requests past;
};

struct offer {
    struct changes changes;
    double seconds; // that a run takes
    const char *why_not;
    bool requests_differ;
};

static const char *why_no_change(struct arena *arena, const struct run_result *run,
                                 const struct rule_limits *limits)
{
    const struct summary *summary = run->summary;

    if (summary_is_live(summary))
        return "it is still running";
    if (summary->request.source == REQUEST_UNKNOWN || !values_has(&summary->totals, METRIC_CPU))
        return "its request or its use is not known";
    if (!summary_succeeded(summary))
        return must(
            arena_printf(arena, "it did not succeed (%s), so it does not show what it needs",
                         *summary_cause(summary).chars ? summary_cause(summary).chars : "unknown"));
    if (!isnan(summary->array_task_id))
        return must(
            arena_printf(arena, "one task cannot size an array; name %.0f", summary->array_job_id));
    if (summary->elapsed_seconds * 1000 < (double)limits[RULE_TOO_MANY_CORES].min_runtime_ms)
        return "it was too short to judge";
    return run->advice.note_count > 0 ? "no other request would mend what its notes say"
                                      : "its request fits what it used";
}

static void take_run(void *context, const struct run_result *run)
{
    struct fixing *fixing = context;
    const struct options *options = fixing->options;
    const struct summary *summary = run->summary;

    fixing->is_heterogeneous |= !isnan(summary->het_job_id);
    past_requests_add(&fixing->past, summary);
    if (fixing->rollup.runs == 0) {
        fixing->name = summary->name ? must(arena_strdup(options->arena, summary->name)) : NULL;
        fixing->request = summary->request;
        fixing->job = format_job_id(summary);
        fixing->advice = run->advice;
        for (struct note *note = fixing->advice.notes;
             note < fixing->advice.notes + run->advice.note_count; note++)
            note->text = must(arena_strdup(options->arena, note->text));
        fixing->seconds = summary->elapsed_seconds;
        fixing->why_not = why_no_change(options->arena, run, fixing->rollup.limits);
        fixing->stands_alone =
            isnan(summary->array_task_id) ||
            (options->job_count > 0 &&
             (options->jobs->id.has_first_task || options->jobs->id.id != summary->array_job_id));
        if (options->script && summary->script &&
            !run_is_of_script(run->arena, summary, options->script))
            fixing->other_script =
                format_printable(options->arena, summary->script, false, SIZE_MAX);
    }
    rollup_add(&fixing->rollup, run);
}

// Says which runs it goes by. Returns false if there are none.
static bool gather(const struct source *source, struct fixing *fixing)
{
    const struct options *options = source->options;
    const char *path = options->script, *name = NULL;
    Query query = source_query(source);

    if (options->job_count > 0 || !path) {
        source_each_run(source, &query, take_run, fixing);
    } else if (script_each_run(source, path, 0, take_run, fixing) == 0) {
        name = fixing->script->job_name && *fixing->script->job_name ? fixing->script->job_name
                                                                     : basename(path);
        name_each_run(source, name, path, false, take_run, fixing);
    }
    size_t runs = fixing->rollup.runs;
    // Small inputs end first.
    if (options->job_count == 0 && path && fixing->name)
        name_each_run(source, fixing->name, path, true, take_run, fixing);
    if (runs == 0 && name)
        warnx("no run of %s has ended since %s; name one, as in --fix SCRIPT JOBID",
              format_name(options->arena, path),
              format_local_time((double)options->filter.since).chars);
    else if (runs == 0)
        source_no_match(source, options->job_count == 1 ? options->jobs : NULL);
    else
        text_write(&fixing->err, TEXT_PARAGRAPH, "Going by %s%s%s%s.",
                   runs == 1 ? "job " : format_text("%zu runs, up to job ", runs).chars,
                   fixing->job.chars, name ? ", named " : "",
                   name ? format_name(options->arena, name) : "");
    if (fixing->rollup.runs > runs)
        text_write(&fixing->err, TEXT_PARAGRAPH,
                   "It also covers %s still running, but only as far as that has come.",
                   format_count((double)(fixing->rollup.runs - runs), "job").chars);
    if (fixing->other_script && options->job_count > 0)
        text_write(&fixing->err, TEXT_PARAGRAPH, "Warning: that job ran another file, %s.",
                   fixing->other_script);
    return runs > 0;
}

static double number_in(const struct batch_script *script, enum slurm_option option,
                        double otherwise)
{
    const struct directive *directive = batch_script_find(script, option);

    return directive ? value_number(option, directive->value) : otherwise;
}

// In CPUs or in GPUs, as far as its lines tell.
static double size_in(const struct batch_script *script, bool is_by_gpus)
{
    double nodes = number_in(script, OPT_NODES, 1);

    if (is_by_gpus)
        return number_in(
            script, OPT_GPUS,
            nodes * number_in(script, OPT_GPUS_PER_NODE, number_in(script, OPT_GRES, NAN)));
    return number_in(script, OPT_NTASKS, nodes * number_in(script, OPT_NTASKS_PER_NODE, 1)) *
           number_in(script, OPT_CPUS_PER_TASK, 1);
}

// Runs on several sizes may be trials, or have inputs of several sizes. Only the user knows, so a
// script keeps the size that it has.
static const struct group_need *choose_need(struct fixing *fixing, const struct job_group *group)
{
    const struct proposal proposal = group_proposal(&fixing->rollup, group);
    const struct scaling *scaling = &proposal.scaling;

    if (scaling->count == 0)
        return proposal.need;
    const char *noun = scaling->is_by_gpus ? "GPU" : "CPU";
    double size = fixing->script ? size_in(fixing->script, scaling->is_by_gpus) : NAN;
    const struct group_need *own = group_need_of_size(group, scaling, size);
    text_write(
        &fixing->err, TEXT_PARAGRAPH,
        "They ran on several sizes. If they did the same work, %s is the one to pick: see "
        "--compare.%s",
        format_count(scaling->pick->size, noun).chars,
        own ? format_text(" This goes by those on the script's %s.", format_count(size, noun).chars)
                  .chars
            : "");
    return own ? own : &group->need;
}

static struct offer offer_for_group(struct fixing *fixing)
{
    struct rollup *rollup = &fixing->rollup;
    size_t count;
    const struct job_group *group = *rollup_groups(rollup, &count);
    const struct group_need *need = choose_need(fixing, group);
    const char *obstacle = group_need_obstacle(need, rollup->limits);

    text_group_notes(&fixing->err, &rollup->arena, group);
    if (obstacle)
        text_write(&fixing->err, TEXT_PARAGRAPH, "%s", obstacle);
    return (struct offer){
        group_need_changes(need, rollup->limits), need->seconds / (double)need->members,
        need->members == 0        ? "their requests are not known"
        : obstacle                ? "no request is known to fit them all"
        : need->succeeded == 0    ? "none has succeeded, so they do not show what they need"
        : !need->has_long_success ? "they were too short to judge"
                                  : "the request fits what they used",
        need->requests_differ};
}

// One run gets what its report says.
static struct offer offer_for_run(struct fixing *fixing)
{
    const struct advice *advice = &fixing->advice;

    for (size_t i = 0; i < advice->note_count; i++)
        if (rules[advice->notes[i].rule].verdict != WASTE || advice->changes.count == 0)
            text_write(&fixing->err, TEXT_NOTE, "%s", advice->notes[i].text);
    for (size_t i = 0; i < advice->script_line_count; i++)
        text_write(&fixing->err, TEXT_PARAGRAPH, "Put this before the program yourself: %s",
                   advice->script_lines[i].chars);
    struct offer offer = {advice->changes, fixing->seconds, fixing->why_not, false};
    if (offer.changes.count > 0 || (fixing->past.from_outside && !fixing->past.has_failure))
        changes_add_kept(&offer.changes, &fixing->request);
    return offer;
}

// What stays as the runs had it still counts where the script says otherwise, or says nothing since
// they had it from the command line.
static bool applies(const struct fixing *fixing, const struct offer *offer,
                    const struct change *change)
{
    const struct batch_script *script = fixing->script;

    if (raised_since(&fixing->past, fixing->script, change))
        return false;
    if (script && change->option <= OPT_TIME &&
        (batch_script_find(script, change->option) ||
         fixing->past.from_outside & OPT_BIT(change->option)))
        return true;
    return change_is_real(change) && !(script && offer->requests_differ &&
                                       strcmp(change->new.chars, "--cpus-per-task=1") == 0);
}

// A flag overrides a line of its own name, but cannot take one out.
static const char *flag_for(const struct rewrite *rewrite, const struct change *change)
{
    const struct text own = format_text("--%s=", slurm_options[rewrite->option].name);

    if (!*change->new.chars && rewrite->option == OPT_GRES)
        return "--gres=none";
    return *change->new.chars &&
                   (!*rewrite->old || strncmp(change->new.chars, own.chars, strlen(own.chars)) == 0)
               ? change->new.chars
               : NULL;
}

static const char *shown(struct arena *arena, const char *option, const char *if_empty)
{
    char *text = must(arena_strdup(arena, option));

    for (char *tab = text; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    return *text ? format_name(arena, text) : if_empty;
}

static void tell_rewrites(struct fixing *fixing, const struct offer *offer,
                          const struct rewrite *rewrites, size_t count)
{
    struct arena *arena = fixing->options->arena;
    int width = (int)strlen("(not set)");

    for (size_t i = 0; i < count; i++)
        width = MAX(width, (int)strlen(shown(arena, rewrites[i].old, "")));
    for (size_t i = 0; i < count; i++)
        text_write(&fixing->err, TEXT_OPTIONS, "%-*s  ->  %s", width,
                   shown(arena, rewrites[i].old, "(not set)"),
                   shown(arena, rewrites[i].new, "(taken out)"));
    for (size_t i = 0; !fixing->options->as_flags && i < offer->changes.count; i++) {
        const struct change *change = &offer->changes.list[i];
        if (change_is_real(change) && fixing->request.on_command_line & OPT_BIT(change->option))
            text_write(&fixing->err, TEXT_PARAGRAPH,
                       "Leave %s off sbatch's command line, which overrides the script.",
                       change->old.chars);
    }
    bool is_whole = true;
    for (size_t i = 0; i < offer->changes.count; i++) {
        const struct directive *line =
            raised_since(&fixing->past, fixing->script, &offer->changes.list[i]);
        if (line)
            text_write(&fixing->err, TEXT_PARAGRAPH, "--%s stays, as it has been raised since.",
                       slurm_options[line->option].name);
        is_whole &= !line;
    }
    if (is_whole)
        text_saving(&fixing->err, &offer->changes, offer->seconds);
    text_cautions(&fixing->err, &offer->changes);
    for (size_t i = 0; fixing->script && i < count; i++)
        warn_of_repeats(&fixing->err, fixing->script, &rewrites[i]);
}

// Why the runs cannot size the script as it is now, or NULL. With a job id, the user has said that
// they can.
static const char *doubt_about(struct fixing *fixing, const struct offer *offer)
{
    const struct batch_script *script = fixing->script;
    const struct options *options = fixing->options;
    bool lowers_any = false;

    if (script->has_foreign_lines && !options->as_flags)
        return "its #PBS or #BSUB lines override any #SBATCH line; use --flags";
    if (script->ignored_line > 0 && script->count == 0)
        return "sbatch took none of its #SBATCH lines; move them up, and run it again";
    if (options->job_count > 0)
        return NULL;
    for (const struct change *change = offer->changes.list;
         change < offer->changes.list + offer->changes.count; change++) {
        const struct directive *line = raised_since(&fixing->past, fixing->script, change);
        if (line)
            return must(arena_printf(options->arena,
                                     "it now has --%s=%s, which is more than those runs had; run "
                                     "it once, or name a job to go by",
                                     slurm_options[line->option].name,
                                     format_name(options->arena, line->value)));
        lowers_any |= change_lowers(&fixing->past, change);
    }
    if (!lowers_any || !edited_since(&fixing->past, script))
        return NULL;
    // Flags are submitted before anyone can read a warning.
    if (options->as_flags)
        return "it was edited after its last run; run it once, or name a job to go by";
    text_write(&fixing->err, TEXT_PARAGRAPH,
               "Warning: it was edited after its last run. If it now does other work, run it once "
               "before you ask for less.");
    return NULL;
}

static void carry_out(struct fixing *fixing, const struct offer *offer)
{
    const struct changes *changes = &offer->changes;
    struct rewrite rewrites[CHANGES_MAX];
    const char *flags = "", *stuck = NULL;
    size_t count = 0;
    bool is_any_real = false;
    const char *doubt = fixing->script ? doubt_about(fixing, offer) : NULL;

    if (doubt) {
        text_write(&fixing->err, TEXT_PARAGRAPH, "Nothing is changed: %s.", doubt);
        return;
    }
    for (const struct change *change = changes->list; change < changes->list + changes->count;
         change++) {
        struct rewrite *rewrite = &rewrites[count];
        *rewrite = (struct rewrite){change->old.chars, change->new.chars, .option = change->option};
        is_any_real |= change_is_real(change);
        if (!applies(fixing, offer, change) ||
            (fixing->script && !batch_script_apply(fixing->script, change, rewrite)))
            continue;
        const char *flag = flag_for(rewrite, change);
        stuck = flag ? stuck : rewrite->old;
        flags = flag ? must(arena_printf(fixing->options->arena, "%s %s", flags, flag)) : flags;
        count++;
    }
    if (count == 0)
        text_write(&fixing->err, TEXT_PARAGRAPH, "Nothing to change: %s.",
                   is_any_real ? "the script already asks for what fits" : offer->why_not);
    else if (fixing->options->as_flags && stuck)
        text_write(&fixing->err, TEXT_PARAGRAPH,
                   "No flags: %s must be taken out, which only --fix can do.",
                   format_name(fixing->options->arena, stuck));
    else
        tell_rewrites(fixing, offer, rewrites, count);
    if (count > 0 && fixing->options->as_flags && !stuck)
        puts(flags + 1);
}

int view_fix(const struct source *source, struct output *out)
{
    const struct options *options = source->options;
    struct batch_script script = {.size = 0};
    struct failure failure;
    struct fixing fixing = {options, plain_text_writer(stderr), options->script ? &script : NULL,
                            .rollup = {source->settings->advice, .grouping = ALL_AS_ONE},
                            .past = past_requests_none()};

    if (options->script &&
        batch_script_read(options->arena, options->script, &script, &failure) < 0)
        refuse(options->script, failure.text);
    if (fixing.script && script.ignored_line > 0)
        text_write(&fixing.err, TEXT_PARAGRAPH,
                   "Warning: sbatch ignores line %zu, as it is indented or follows a command.",
                   script.ignored_line);
    bool has_runs = gather(source, &fixing);
    if (has_runs && (fixing.is_heterogeneous || (fixing.script && script.is_heterogeneous))) {
        text_write(&fixing.err, TEXT_PARAGRAPH,
                   "Nothing to change: each component of a heterogeneous job has its own advice, "
                   "in its report.");
    } else if (has_runs) {
        const struct offer offer = fixing.rollup.runs == 1 && fixing.stands_alone
                                       ? offer_for_run(&fixing)
                                       : offer_for_group(&fixing);
        carry_out(&fixing, &offer);
    }
    if (!options->as_flags)
        batch_script_write(&script, out->writer.stream);
    rollup_free(&fixing.rollup);
    return has_runs ? EXIT_FOUND : EXIT_NO_SUCH_JOB;
}
