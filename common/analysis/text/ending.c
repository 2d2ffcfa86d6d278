// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/text/ending.h"

#include <math.h>
#include <signal.h>
#include <string.h>

#include "common/analysis/summary/format.h"
#include "common/analysis/summary/numbers.h"
#include "common/analysis/text/signals.h"

static const struct {
    const char *state, *words;
} endings[] = {
    {"CANCELLED", "was cancelled"},
    {"TIMEOUT", "reached its time limit"},
    {"OUT_OF_MEMORY", "ran out of memory"},
    {"NODE_FAIL", "lost a node"},
    {"BOOT_FAIL", "lost a node that failed to boot"},
    {"PREEMPTED", "was preempted"},
    {"REQUEUED", "was requeued"},
    {"DEADLINE", "missed its deadline"},
};

static struct text status_of(struct arena *arena, const struct summary *summary)
{
    if (summary->cancelled_by)
        return format_text("was cancelled by %s", format_name(arena, summary->cancelled_by));
    if (summary->failed_node && summary_state_is(summary, "NODE_FAIL"))
        return format_text("lost its node %s", format_name(arena, summary->failed_node));
    for (size_t i = 0; i < LENGTH(endings); i++)
        if (summary_state_is(summary, endings[i].state))
            return format_text("%s", endings[i].words);
    if (summary->signal > 0 || summary->exit_code > 0)
        return format_text("%s (%s)",
                           !(summary->signal > 0)                  ? "failed"
                           : signal_is_crash((int)summary->signal) ? "crashed"
                                                                   : "was ended",
                           format_status(summary->exit_code, summary->signal).chars);
    if (summary_state_is(summary, "FAILED"))
        return format_text("failed");
    if (summary->exit_code == 0)
        return format_text("finished (exit code 0)");
    return format_text(summary_state_is(summary, "UNKNOWN") ? "was last heard from" : "ended");
}

static bool exited_with_0(const struct summary *summary)
{
    return !summary_was_ended_by_slurm(summary) && summary->exit_code == 0 && summary->signal == 0;
}

static bool leads_with_step(const struct summary *summary)
{
    return exited_with_0(summary) && summary->failed_step.step && !summary_oom_node(summary) &&
           !summary_state_is(summary, "FAILED");
}

static const char *step_failure(struct arena *arena, const struct failed_step *step)
{
    return arena_printf(arena, "failed in step %s (%s%s%s)%s, but exited with code 0", step->step,
                        step->program ? format_name(arena, step->program) : "",
                        step->program ? ", " : "",
                        format_status(step->exit_code, step->signal).chars,
                        step->is_one_of_several ? " and later" : "");
}

// Leads with an OOM kill or a failed step that the job's own status would hide. NULL when memory
// runs out.
static const char *ending_of(struct arena *arena, const struct summary *summary)
{
    bool ended_itself = !summary_was_ended_by_slurm(summary) && !isnan(summary->exit_code);
    bool had_kill = ended_itself && summary_oom_node(summary);

    if (exited_with_0(summary) && had_kill)
        return "ran out of memory, but exited with code 0";
    if (leads_with_step(summary))
        return step_failure(arena, &summary->failed_step);
    return arena_printf(
        arena, "%s%s",
        had_kill && !summary_state_is(summary, "OUT_OF_MEMORY") ? "ran out of memory and " : "",
        status_of(arena, summary).chars);
}

struct text summary_cause(const struct summary *summary)
{
    const struct failed_step *step = &summary->failed_step;

    if (!summary->has_record || summary_succeeded(summary) ||
        summary_state_is(summary, "REQUEUED") ||
        (summary_state_is(summary, "COMPLETED") && !step->step && !summary_oom_node(summary)))
        return (struct text){""};
    if (summary_oom_node(summary) || summary_state_is(summary, "OUT_OF_MEMORY"))
        return format_text("out of memory");
    if (summary_ran_out_of_time(summary))
        return format_text("out of time");
    for (size_t i = 0; i < LENGTH(endings); i++)
        if (summary_state_is(summary, endings[i].state))
            return format_text("%s", endings[i].words +
                                         (strncmp(endings[i].words, "was ", 4) == 0 ? 4 : 0));
    if (leads_with_step(summary))
        return format_text("a step's %s", format_status(step->exit_code, step->signal).chars);
    return summary->exit_code + summary->signal > 0
               ? format_status(summary->exit_code, summary->signal)
               : format_text("failed");
}

// The node whose OOM kill ended the run, or NULL.
static const struct node_summary *fatal_oom_node(const struct summary *summary)
{
    const struct node_summary *node = summary_oom_node(summary);
    bool has_failed = summary->exit_code > 0 || summary->signal > 0 ||
                      (summary->has_record && isnan(summary->exit_code));

    return node && node_reached_memory_limit(node) && has_failed &&
                   !summary_was_ended_by_slurm(summary)
               ? node
               : NULL;
}

