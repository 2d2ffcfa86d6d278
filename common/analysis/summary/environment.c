// SPDX-License-Identifier: GPL-2.0-or-later
// The modules and the thread variables that a job ran with.
#include <string.h>

#include "common/analysis/summary/summary.h"
#include "common/config/environment.h"
#include "common/util/utf8.h"

int summarize_environment(struct arena *arena, struct node_summary *node)
{
    for (size_t i = 0; i < node->report_count; i++) {
        const Environment *each = node->reports[i]->environment;
        if (each && (!node->environment || each->weight > node->environment->weight))
            node->environment = each;
    }
    if (!node->environment)
        return 0;

    const Environment *environment = node->environment;
    const char *program = utf8_repair(arena, environment->program);
    if (list_reserve(arena, &node->variables, environment->n_variables,
                     sizeof(struct variable_summary)) < 0)
        return -1;
    for (size_t i = 0; i < environment->n_variables; i++) {
        const char *text = utf8_repair(arena, environment->variables[i]);
        char *value = text ? arena_strdup(arena, text) : NULL;
        const char *name = strsep(&value, "=");
        if (value)
            *LIST_ADD(&node->variables, struct variable_summary) =
                (struct variable_summary){name, value, program};
    }
    return 0;
}

const struct node_summary *summary_environment_node(const struct summary *summary)
{
    const struct node_summary *best = NULL;

    FOR_EACH_NODE (node, summary)
        if (node->environment && (!best || node->environment->weight > best->environment->weight))
            best = node;
    return best;
}

const char *summary_modules(const struct summary *summary)
{
    const struct node_summary *node = summary_environment_node(summary);
    const struct variable_summary *variables = node ? node->variables.items : NULL;

    for (size_t i = 0; node && i < node->variables.count; i++)
        if (strcmp(variables[i].name, MODULES_VARIABLE) == 0 && *variables[i].value)
            return variables[i].value;
    return NULL;
}
