// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/text/ending.h"

#include <math.h>
#include <signal.h>

#include "common/analysis/summary/format.h"
#include "common/analysis/summary/numbers.h"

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

static const struct {
    int code;
    const char *words;
} causes[] = {
    {126, ": a command could not be run"},
    {127, ": a command was not found"},
    {SHELL_SIGNAL_BASE + SIGILL, ": an illegal instruction"},
    {SHELL_SIGNAL_BASE + SIGABRT, ": an abort"},
    {SHELL_SIGNAL_BASE + SIGBUS, ": a bus error"},
    {SHELL_SIGNAL_BASE + SIGFPE, ": an arithmetic error"},
    {SHELL_SIGNAL_BASE + SIGSEGV, ": a segmentation fault"},
};

static const char *cause_of(double code)
{
    for (size_t i = 0; i < LENGTH(causes); i++)
        if (causes[i].code == code)
            return causes[i].words;
    return "";
}

static struct text status_of(struct arena *arena, const struct summary *summary)
{
    if (summary->cancelled_by)
        return format_text("was cancelled by %s", format_name(arena, summary->cancelled_by));
    if (summary->failed_node && summary_state_is(summary, "NODE_FAIL"))
        return format_text("lost its node %s", format_name(arena, summary->failed_node));
    for (size_t i = 0; i < LENGTH(endings); i++)
        if (summary_state_is(summary, endings[i].state))
            return format_text("%s", endings[i].words);
    if (summary->signal > 0 && *cause_of(SHELL_SIGNAL_BASE + summary->signal))
        return format_text("crashed (signal %.0f%s)", summary->signal,
                           cause_of(SHELL_SIGNAL_BASE + summary->signal));
    if (summary->signal > 0)
        return format_text("was ended by signal %.0f", summary->signal);
    if (summary->exit_code > 0)
        return format_text("failed (exit code %.0f%s)", summary->exit_code,
                           cause_of(summary->exit_code));
    if (summary_state_is(summary, "FAILED"))
        return format_text("failed");
    if (summary->exit_code == 0)
        return format_text("finished (exit code 0)");
    return format_text(summary_state_is(summary, "UNKNOWN") ? "was last heard from" : "ended");
}

static bool was_ended_by_slurm(const struct summary *summary)
{
    return summary->has_record && !summary_state_is(summary, "COMPLETED") &&
           !summary_state_is(summary, "FAILED") && !summary_state_is(summary, "OUT_OF_MEMORY");
}

static const char *step_failure(struct arena *arena, const struct failed_step *step)
{
    bool has_signal = step->signal > 0;

    return arena_printf(arena, "failed in step %s (%s%s%s %.0f%s)%s, but exited with code 0",
                        step->step, step->program ? format_name(arena, step->program) : "",
                        step->program ? ", " : "", has_signal ? "signal" : "exit code",
                        has_signal ? step->signal : step->exit_code,
                        cause_of(has_signal ? SHELL_SIGNAL_BASE + step->signal : step->exit_code),
                        step->is_one_of_several ? " and later" : "");
}

// Leads with an OOM kill or a failed step that the job's own status would hide. NULL when memory
// runs out.
static const char *ending_of(struct arena *arena, const struct summary *summary)
{
    bool ended_itself = !was_ended_by_slurm(summary) && !isnan(summary->exit_code);
    bool exited_0 = ended_itself && summary->exit_code == 0 && summary->signal == 0;
    bool had_kill = ended_itself && summary_oom_node(summary);

    if (exited_0 && had_kill)
        return "ran out of memory, but exited with code 0";
    if (exited_0 && summary->failed_step.step && !summary_state_is(summary, "FAILED"))
        return step_failure(arena, &summary->failed_step);
    return arena_printf(
        arena, "%s%s",
        had_kill && !summary_state_is(summary, "OUT_OF_MEMORY") ? "ran out of memory and " : "",
        status_of(arena, summary).chars);
}

// The node whose OOM kill ended the run, or NULL.
static const struct node_summary *fatal_oom_node(const struct summary *summary)
{
    const struct node_summary *node = summary_oom_node(summary);
    bool has_failed = summary->exit_code > 0 || summary->signal > 0 ||
                      (summary->has_record && isnan(summary->exit_code));

    return node && node_reached_memory_limit(node) && has_failed && !was_ended_by_slurm(summary)
               ? node
               : NULL;
}

// The first OOM kill's time from the job's start. The reading that saw it may be later than Slurm's
// end time, so it is capped at that.
static struct text oom_time(const struct summary *summary)
{
    return format_duration(fmin(fmax(summary->first_oom_time - summary->start_time, 0),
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
                            format_name(arena, killed_on->name), oom_time(summary).chars);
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

void text_oom_kills(struct text_writer *out, const struct summary *summary)
{
    const struct node_summary *node = summary_oom_node(summary);
    double kills = values_shown(&summary->totals, METRIC_OOM_KILLS);
    struct arena arena = {0};

    if (node && kills > 0 && !(kills == 1 && fatal_oom_node(summary)))
        text_write(out, TEXT_PARAGRAPH, "%.0f process%s killed for lack of memory, %son %s by %s.",
                   kills, kills == 1 ? " was" : "es were", kills == 1 ? "" : "the first ",
                   format_name(&arena, node->name), oom_time(summary).chars);
    arena_free(&arena);
}
