// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/agent/site_limits.h"

#include <stdio.h>
#include <string.h>

#include "common/config/slurm_conf.h"
#include "common/util/cpu_list.h"
#include "common/util/node_list.h"
#include "common/util/parse.h"

// From the weakest to the strongest.
enum scope { CLUSTER, DEFAULT_LINE, OWN_LINE, SCOPE_COUNT, ELSEWHERE = SCOPE_COUNT };

enum key {
    CPUS,
    BOARDS,
    SOCKETS,
    CORES,
    THREADS,
    MEMORY,
    RESERVED_MEMORY,
    RESERVED_CORES,
    RESERVED_CPUS,
    NODE_KEY_COUNT,
    DEFAULT_MEMORY = NODE_KEY_COUNT,
    MOST_MEMORY,
    MOST_CPUS,
    MOST_TIME,
    LEAST_NODES,
    CPUS_PER_GPU,
    GRACE_TIME,
    WHOLE_NODES,
    SELECT_TYPE,
    SELECT_UNIT,
    QOS,
    ENFORCED,
    SUBMIT_PLUGINS,
    PARTITION_CHECK,
    KEY_COUNT
};

// The names in one row replace each other.
static const char *const key_names[KEY_COUNT] = {
    [CPUS] = "CPUs Procs",
    [BOARDS] = "Boards",
    [SOCKETS] = "Sockets SocketsPerBoard",
    [CORES] = "CoresPerSocket",
    [THREADS] = "ThreadsPerCore",
    [MEMORY] = "RealMemory",
    [RESERVED_MEMORY] = "MemSpecLimit",
    [RESERVED_CORES] = "CoreSpecCount",
    [RESERVED_CPUS] = "CpuSpecList",
    [DEFAULT_MEMORY] = "DefMemPerNode DefMemPerCPU",
    [MOST_MEMORY] = "MaxMemPerNode MaxMemPerCPU",
    [MOST_CPUS] = "MaxCPUsPerNode",
    [MOST_TIME] = "MaxTime",
    [LEAST_NODES] = "MinNodes",
    [CPUS_PER_GPU] = "DefCpuPerGPU",
    [GRACE_TIME] = "GraceTime",
    [WHOLE_NODES] = "OverSubscribe Shared Exclusive",
    [SELECT_TYPE] = "SelectType",
    [SELECT_UNIT] = "SelectTypeParameters",
    [QOS] = "QOS",
    [ENFORCED] = "AccountingStorageEnforce",
    [SUBMIT_PLUGINS] = "JobSubmitPlugins",
    [PARTITION_CHECK] = "EnforcePartLimits",
};

struct setting {
    char value[128];
    bool is_set, is_per_cpu;
};

struct search {
    const char *node, *partition;
    enum scope scope;
    bool in_node_line, node_is_found, partition_is_found;
    struct setting settings[SCOPE_COUNT][KEY_COUNT];
};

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
            scope_of(is_default, !search->node_is_found && node_list_has(pair->value, search->node),
                     &search->node_is_found);
    else if (conf_key_is(pair, "PartitionName"))
        search->scope = scope_of(is_default, strcmp(pair->value, search->partition) == 0,
                                 &search->partition_is_found);
}

static bool means_whole_nodes(const char *value)
{
    return is_one_of(value, "EXCLUSIVE NODE TOPO");
}

static void visit(void *context, const struct conf_pair *pair)
{
    struct search *search = context;

    if (pair->starts_line)
        begin_line(search, pair);
    for (enum key key = 0; search->scope != ELSEWHERE && key < KEY_COUNT; key++) {
        struct setting *setting = &search->settings[search->scope][key];
        // "Exclusive=NODE OverSubscribe=NO" is whole nodes.
        bool adds_nothing =
            key == WHOLE_NODES && search->scope == OWN_LINE && means_whole_nodes(setting->value);
        if (search->in_node_line != (key < NODE_KEY_COUNT) ||
            !is_one_of(pair->key, key_names[key]) || adds_nothing)
            continue;
        *setting = (struct setting){.is_set = true, .is_per_cpu = strcasestr(pair->key, "PerCPU")};
        snprintf(setting->value, sizeof setting->value, "%s", pair->value);
    }
}

// A DEFAULT line says nothing of a node or a partition that slurm.conf does not have.
static const struct setting *setting_of(const struct search *search, enum key key)
{
    bool is_found = key < NODE_KEY_COUNT ? search->node_is_found : search->partition_is_found;
    enum scope scope = is_found ? OWN_LINE : CLUSTER;

    while (scope > CLUSTER && !search->settings[scope][key].is_set)
        scope--;
    return &search->settings[scope][key];
}

