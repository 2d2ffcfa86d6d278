// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/advice/advice.h"

#include "common/analysis/advice/failures.h"
#include "common/analysis/advice/followers.h"
#include "common/analysis/advice/last_success.h"
#include "common/analysis/advice/threads.h"

// A job's full need is known only from a first attempt that succeeded, was not resized, and was
// measured on every node.
static bool shows_its_need(const struct evidence *evidence)
{
    const struct summary *summary = evidence->summary;

    return summary_succeeded(summary) && evidence->is_all_measured && !summary->resized &&
           !(summary->attempt > 1) && isnan(summary->array_task_id);
}

static bool ran_steps(const struct summary *summary)
{
    double steps = 0;

    FOR_EACH_NODE (node, summary)
        steps += fmax(node->step_count, 0);
    return steps > summary->is_batch;
}

// Returns those of the resizes that rest on something unknown, and sets *reason.
static unsigned unsafe_resizes(const struct summary *summary, unsigned resizes, const char **reason)
{
    const struct job_request *request = &summary->request;

    // Less memory or time may break a heap, a script or --time-min, and fewer CPUs an srun.
    if (request->source < REQUEST_RECORDED) {
        bool may_fit_cores =
            !(request->fixed & FIXED_CORES) && !ran_steps(summary) && summary->node_count == 1;
        *reason = "Its options are not known as they were typed, so only safe changes are offered.";
        return resizes & SHRINKING & ~(may_fit_cores ? (unsigned)FIT_CORES : 0);
    }
    // In its grace time, a job's steps are asked to end. If they do so with exit code 0, only
    // Slurm's record tells that it was cut short.
    *reason = "It may have been preempted. If not, jobeff-query has a smaller request.";
    return request->site.gives_grace_time && !summary->has_record &&
                   (ran_steps(summary) || request->wants_warning)
               ? resizes & SHRINKING
               : 0;
}

// Adds the sentence to the first note whose rule would make one of those changes.
static void add_to_note(struct arena *arena, struct advice *advice, unsigned resizes,
                        const char *sentence)
{
    for (struct note *note = advice->notes; sentence && note < advice->notes + advice->note_count;
         note++) {
        if (rules[note->rule].resizes & resizes) {
            const char *longer = arena_printf(arena, "%s %s", note->text, sentence);
            note->text = longer ? longer : note->text;
            return;
        }
    }
}

static void apply_rules(struct evidence *evidence, const struct rule_limits limits[RULE_COUNT],
                        struct advice *advice)
{
    const struct summary *summary = evidence->summary;
    // An allocation in which nothing ran says nothing of what its work would need.
    uint32_t explained = evidence->was_never_used ? ~RULE_BIT(RULE_IDLE) : 0;

    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        const struct rule_info *info = &rules[rule];
        bool is_due = !limits[rule].is_off && !(explained & RULE_BIT(rule)) &&
                      summary->elapsed_seconds * 1000 >= (double)limits[rule].min_runtime_ms;
        const char *text = is_due ? info->check(evidence, limits[rule].threshold) : NULL;
        if (!text)
            continue;
        advice->fired = evidence->fired |= RULE_BIT(rule);
        explained |= info->explains;
        advice->resizes |= info->resizes;
        advice->forbids |= info->forbids;
        if (!isnan(summary->array_task_id) && info->verdict == WASTE) {
            advice->defers_to_array = true;
        } else if (advice->note_count < NOTES_MAX) {
            advice->notes[advice->note_count++] = (struct note){rule, text};
            advice->has_suspect |= info->verdict == SUSPECT;
        }
    }
}

static void resize(const struct evidence *evidence, unsigned resizes,
                   const struct rule_limits limits[RULE_COUNT], struct advice *advice)
{
    const struct summary *summary = evidence->summary;
    const struct size held = size_held(evidence);
    struct size wanted = size_fit(evidence, resizes, limits);
    struct failures failures = {.count = 0};

    failures_add_namesakes(&failures, summary);

    unsigned undone = failures_forbid(&failures, summary->cpus, &held, &wanted);
    if (undone)
        wanted = size_fit(evidence, resizes & ~undone, limits);
    undone |= failures_avoid(&failures, &summary->request, resizes, &held, &wanted);
    advice->changes = resizes & GO_BACK ? changes_going_back(summary, &held)
                                        : changes_between(&summary->request, &held, &wanted, false);
    add_to_note(evidence->arena, advice, undone & (RAISE_MEMORY | RAISE_TIME),
                "Another job of this name did not get by with twice as much.");
    add_to_note(evidence->arena, advice, undone & SHRINKING,
                "But another job of this name has failed with less.");
}

struct advice advise(struct arena *arena, const struct summary *summary,
                     const struct rule_limits limits[RULE_COUNT])
{
    static const unsigned explained[] = {FIT_CORES, FIT_GPUS, FIT_MEMORY, RAISE_MEMORY};
    struct evidence evidence = evidence_gather(arena, summary);
    struct advice advice = {0};
    const char *reason;

    apply_rules(&evidence, limits, &advice);

    unsigned resizes = advice.resizes & ~advice.forbids;
    if (!shows_its_need(&evidence))
        resizes &= ~(unsigned)SHRINKING;
    for (size_t i = 0; i < LENGTH(explained); i++)
        if (resizes & explained[i])
            add_to_note(arena, &advice, explained[i], followers_explain(&evidence, explained[i]));

    unsigned withheld = unsafe_resizes(summary, resizes, &reason);
    resizes &= ~withheld;
    advice.has_suspect &= (resizes & SHRINKING) != 0;
    if (summary_is_live(summary))
        return advice;
    if (resizes != 0)
        resize(&evidence, resizes, limits, &advice);
    if (withheld)
        changes_caution(&advice.changes, format_text("%s", reason));
    if (resizes & SET_THREADS)
        advice.script_line_count = thread_lines(&evidence, advice.script_lines);
    return advice;
}
