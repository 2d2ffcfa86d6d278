// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/cli/filters.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/util/accounts.h"
#include "common/util/node_list.h"
#include "common/util/parse.h"
#include "common/util/utf8.h"
#include "query/base/comma_list.h"
#include "query/base/dates.h"
#include "query/base/die.h"

void *with_room(struct arena *arena, void *list, size_t count, size_t size)
{
    if (count & (count - 1))
        return list;
    void *larger = must(arena_array(arena, 2 * count + 1, size));
    return count > 0 ? memcpy(larger, list, count * size) : larger;
}

#define ADD(list, item)                                                                            \
    (filter->list = with_room(arena, filter->list, filter->n_##list, sizeof *filter->list),        \
     filter->list[filter->n_##list++] = (item))

char *stored_form(struct arena *arena, const char *text)
{
    return must(arena_strdup(arena, *text ? must((void *)utf8_repair(arena, text)) : ""));
}

char *state_name(struct arena *arena, const char *typed)
{
    static const char *const states[] = {"BOOT_FAIL BF",  "CANCELLED CA", "COMPLETED CD",
                                         "COMPLETING CG", "DEADLINE DL",  "FAILED F",
                                         "NODE_FAIL NF",  "PREEMPTED PR", "OUT_OF_MEMORY OOM",
                                         "REQUEUED RQ",   "RUNNING R",    "SUSPENDED S",
                                         "TIMEOUT TO",    "UNKNOWN"};

    for (size_t i = 0; i < LENGTH(states); i++)
        if (is_one_of(typed, states[i]))
            return must(arena_printf(arena, "%.*s", (int)strcspn(states[i], " "), states[i]));
    refuse(typed,
           is_one_of(typed, "PENDING PD")
               ? "jobs are not known to jobeff until they start; squeue shows them"
               : "is not a state such as COMPLETED, FAILED, TIMEOUT, OOM, CANCELLED or RUNNING");
}

static void add_item(Filter *filter, struct arena *arena, int option, const char *item)
{
    uint32_t id;

    if (option == 'u' && user_id(item, &id) == 0)
        ADD(uids, id);
    else if (option == 'u')
        ADD(users, stored_form(arena, item));
    else if (option == 'g' && group_id(item, &id) == 0)
        ADD(gids, id);
    else if (option == 'g')
        ADD(groups, stored_form(arena, item));
    else if (option == 'A')
        ADD(accounts, stored_form(arena, item));
    else if (option == 'r')
        ADD(partitions, stored_form(arena, item));
    else if (option == 'q')
        ADD(qos, stored_form(arena, item));
    else if (option == 's')
        ADD(states, state_name(arena, item));
    else
        ADD(names, stored_form(arena, item));
    if (option == FILTER_NAME && strpbrk(item, "*?["))
        ADD(name_patterns, stored_form(arena, item));
}

static void add_nodes(Filter *filter, struct arena *arena, const char *value)
{
    struct node_list list;

    if (node_list_expand(arena, value, &list) < 0 || list.count == 0)
        refuse(value, "is not a list of nodes such as n[1-4],n9");
    for (size_t i = 0; i < list.count; i++)
        ADD(nodes, stored_form(arena, list.names[i]));
}

static void add_folder(Filter *filter, struct arena *arena, const char *path)
{
    char *folder = stored_form(arena, path);

    for (size_t length = strlen(folder); length > 0 && folder[length - 1] == '/';)
        folder[--length] = '\0';
    ADD(work_dirs, folder);
}

// Slurm has the real path, or what --chdir said. The folder may be gone by now.
static void add_work_dir(Filter *filter, struct arena *arena, const char *value)
{
    char path[PATH_MAX];

    if (realpath(value, path))
        add_folder(filter, arena, path);
    if (value[0] == '/')
        add_folder(filter, arena, value);
    else if (*value && getcwd(path, sizeof path))
        add_folder(filter, arena, must(arena_printf(arena, "%s/%s", path, value)));
    else if (filter->n_work_dirs == 0)
        refuse(value, "is not a folder");
}

static int64_t date_of(const char *value)
{
    time_t moment;

    if (parse_date(value, time(NULL), &moment) < 0)
        refuse(value, "is not a date such as 2026-03-01T14:30, 2026-03, 03/01, 14:30, today or 7d");
    return moment;
}

bool filter_add(Filter *filter, struct arena *arena, int option, const char *value)
{
    if (option == 'S') {
        SET_FIELD(filter, since, date_of(value));
    } else if (option == 'E') {
        SET_FIELD(filter, until, date_of(value));
    } else if (option == 'N') {
        add_nodes(filter, arena, value);
    } else if (option == FILTER_WORK_DIR) {
        add_work_dir(filter, arena, value);
    } else if (option == FILTER_NAME || (option < CHAR_MAX && strchr("ugArqs", option))) {
        for (char **item = split_list(arena, value); *item; item++)
            add_item(filter, arena, option, *item);
        if (option == FILTER_NAME && strchr(value, ','))
            add_item(filter, arena, option, value);
    } else {
        return false;
    }
    return true;
}
