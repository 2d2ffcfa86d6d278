// SPDX-License-Identifier: GPL-2.0-or-later
// Whose job it was, what it held, when it ran, and with what.
#include <string.h>

#include "common/config/environment.h"
#include "query/base/dates.h"
#include "query/base/die.h"
#include "query/output/terminal.h"
#include "query/views/run/parts.h"

#define VALUE_COLUMNS 28
#define FEW_MODULES 5

static void add_fact(struct arena *arena, struct facts *facts, const char *label, const char *value)
{
    if (strcmp(value, "-") != 0) {
        facts->labels[facts->count] = label;
        facts->values[facts->count++] = must(arena_strdup(arena, value));
    }
}

static struct facts who_and_what(struct arena *arena, const struct summary *summary)
{
    struct facts facts = {0};
    double memory = summary->memory_allocated_bytes;

    add_fact(arena, &facts, "State", printable(arena, summary->state, VALUE_COLUMNS));
    add_fact(arena, &facts, "User",
             summary->user ? printable(arena, summary->user, VALUE_COLUMNS)
                           : format_text("uid %.0f", summary->uid).chars);
    add_fact(arena, &facts, "Account", printable(arena, summary->account, VALUE_COLUMNS));
    add_fact(arena, &facts, "Partition", printable(arena, summary->partition, VALUE_COLUMNS));
    add_fact(arena, &facts, "QOS", printable(arena, summary->qos, VALUE_COLUMNS));
    add_fact(arena, &facts, "Cluster", printable(arena, summary->cluster, VALUE_COLUMNS));
    if (!isnan(summary->cpus))
        add_fact(
            arena, &facts, "Held",
            format_text("%s%s%s on %s", format_count(summary->cpus, "CPU").chars,
                        summary->gpu_count > 0 ? ", " : "",
                        summary->gpu_count > 0 ? format_count(summary->gpu_count, "GPU").chars : "",
                        format_count(summary->nodes_held, "node").chars)
                .chars);
    add_fact(arena, &facts, "Memory",
             summary->cpus > 1 && !isnan(memory)
                 ? format_text("%s, %s per CPU", format_size(memory).chars,
                               format_size(memory / summary->cpus).chars)
                       .chars
                 : format_size(memory).chars);
    return facts;
}

static struct facts when(struct arena *arena, const struct summary *summary)
{
    struct facts facts = {0};
    double used = values_shown(&summary->totals, METRIC_CPU);

    add_fact(arena, &facts, "Submitted", format_local_time(summary->submit_time).chars);
    add_fact(arena, &facts, "Queue wait",
             format_duration(summary->start_time - summary->submit_time).chars);
    add_fact(arena, &facts, "Started", format_local_time(summary->start_time).chars);
    add_fact(arena, &facts, "Ended", format_local_time(summary->end_time).chars);
    if (!summary->complete)
        add_fact(arena, &facts, "Last read", format_local_time(summary->last_reading_time).chars);
    add_fact(arena, &facts, "Run time", format_duration(summary->elapsed_seconds).chars);
    add_fact(arena, &facts, "Time limit",
             summary->time_unlimited ? "unlimited"
                                     : format_duration(summary->time_limit_seconds).chars);
    if (!isnan(summary->cpu_efficiency))
        add_fact(arena, &facts, "CPU time",
                 format_text("%s of %s", format_duration(used).chars,
                             format_duration(summary->cpu_measured_seconds).chars)
                     .chars);
    return facts;
}

void show_facts(struct output *out, const struct run_result *run)
{
    const struct summary *summary = run->summary;
    const struct facts left = who_and_what(run->arena, summary), right = when(run->arena, summary);

    output_facts(out, &left, &right);
    if (summary->stdout_path)
        output_write(out, TEXT_LINE, "Output     %s",
                     printable(run->arena, summary->stdout_path, SIZE_MAX));
}

// The last to be loaded are those that the user named.
static const char *module_list(struct arena *arena, const char *modules, size_t most)
{
    char *list = must(arena_strdup(arena, modules));
    const char *start = list;
    size_t count = 1;

    for (char *colon; (colon = strrchr(list, ':')); count++) {
        start = count == most ? colon + 1 : start;
        *colon = ' ';
    }
    return count <= most
               ? list
               : must(arena_printf(arena, "%s, and %zu more (--programs)", start, count - most));
}

void show_environment(struct output *out, const struct run_result *run, bool all)
{
    const struct node_summary *node = summary_environment_node(run->summary);
    const struct variable_summary *variables = node ? node->variables.items : NULL;
    struct arena *arena = run->arena;
    const char *list = "";

    if (!node || node->variables.count == 0)
        return;
    for (const struct variable_summary *each = variables; each < variables + node->variables.count;
         each++)
        list =
            must(strcmp(each->name, MODULES_VARIABLE) == 0
                     ? arena_printf(arena, "%s the modules %s;", list,
                                    module_list(arena, each->value, all ? SIZE_MAX : FEW_MODULES))
                     : arena_printf(arena, "%s %s=%s;", list, each->name, each->value));
    list = printable(arena, list, SIZE_MAX);
    if (variables->program)
        output_write(out, TEXT_OMISSION, "Its program %s ran with%.*s.",
                     printable(arena, variables->program, NAME_CHARACTERS), (int)strlen(list) - 1,
                     list);
    else
        output_write(out, TEXT_OMISSION, "Its script began with%.*s.", (int)strlen(list) - 1, list);
}
