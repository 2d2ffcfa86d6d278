// SPDX-License-Identifier: GPL-2.0-or-later
// --hint: one line, or none, for the plugin in sbatch, salloc and srun to pass on. With a job id it
// is about a session that has just ended. Otherwise standard input has sbatch's command line.
#include <fcntl.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/util/clock.h"
#include "query/output/terminal.h"
#include "query/script/batch_script.h"
#include "query/views/groups/rollup.h"
#include "query/views/history.h"
#include "query/views/views.h"

// The answer must come within a fifth of a second.
#define RUNS_MAX 10

// Waste is large and repeated if that many runs could do with this share.
#define WASTEFUL_RUNS 3
#define WASTEFUL_SHARE 0.5
#define WASTEFUL_BYTES (400.0 * MIB)

#define QUIET_AFTER_HINT_MS DAY_MS
// So that a loop of submissions does not wait each time for a collector that is away.
#define QUIET_AFTER_FAILURE_MS (10 * SECOND_MS)

#define IDLE_SESSION_SHARE 0.5
#define SESSION_WAIT_MS 300
#define SESSION_RETRY_MS 50

struct past {
    struct job_request now; // that is being submitted
    struct rollup rollup;
    struct text name;
    double latest_job; // or its array
    const char *death; // of that job, with what is now asked for again
    size_t streak;     // the latest runs that had this very request
    bool has_ended_streak;
    double cpus, bytes, gpus, peak_cpus, peak_bytes;
};

static bool both_give(const struct job_request *a, const struct job_request *b,
                      enum slurm_option option)
{
    return request_gives(a, option) && request_gives(b, option);
}

static bool has_same_options(const struct job_request *a, const struct job_request *b,
                             enum slurm_option first, enum slurm_option last)
{
    return a->source == REQUEST_TYPED &&
           !((a->given ^ b->given) & (OPT_BIT(last + 1) - OPT_BIT(first)));
}

static bool has_same_cores(const struct job_request *a, const struct job_request *b)
{
    return has_same_options(a, b, OPT_NODES, OPT_EXCLUSIVE) && a->min_nodes == b->min_nodes &&
           a->tasks_per_node == b->tasks_per_node && a->gpus == b->gpus &&
           (!both_give(a, b, OPT_NTASKS) || a->tasks == b->tasks) &&
           (!both_give(a, b, OPT_CPUS_PER_TASK) || a->cpus_per_task == b->cpus_per_task);
}

// Memory for each CPU, as a default often is, goes with the cores.
static bool has_same_memory(const struct job_request *a, const struct job_request *b)
{
    return has_same_options(a, b, OPT_MEM, OPT_MEM_PER_GPU) &&
           (!both_give(a, b, memory_option_of(a->memory_unit)) || a->memory_mib == b->memory_mib) &&
           (request_gives(a, OPT_MEM) ? a->min_nodes == b->min_nodes : has_same_cores(a, b));
}

static const char *death_of(const struct run_result *run, const struct job_request *now)
{
    const struct job_request *then = &run->summary->request;
    const struct node_summary *killed_on = summary_oom_node(run->summary);

    if (run->advice.changes.count == 0)
        return NULL;
    if (killed_on && node_reached_memory_limit(killed_on) && has_same_memory(then, now))
        return "memory";
    return run->advice.resizes & RAISE_TIME && has_same_cores(then, now) &&
                   then->time_seconds == now->time_seconds
               ? "time"
               : NULL;
}