// From the job's start. A node's reading may be later than Slurm's end time, so it is capped at
// that.
static struct text time_in_job(const struct summary *summary, double time)
{
    return format_duration(fmin(fmax(time - summary->start_time, 0),
                                round(summary->elapsed_seconds + summary->suspended_seconds)));
}

static const char *course_of(struct arena *arena, const struct summary *summary, bool utf8)
{
    const struct node_summary *killed_on = fatal_oom_node(summary);
    const char *on = summary->node_list ? " on " : "";
    const char *nodes = summary->node_list
                            ? format_printable(arena, summary->node_list, utf8, NAME_CHARACTERS)
                            : "";
    const char *ending = ending_of(arena, summary);
    struct text elapsed = format_duration(summary->elapsed_seconds);

    if (!ending)
        return NULL;
    if (summary_is_live(summary))
        return arena_printf(arena, "%s %s%s%s",
                            summary_state_is(summary, "SUSPENDED") ? "is suspended after"
                                                                   : "has been running for",
                            elapsed.chars, on, nodes);
    if (killed_on)
        return arena_printf(arena, "was killed at its memory limit on %s at %s",
                            format_name(arena, killed_on->name),
                            time_in_job(summary, summary->first_oom_time).chars);
    if (!isnan(summary->start_time))
        return arena_printf(arena, "%s after %s%s%s", ending, elapsed.chars, on, nodes);
    return arena_printf(arena, "%s%s%s%s", ending, summary->has_record ? " and never started" : "",
                        on, nodes);
}

const char *summary_headline(struct arena *arena, const struct summary *summary, bool utf8)
{
    const char *name = format_printable(arena, summary->name, utf8, NAME_CHARACTERS);
    const char *course = course_of(arena, summary, utf8);
    struct text attempt = format_text(", attempt %.0f,", summary->attempt);

    return arena_printf(arena, "Job %s%s%s%s%s %s.", format_job_id(summary).chars,
                        summary->name ? " (" : "", summary->name ? name : "",
                        summary->name ? ")" : "", summary->attempt > 1 ? attempt.chars : "",
                        course ? course : "ended");
}

static void write_oom_kills(struct text_writer *out, struct arena *arena,
                            const struct summary *summary)
{
    const struct node_summary *node = summary_oom_node(summary);
    double kills = values_shown(&summary->totals, METRIC_OOM_KILLS);
    const char *victim = summary->oom_victim ? format_name(arena, summary->oom_victim) : NULL;

    if (!node || !(kills > 0))
        return;
    if (kills > 1 || !fatal_oom_node(summary))
        text_write(
            out, TEXT_PARAGRAPH, "%.0f process%s killed for lack of memory, %son %s by %s.%s%s%s",
            kills, kills == 1 ? " was" : "es were", kills == 1 ? "" : "the first ",
            format_name(arena, node->name), time_in_job(summary, summary->first_oom_time).chars,
            victim ? " That was \"" : "", victim ? victim : "", victim ? "\"." : "");
    else if (victim)
        text_write(out, TEXT_PARAGRAPH, "The process that was killed was \"%s\".", victim);
}

static void write_failed_step(struct text_writer *out, struct arena *arena,
                              const struct summary *summary)
{
    const struct failed_step *step = &summary->failed_step;

    text_write(out, TEXT_PARAGRAPH, "Step %s%s%s%s failed first, %s at %s, with %s.", step->step,
               step->program ? " (" : "", step->program ? format_name(arena, step->program) : "",
               step->program ? ")" : "",
               step->is_node_sure ? format_text("on %s", format_name(arena, step->node)).chars
                                  : "on several nodes",
               time_in_job(summary, step->time).chars,
               format_status(step->exit_code, step->signal).chars);
}

void text_causes(struct text_writer *out, const struct summary *summary)
{
    const struct failed_step *step = &summary->failed_step;
    bool has_step = summary_step_failed_by_itself(summary);
    bool is_step_illegal = has_step && ending_signal(step->exit_code, step->signal) == SIGILL;
    struct arena arena = {0};

    write_oom_kills(out, &arena, summary);
    if (has_step && !leads_with_step(summary))
        write_failed_step(out, &arena, summary);
    if (is_step_illegal || ending_signal(summary->exit_code, summary->signal) == SIGILL)
        text_write(out, TEXT_PARAGRAPH,
                   "That suggests a build for a newer CPU than %s has, as with -march=native. "
                   "Build it on such a node, or ask for newer ones.",
                   is_step_illegal            ? format_name(&arena, step->node)
                   : summary->node_count == 1 ? format_name(&arena, summary->nodes->name)
                                              : "its node");
    arena_free(&arena);
}