static const char *text_of(const struct search *search, enum key key)
{
    return setting_of(search, key)->value;
}

// 0 if there is none, as for UNLIMITED.
static uint32_t number_of(const struct search *search, enum key key)
{
    uint32_t number;

    return parse_uint32(text_of(search, key), &number) == 0 ? number : 0;
}

static uint32_t within(uint32_t number, uint32_t limit)
{
    return limit > 0 ? MIN(number, limit) : number;
}

static void describe_node(const struct search *search, SiteLimits *limits)
{
    uint32_t threads = MAX(number_of(search, THREADS), 1), cores = 1;

    for (enum key key = BOARDS; key <= CORES; key++)
        cores *= MAX(number_of(search, key), 1);

    uint32_t cpus = number_of(search, CPUS) ? number_of(search, CPUS) : cores * threads;
    uint32_t cpus_per_core = cpus == cores ? 1 : threads;
    uint32_t reserved = number_of(search, RESERVED_CORES) * cpus_per_core +
                        cpu_list_parse(text_of(search, RESERVED_CPUS), &(cpu_set_t){0});
    uint32_t mib =
        (uint32_t)less_or_0(number_of(search, MEMORY), number_of(search, RESERVED_MEMORY));

    SET_FIELD(limits, node_cpus,
              within((uint32_t)less_or_0(cpus, reserved), number_of(search, MOST_CPUS)));
    // With CR_CPU, a job can hold part of a core.
    SET_FIELD(limits, cpus_per_core,
              strcasestr(text_of(search, SELECT_UNIT), "CR_CPU") ? 1 : cpus_per_core);
    SET_FIELD(limits, threads_per_cpu, threads / cpus_per_core);
    if (mib > 0)
        SET_FIELD(limits, node_memory_mib,
                  setting_of(search, MOST_MEMORY)->is_per_cpu
                      ? mib
                      : within(mib, number_of(search, MOST_MEMORY)));
}

static void describe_partition(const struct search *search, SiteLimits *limits)
{
    const struct setting *memory = setting_of(search, DEFAULT_MEMORY);
    const char *enforced = text_of(search, ENFORCED);
    uint32_t mib = number_of(search, DEFAULT_MEMORY);
    int64_t seconds;

    if (memory->is_set) {
        SET_FIELD(limits, default_memory_mib, mib);
        SET_FIELD(limits, default_memory_unit,
                  memory->is_per_cpu && mib > 0 ? MEMORY_UNIT__PER_CPU : MEMORY_UNIT__PER_NODE);
    }
    if (setting_of(search, MOST_MEMORY)->is_per_cpu)
        SET_FIELD(limits, max_mib_per_cpu, number_of(search, MOST_MEMORY));
    if (parse_slurm_time(text_of(search, MOST_TIME), &seconds) == 0)
        SET_FIELD(limits, max_time_seconds, seconds);
    SET_FIELD(limits, min_nodes,
              search->partition_is_found ? MAX(number_of(search, LEAST_NODES), 1) : 0);
    // Only what is true takes room in the store.
    limits->has_whole_nodes = limits->whole_nodes =
        means_whole_nodes(text_of(search, WHOLE_NODES)) ||
        is_one_of(text_of(search, SELECT_TYPE), "select/linear");
    limits->has_gives_cpus_per_gpu = limits->gives_cpus_per_gpu =
        number_of(search, CPUS_PER_GPU) > 0;
    limits->has_gives_grace_time = limits->gives_grace_time = number_of(search, GRACE_TIME) > 0;
    limits->has_limits_more = limits->limits_more =
        *text_of(search, QOS) || *text_of(search, SUBMIT_PLUGINS) ||
        (*enforced && !is_one_of(enforced, "0 none associations wckeys"));
    limits->has_checks_all_partitions = limits->checks_all_partitions =
        is_one_of(text_of(search, PARTITION_CHECK), "ALL YES");
}

SiteLimits *site_limits_read(struct arena *arena, const char *conf_path, const char *node,
                             const char *partition)
{
    struct search search = {.node = node, .partition = partition ? partition : ""};
    SiteLimits *limits = arena_message(arena, &site_limits__descriptor);

    if (!limits || slurm_conf_read(conf_path, visit, &search) < 0)
        return NULL;
    if (search.node_is_found)
        describe_node(&search, limits);
    describe_partition(&search, limits);
    return limits;
}
