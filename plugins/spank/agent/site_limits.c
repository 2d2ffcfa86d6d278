// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/agent/site_limits.h"

#include <string.h>

#include "common/config/slurm_conf.h"
#include "common/util/node_list.h"
#include "common/util/parse.h"

// From the weakest to the strongest.
enum scope { CLUSTER, DEFAULT_LINE, OWN_LINE, SCOPE_COUNT, ELSEWHERE = SCOPE_COUNT };

enum count { CPUS, BOARDS, SOCKETS, CORES, THREADS, MEMORY, RESERVED_MEMORY, COUNT_COUNT };

static const char *const count_keys[COUNT_COUNT] = {
    [CPUS] = "CPUs Procs",
    [BOARDS] = "Boards",
    [SOCKETS] = "Sockets SocketsPerBoard",
    [CORES] = "CoresPerSocket",
    [THREADS] = "ThreadsPerCore",
    [MEMORY] = "RealMemory",
    [RESERVED_MEMORY] = "MemSpecLimit",
};

struct search {
    const char *node, *partition;
    enum scope scope;
    bool in_node_line, node_is_found, partition_is_found;
    uint32_t counts[COUNT_COUNT];
    SiteLimits scopes[SCOPE_COUNT];
};

static bool lists_node(const char *names, const char *node)
{
    struct arena scratch = {0};
    struct node_list list;
    bool is_listed = false;

    if (node_list_expand(&scratch, names, &list) == 0)
        for (size_t i = 0; i < list.count; i++)
            is_listed |= strcmp(list.names[i], node) == 0;
    arena_free(&scratch);
    return is_listed;
}

// A DEFAULT line holds for the lines after it.
static enum scope scope_of(bool is_default, bool is_own, bool *is_found)
{
    enum scope scope = *is_found    ? ELSEWHERE
                       : is_default ? DEFAULT_LINE
                       : is_own     ? OWN_LINE
                                    : ELSEWHERE;
    *is_found |= scope == OWN_LINE;
    return scope;
}

static void begin_line(struct search *search, const struct conf_pair *pair)
{
    bool is_default = is_one_of(pair->value, "DEFAULT");

    search->in_node_line = conf_key_is(pair, "NodeName");
    search->scope = CLUSTER;
    if (search->in_node_line)
        search->scope =
            scope_of(is_default, !search->node_is_found && lists_node(pair->value, search->node),
                     &search->node_is_found);
    else if (conf_key_is(pair, "PartitionName"))
        search->scope = scope_of(is_default, strcmp(pair->value, search->partition) == 0,
                                 &search->partition_is_found);
}

static void read_policy(SiteLimits *limits, const struct conf_pair *pair)
{
    int64_t seconds;
    uint32_t mib;

    if (is_one_of(pair->key, "DefMemPerNode DefMemPerCPU") &&
        parse_uint32(pair->value, &mib) == 0) {
        bool per_cpu = conf_key_is(pair, "DefMemPerCPU") && mib > 0;
        SET_FIELD(limits, default_memory_mib, mib);
        SET_FIELD(limits, default_memory_unit,
                  per_cpu ? MEMORY_UNIT__PER_CPU : MEMORY_UNIT__PER_NODE);
    }
    if (conf_key_is(pair, "MaxMemPerNode") && parse_uint32(pair->value, &mib) == 0)
        SET_FIELD(limits, node_memory_mib, mib);
    if (conf_key_is(pair, "MaxTime"))
        SET_FIELD(limits, max_time_seconds,
                  parse_slurm_time(pair->value, &seconds) < 0 ? 0 : seconds);
    if (is_one_of(pair->key, "OverSubscribe Shared"))
        SET_FIELD(limits, whole_nodes, is_one_of(pair->value, "EXCLUSIVE"));
    if (conf_key_is(pair, "SelectType"))
        SET_FIELD(limits, whole_nodes, is_one_of(pair->value, "select/linear"));
}

static void visit(void *context, const struct conf_pair *pair)
{
    struct search *search = context;

    if (pair->starts_line)
        begin_line(search, pair);
    if (search->scope == ELSEWHERE)
        return;
    if (!search->in_node_line)
        read_policy(&search->scopes[search->scope], pair);
    for (enum count count = 0; search->in_node_line && count < COUNT_COUNT; count++)
        if (is_one_of(pair->key, count_keys[count]))
            parse_uint32(pair->value, &search->counts[count]);
}

static void describe_node(const uint32_t counts[COUNT_COUNT], SiteLimits *limits)
{
    uint32_t product = 1;

    for (enum count count = BOARDS; count <= THREADS; count++)
        product *= MAX(counts[count], 1);
    SET_FIELD(limits, node_cpus, counts[CPUS] ? counts[CPUS] : product);
    if (counts[MEMORY] > counts[RESERVED_MEMORY])
        SET_FIELD(limits, node_memory_mib, counts[MEMORY] - counts[RESERVED_MEMORY]);
}

SiteLimits *site_limits_read(struct arena *arena, const char *conf_path, const char *node,
                             const char *partition)
{
    struct search search = {.node = node, .partition = partition ? partition : ""};
    SiteLimits *limits = arena_message(arena, &site_limits__descriptor);

    if (!limits || slurm_conf_read(conf_path, visit, &search) < 0)
        return NULL;
    if (search.node_is_found)
        describe_node(search.counts, limits);
    uint64_t most_mib = 0;
    if (!search.partition_is_found)
        search.scopes[DEFAULT_LINE] = search.scopes[CLUSTER];
    for (const SiteLimits *scope = search.scopes; scope < search.scopes + SCOPE_COUNT; scope++) {
        if (scope->has_default_memory_mib) {
            SET_FIELD(limits, default_memory_mib, scope->default_memory_mib);
            SET_FIELD(limits, default_memory_unit, scope->default_memory_unit);
        }
        most_mib = scope->has_node_memory_mib ? scope->node_memory_mib : most_mib;
        if (scope->has_max_time_seconds)
            SET_FIELD(limits, max_time_seconds, scope->max_time_seconds);
        if (scope->has_whole_nodes)
            SET_FIELD(limits, whole_nodes,
                      scope->whole_nodes || search.scopes[CLUSTER].whole_nodes);
    }
    if (most_mib > 0 && !(limits->has_node_memory_mib && limits->node_memory_mib < most_mib))
        SET_FIELD(limits, node_memory_mib, most_mib);
    return limits;
}