static void take_run(void *context, const struct run_result *run)
{
    struct past *past = context;
    const struct summary *summary = run->summary;
    double job = isnan(summary->array_job_id) ? summary->job_id : summary->array_job_id;

    if (past->rollup.runs == 0) {
        past->name = format_text("%s", printable(run->arena, summary->name, CELL_CHARACTERS));
        past->latest_job = job;
        past->cpus = summary->cpus;
        past->bytes = summary->memory_allocated_bytes;
        past->gpus = summary->gpu_count;
    }
    rollup_add(&past->rollup, run);
    if (job == past->latest_job && !past->death)
        past->death = death_of(run, &past->now);
    past->has_ended_streak |= !summary_succeeded(summary) ||
                              !has_same_cores(&summary->request, &past->now) ||
                              !has_same_memory(&summary->request, &past->now);
    if (past->has_ended_streak)
        return;
    past->streak++;
    past->peak_cpus = fmax(past->peak_cpus, summary->cpu_peak_cores);
    past->peak_bytes = fmax(past->peak_bytes, values_shown(&summary->totals, METRIC_MEMORY_PEAK));
}

// Such as "2 of 8 cores and 203 MiB of 1.5 GiB", or NULL if --fix would save too little.
static const char *waste_of(struct arena *arena, struct past *past)
{
    size_t count;
    struct job_group *const *groups = rollup_groups(&past->rollup, &count);

    if (past->streak < WASTEFUL_RUNS || group_need_obstacle(&groups[0]->need, past->rollup.limits))
        return NULL;
    const struct group_need *need = &groups[0]->need;
    const struct size size = group_need_size(need, past->rollup.limits);
    double cpus = size.tasks * size.cpus_per_task, gpus = size.gpus_per_node * size.nodes;
    double bytes = need->request.memory_unit == MEMORY_UNIT__PER_CPU
                       ? size.memory_per_cpu * cpus
                       : size.memory_per_node * size.nodes;
    const struct text parts[] = {
        gpus <= WASTEFUL_SHARE * past->gpus && past->gpus > 0
            ? format_text("%.0f of %s", gpus, format_count(past->gpus, "GPU").chars)
            : (struct text){""},
        size_cores_differ(&need->held, &size) && cpus <= WASTEFUL_SHARE * past->cpus
            ? format_text("%s of %s", format_number(ceil(10 * past->peak_cpus) / 10).chars,
                          format_count(past->cpus, "core").chars)
            : (struct text){""},
        need->memory_is_a_choice && bytes <= WASTEFUL_SHARE * past->bytes &&
                past->bytes - bytes >= WASTEFUL_BYTES
            ? format_size_of(past->peak_bytes, past->bytes)
            : (struct text){""}};
    const char *text = NULL;

    for (size_t i = 0; i < LENGTH(parts); i++)
        if (*parts[i].chars)
            text = must(arena_printf(arena, "%s%s%s", text ? text : "", text ? " and " : "",
                                     parts[i].chars));
    return text;
}

// The first of sbatch's words that names a script.
static const char *read_script_name(struct arena *arena)
{
    char *word = NULL;
    const char *found = NULL;
    size_t capacity = 0;

    for (int i = 0; !found && getdelim(&word, &capacity, '\0', stdin) > 0; i++)
        if (i > 0 && *word != '-' && batch_script_is_one(word))
            found = must(arena_strdup(arena, word));
    free(word);
    return found;
}

// A file in the user's cache, whose time is the one until which the script gets no hint. NULL under
// sudo, which may leave HOME as it was.
static const char *quiet_file(struct arena *arena, const char *script)
{
    static const unsigned char key[crypto_shorthash_KEYBYTES];
    const char *home = getenv("HOME"), *cache = getenv("XDG_CACHE_HOME"),
               *path = script_full_path(arena, script);
    unsigned char hash[crypto_shorthash_BYTES];
    char name[2 * sizeof hash + 1];
    struct stat owner;

    if (!home || stat(home, &owner) < 0 || owner.st_uid != geteuid())
        return NULL;
    cache = cache && *cache == '/' ? cache : must(arena_printf(arena, "%s/.cache", home));
    const char *folder = must(arena_printf(arena, "%s/jobeff", cache));
    mkdir(cache, 0700);
    mkdir(folder, 0700);
    crypto_shorthash(hash, (const unsigned char *)path, strlen(path), key);
    return must(arena_printf(arena, "%s/hint-%s", folder,
                             sodium_bin2hex(name, sizeof name, hash, sizeof hash)));
}

