// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/summary/job_request.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "common/util/base.h"
#include "common/util/parse.h"

#define DEFAULT_WARNING_SECONDS 60

static void take_slurms_figures(const JobRequest *message, struct job_request *request)
{
    request->source = REQUEST_ALLOCATED;
    request->tasks = message->tasks;
    request->tasks_per_node = message->tasks_per_node;
    request->cpus_per_task = message->cpus_per_task;
    request->cpus_per_gpu = message->cpus_per_gpu;
    request->exclusive = message->exclusive;
    request->memory_mib = message->memory_mib;
    request->memory_unit = message->memory_unit <= MEMORY_UNIT__PER_GPU ? message->memory_unit : 0;
    request->memory_is_default = message->memory_is_default;
    request->wants_warning = message->wants_warning;
}

// Slurm's record does not tell a site's default for GPUs from an option, nor a partition of whole
// nodes from --exclusive.
static void take_untyped(const JobRequest *message, bool knows_site, struct job_request *request)
{
    bool is_whole = message->has_time_min_seconds && message->has_warning_seconds;
    // MaxMemPerCPU turns one CPU with much memory into several, each with over half of that limit.
    bool may_be_divided =
        request->memory_unit == MEMORY_UNIT__PER_CPU && request->cpus_per_task > 1 &&
        (!knows_site || 2.0 * (double)request->memory_mib * MIB > request->site.max_memory_per_cpu);

    request->fixed = FIXED_GPUS;
    if (request->memory_unit == MEMORY_UNIT__PER_GPU || may_be_divided)
        request->fixed |= FIXED_MEMORY | FIXED_CORES;
    else if (message->has_memory_is_default && !message->memory_is_default)
        request->given |= OPT_BIT(memory_option_of(request->memory_unit));
    if (!is_whole || !knows_site) {
        // CPUs for each task can go down by themselves only beside a --mem.
        bool is_plain = request_gives(request, OPT_MEM) && !message->exclusive &&
                        !message->has_gpu_option && request->cpus_per_task > 1;
        request->fixed |= is_plain ? FIXED_TASKS : FIXED_CORES;
        return;
    }
    request->source = REQUEST_RECORDED;
    request->given |= request->cpus_per_task > 1 ? OPT_BIT(OPT_CPUS_PER_TASK) : 0;
    if (message->is_coupled || message->exclusive || message->has_gpu_option)
        request->fixed |= FIXED_CORES;
    request->exclusive = false;
    request->time_min_seconds = message->time_min_seconds;
    request->warning_signal = message->warning_signal;
    request->warning_seconds = message->warning_seconds;
}

// Slurm spells a size in MiB, or with the largest unit that leaves it whole.
static uint64_t read_mib(const char *text)
{
    static const char units[] = "GTP";
    uint32_t number = 0;

    scan_uint32(&text, &number);

    const char *unit = *text ? strchr(units, *text) : NULL;
    return (uint64_t)number << (unit ? 10 * (unit - units + 1) : 0);
}

static void take_memory(const struct typed_options *typed, struct job_request *request)
{
    request->memory_is_default = true;
    if (request->memory_unit == MEMORY_UNIT__PER_GPU)
        request->memory_unit = MEMORY_UNIT__PER_NODE;
    for (MemoryUnit unit = MEMORY_UNIT__PER_NODE; unit <= MEMORY_UNIT__PER_GPU; unit++) {
        if (!request_gives(request, memory_option_of(unit)))
            continue;
        request->memory_unit = unit;
        request->memory_mib = read_mib(typed->values[memory_option_of(unit)]);
        request->memory_is_default = false;
    }
}

static bool append(char *text, size_t size, const char *format, const char *part)
{
    size_t used = strlen(text);

    return (size_t)snprintf(text + used, size - used, format, part) < size - used;
}

// Reads "a100:2", "2" or "a100". Returns false if it does not fit.
static bool take_gpu_count(const char *text, struct job_request *request)
{
    const char *colon = strrchr(text, ':'), *last = colon ? colon + 1 : text;
    bool has_count = parse_uint32(last, &request->gpus) == 0;
    char type[sizeof request->gpu_start];
    int length = (int)(has_count ? (size_t)(last - text) : strlen(text));

    request->gpus = has_count ? request->gpus : 1;
    snprintf(type, sizeof type, "%.*s%s", length, text, !has_count && *text ? ":" : "");
    return append(request->gpu_start, sizeof request->gpu_start, "%s", type);
}

// Returns how many of its items are GPUs, or -1 if it is too long to keep.
static int take_gres(const char *list, struct job_request *request)
{
    char copy[TYPED_MAX_BYTES], *rest = copy;
    bool fits = true;
    int count = 0;

    snprintf(copy, sizeof copy, "%s", list);
    while (rest && *list) {
        const char *item = strsep(&rest, ",");
        item += strncmp(item, "gres/", 5) == 0 || strncmp(item, "gres:", 5) == 0 ? 5 : 0;
        if (strncmp(item, "gpu", 3) == 0 && (!item[3] || item[3] == ':') && count++ == 0)
            fits &= append(request->gpu_start, sizeof request->gpu_start, "%s", "gpu:") &&
                    take_gpu_count(item + 3 + (item[3] == ':'), request);
        else if (count == 0)
            fits &= append(request->gpu_start, sizeof request->gpu_start, "%s,", item);
        else
            fits &= append(request->gpu_rest, sizeof request->gpu_rest, ",%s", item);
    }
    return fits || count == 0 ? count : -1;
}