static bool keep_quiet(const char *file, int64_t ms)
{
    const struct timespec until = {.tv_sec = (wall_ms() + ms) / SECOND_MS};
    int fd = open(file, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    bool is_noted = fd >= 0 && futimens(fd, (struct timespec[]){until, until}) == 0;

    if (fd >= 0)
        close(fd);
    return is_noted;
}

// So that the command can be pasted.
static const char *for_shell(struct arena *arena, const char *path)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./,:@";

    if (!path[strspn(path, plain)])
        return path;
    return strchr(path, '\'') || strcmp(printable(arena, path, SIZE_MAX), path) != 0
               ? "SCRIPT"
               : must(arena_printf(arena, "'%s'", path));
}

static void hint_at_submission(const struct source *source)
{
    struct arena *arena = source->options->arena;
    const char *script = read_script_name(arena), *file = script ? quiet_file(arena, script) : NULL;
    Record typed = RECORD__INIT;
    struct stat quiet;

    typed.typed_options = getenv(REQUEST_VARIABLE);
    if (!file || !typed.typed_options || (stat(file, &quiet) == 0 && quiet.st_mtime > time(NULL)) ||
        !keep_quiet(file, QUIET_AFTER_FAILURE_MS))
        return;

    struct past past = {job_request_of(NULL, &typed),
                        .rollup = {source->settings->advice, .grouping = ALL_AS_ONE}};
    script_each_run(source, script, RUNS_MAX, take_run, &past);
    const char *waste = waste_of(arena, &past);
    if (!(past.death || waste) || !keep_quiet(file, QUIET_AFTER_HINT_MS))
        unlink(file);
    else if (past.death)
        printf("Your last run of %s ran out of %s with this request: jobeff-query --fix %s\n",
               past.name.chars, past.death, for_shell(arena, script));
    else
        printf("Your last %zu runs of %s used %s: jobeff-query --fix %s\n", past.streak,
               past.name.chars, waste, for_shell(arena, script));
    rollup_free(&past.rollup);
}

// Its nodes' last readings may be on their way.
static void hint_after_session(const struct source *source)
{
    const uint32_t idleness =
        RULE_BIT(RULE_IDLE) | RULE_BIT(RULE_IDLE_START) | RULE_BIT(RULE_IDLE_TAIL);
    int64_t deadline = monotonic_ms() + SESSION_WAIT_MS;
    struct run_result run;
    struct evidence evidence = {.is_all_measured = false};

    do {
        run = source_one_run(source, source->options->jobs);
        evidence = run.summary ? evidence_gather(run.arena, run.summary) : evidence;
    } while (!evidence.is_all_measured && pause_before(deadline, SESSION_RETRY_MS));
    if (!run.summary || !evidence.is_all_measured || !(run.advice.fired & idleness))
        return;

    const struct summary *summary = run.summary;
    double idle = evidence.was_never_used ? 1 : evidence_idle(&evidence);
    if (idle >= IDLE_SESSION_SHARE)
        printf("This session held %s%s for %s, and was idle for %s of that: %s %s\n",
               format_count(summary->cpus, "core").chars,
               summary->gpu_count > 0
                   ? format_text(" and %s", format_count(summary->gpu_count, "GPU").chars).chars
                   : "",
               format_duration(summary->elapsed_seconds).chars, format_percent(idle).chars,
               format_query_command(summary).chars, format_job_id(summary).chars);
}

int view_hint(const struct source *source, struct output *out)
{
    (void)out;
    if (!source->settings->hints_are_off)
        (source->options->job_count > 0 ? hint_after_session : hint_at_submission)(source);
    return EXIT_FOUND;
}