// Only a request with one count of GPUs can be changed.
static void take_gpus(const struct typed_options *typed, struct job_request *request)
{
    int count = take_gres(typed->values[OPT_GRES], request);

    request->gpu_option = OPT_GRES;
    for (enum slurm_option option = OPT_GPUS_PER_NODE; count >= 0 && option <= OPT_GPUS; option++) {
        if (!request_gives(request, option))
            continue;
        request->gpu_option = option;
        request->gpu_start[0] = '\0';
        count +=
            take_gpu_count(typed->values[option], request) && !strchr(typed->values[option], ',')
                ? 1
                : 2;
    }
    if (count != 1) {
        request->fixed |= FIXED_GPUS;
        request->gpus = 0;
    }
}

// After take_gpus. Those that decide how many GPUs there are come first.
static void take_other_options(const struct typed_options *typed, struct job_request *request)
{
    static const enum slurm_option options[OTHER_OPTIONS_MAX] = {
        OPT_GPUS_PER_TASK,  OPT_GPUS_PER_SOCKET, OPT_GPUS_PER_NODE,
        OPT_GPUS,           OPT_TRES_PER_TASK,   OPT_GRES,
        OPT_NTASKS_PER_GPU, OPT_NTASKS_PER_TRES, OPT_SOCKETS_PER_NODE};

    for (const enum slurm_option *option = options; option < options + LENGTH(options); option++) {
        const char *value = typed->values[*option];
        if (!request_gives(request, *option) || (*option == request->gpu_option && request->gpus))
            continue;
        struct other_option *other = &request->others[request->other_count++];
        other->option = *option;
        snprintf(other->value, sizeof other->value, "%s",
                 strlen(value) < sizeof other->value ? value : "");
    }
}

static double read_seconds(const char *text)
{
    int64_t seconds;

    return parse_slurm_time(text, &seconds) == 0 ? (double)seconds : 0;
}

// Reads "B:USR1@900". Of a signal that few jobs ask for, the number stays unknown.
static void take_warning(const char *text, struct job_request *request)
{
    static const char *const names[] = {
        [SIGHUP] = "HUP",   [SIGINT] = "INT",   [SIGQUIT] = "QUIT", [SIGUSR1] = "USR1",
        [SIGUSR2] = "USR2", [SIGALRM] = "ALRM", [SIGTERM] = "TERM", [SIGXCPU] = "XCPU"};
    const char *lead = strchr(text, '@');
    uint32_t seconds = DEFAULT_WARNING_SECONDS;

    for (uint32_t signal = 0; signal < LENGTH(names); signal++)
        if (names[signal] && strstr(text, names[signal]))
            request->warning_signal = signal;
    if (lead)
        parse_uint32(lead + 1, &seconds);
    request->wants_warning = *text;
    request->warning_seconds = *text ? seconds : 0;
}

static void take_typed(const struct typed_options *typed, struct job_request *request)
{
    const char *most_nodes = strchr(typed->values[OPT_NODES], '-');
    bool has_implied_tasks = typed_fixes(typed) & (FIXED_TASKS | FIXED_CORES);

    request->source = REQUEST_TYPED;
    request->given = typed->given;
    request->on_command_line = typed->on_command_line;
    request->from_environment = typed->from_environment;
    request->fixed = typed_fixes(typed);
    request->min_nodes = request->max_nodes = typed_number(typed, OPT_NODES);
    if (most_nodes)
        parse_uint32(most_nodes + 1, &request->max_nodes);
    if (request_gives(request, OPT_NTASKS) || !has_implied_tasks)
        request->tasks = typed_number(typed, OPT_NTASKS);
    if (!request_gives(request, OPT_TRES_PER_TASK))
        request->cpus_per_task = typed_number(typed, OPT_CPUS_PER_TASK);
    request->tasks_per_node = typed_number(typed, OPT_NTASKS_PER_NODE);
    request->cpus_per_gpu = typed_number(typed, OPT_CPUS_PER_GPU);
    request->min_cpus = typed_number(typed, OPT_MINCPUS);
    // With "user" or "mcs" it still gets only what it asks for.
    request->exclusive = strcmp(typed->values[OPT_EXCLUSIVE], "exclusive") == 0;
    request->time_seconds = read_seconds(typed->values[OPT_TIME]);
    request->time_min_seconds = read_seconds(typed->values[OPT_TIME_MIN]);
    request->site.limits_more |= request_gives(request, OPT_QOS);
    take_memory(typed, request);
    take_gpus(typed, request);
    take_other_options(typed, request);
    take_warning(typed->values[OPT_SIGNAL], request);
}

struct job_request job_request_of(const Record *record, const Record *environment_record)
{
    static const Record unknown = RECORD__INIT;
    const Record *environment = environment_record ? environment_record : &unknown;
    const JobRequest *message = record && record->request ? record->request : environment->request;
    const SiteLimits *limits = environment->limits;
    struct job_request request = {.warning_seconds = NAN, .site = site_limits_of(limits)};
    struct typed_options typed;

    if (message)
        take_slurms_figures(message, &request);
    if (typed_options_read(environment->typed_options, &typed))
        take_typed(&typed, &request);
    else if (message)
        take_untyped(message, limits && limits->has_min_nodes, &request);
    if (!limits)
        return request;
    // Typing the default is the same as taking it.
    request.memory_is_default |= limits->has_default_memory_mib &&
                                 request.memory_mib == limits->default_memory_mib &&
                                 request.memory_unit == limits->default_memory_unit;
    // The limits are those of the one partition in which it ran.
    if (limits->checks_all_partitions && strchr(typed.values[OPT_PARTITION], ','))
        request.site.knows_partition = false;
    return request;
}
