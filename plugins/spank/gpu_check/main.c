// SPDX-License-Identifier: GPL-2.0-or-later
// jobeff-gpu-check: puts known loads on a GPU, and sets what jobeff reads beside what the maker's
// tool does. It needs neither Slurm nor root.
#include <err.h>
#include <fcntl.h>
#include <getopt.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "common/util/clock.h"
#include "common/util/parse.h"
#include "common/util/thread.h"
#include "plugins/spank/gpu_check/tool.h"
#include "plugins/spank/gpu_check/worker.h"
#include "plugins/spank/gpus/meter.h"
#include "plugins/spank/sources/kernel_file.h"

enum { EXIT_AGREES, EXIT_DIFFERS, EXIT_CANNOT_RUN };

#define INTERVAL_MS (10 * SECOND_MS) // jobeff's default
#define SECONDS_MIN 2
#define SECONDS_MAX 600

// A driver's figures trail the load by up to a second.
#define SETTLE_MS 1200

// How far a reading may be from the load. Some dozens of single readings scatter more.
#define MARGIN 0.10
#define SPOT_MARGIN 0.20

static const char usage[] =
    "usage: jobeff-gpu-check [--seconds N]\n"
    "Puts known loads on the first GPU that CUDA or HIP offers, for N seconds each (20), and\n"
    "sets what jobeff reads beside what nvidia-smi or amd-smi does.\n";

static const struct {
    const char *name;
    double busy;
    bool on_one_sm;
} phases[] = {
    {"idle", 0, false}, {"steady", 1, false}, {"bursts", 0.4, false}, {"one SM", 1, true}};

// The GPU is read both as a job's own, and as one that the load shares with other jobs.
enum { AS_OWN, AS_SHARED, VIEWS };

static struct {
    struct worker worker;
    struct gpu_meter meters[VIEWS];
    struct failure problems[VIEWS];
    double readings, cpu_ms, wall_ms; // of the first view
    bool has_estimates, has_unknowns;
} check;

static enum process_owner owner_of(const void *unused, pid_t pid)
{
    char path[32];

    (void)unused;
    snprintf(path, sizeof path, "/proc/%d", pid);
    return pid == check.worker.pid   ? OWNER_JOB
           : access(path, F_OK) == 0 ? OWNER_OTHER
                                     : OWNER_UNKNOWN;
}

static double ms_on(clockid_t clock)
{
    struct timespec now = {0};

    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static double resident_mib(const char *kind)
{
    char text[4 * KIB];

    kernel_file_read(AT_FDCWD, "/proc/self/status", text, sizeof text);
    return (double)kernel_file_number_or_0(text, kind) / KIB;
}

static struct gpu_sample read_view(size_t view)
{
    const struct gpu_user user = {owner_of, .shares = view == AS_SHARED};
    double cpu_ms = ms_on(CLOCK_THREAD_CPUTIME_ID), wall_ms = ms_on(CLOCK_MONOTONIC);
    const struct gpu_reading reading = gpu_meter_read(&check.meters[view], &user);

    if (*reading.problem.text)
        check.problems[view] = reading.problem;
    if (view == AS_OWN) {
        check.readings++;
        check.cpu_ms += ms_on(CLOCK_THREAD_CPUTIME_ID) - cpu_ms;
        check.wall_ms += ms_on(CLOCK_MONOTONIC) - wall_ms;
    }
    return reading.sample;
}

// The kernel's list has no UUID for a MIG slice.
static struct gpu_place find_place(const struct worker *worker)
{
    static struct gpu_place places[GPU_PLACES_MAX];
    const struct gpu_driver *driver = worker->load->driver;
    const struct loaded_gpu *gpu = &worker->gpu;
    size_t count = driver->list("", places, LENGTH(places));
    struct gpu_place slice = {.driver = driver};

    for (const struct gpu_place *place = places; place < places + count; place++)
        if (*gpu->uuid && (*place->uuid || place->is_slice)
                ? strstr(place->uuid, gpu->uuid) != NULL
                : strcasecmp(place->address, gpu->address) == 0)
            return *place;
    snprintf(slice.uuid, sizeof slice.uuid, "MIG-%s", gpu->uuid);
    return slice;
}

// NVIDIA's driver also opens files that belong to no GPU.
static size_t count_open_gpus(const struct gpu_driver *driver)
{
    static struct gpu_place places[GPU_PLACES_MAX];
    size_t place_count = driver->list("", places, LENGTH(places)), count = 0;
    glob_t own = {0};

    glob("/proc/self/fd/*", 0, NULL, &own);
    for (size_t i = 0; i < place_count; i++) {
        bool is_open = false;
        for (size_t j = 0; j < own.gl_pathc; j++) {
            char target[PATH_MAX] = "";
            is_open |= readlink(own.gl_pathv[j], target, sizeof target - 1) > 0 &&
                       strcmp(target, places[i].file) == 0;
        }
        count += is_open;
    }
    globfree(&own);
    return count;
}

static void open_gpu(void)
{
    double own_mib = resident_mib("RssAnon"), all_mib = resident_mib("VmRSS"),
           start_ms = ms_on(CLOCK_MONOTONIC);
    const struct gpu_place *place = &check.meters[AS_OWN].place;

    check.meters[AS_OWN] = check.meters[AS_SHARED] =
        (struct gpu_meter){"", .place = find_place(&check.worker)};
    read_view(AS_OWN);
    if (!check.meters[AS_OWN].device)
        errx(EXIT_DIFFERS, "jobeff cannot read the GPU at %s, as %s", check.worker.gpu.address,
             check.problems[AS_OWN].text);
    printf("%s at %s\n%s\n\n", place->model, check.worker.gpu.address, place->uuid);
    printf("Loading the driver took %.0f ms and %.1f MiB, of which %.1f MiB are not shared.\n",
           ms_on(CLOCK_MONOTONIC) - start_ms, resident_mib("VmRSS") - all_mib,
           resident_mib("RssAnon") - own_mib);
    printf("Device files of GPUs that it holds open: %zu.\n\n", count_open_gpus(place->driver));
    check.readings = check.cpu_ms = check.wall_ms = 0;
}

// On the agent's schedule, and into a ledger as there.
static void read_until(struct ledger *ledger, int64_t end_ms)
{
    int64_t due_ms[VIEWS];

    for (size_t view = 0; view < VIEWS; view++)
        due_ms[view] = MIN(gpu_meter_next(&check.meters[view], 0, INTERVAL_MS), end_ms);
    for (size_t view; due_ms[view = due_ms[AS_SHARED] < due_ms[AS_OWN]] < INT64_MAX;) {
        const struct gpu_meter *meter = &check.meters[view];
        pause_before(INT64_MAX, ms_until(due_ms[view]));
        const struct gpu_sample sample = read_view(view);
        ledger_count_gpu(ledger, &ledger->gpus[view], &sample, meter->read_ms);
        due_ms[view] =
            meter->read_ms >= end_ms
                ? INT64_MAX
                : MIN(gpu_meter_next(meter, meter->read_ms - ledger->start_ms, INTERVAL_MS),
                      end_ms);
    }
}

static double total_of(const struct ledger_gpu *gpu, uint32_t column)
{
    return gpu->totals[column] == CELL_UNKNOWN ? NAN : (double)(gpu->totals[column] - 1);
}

static void print_cell(int width, double value, const char *unit)
{
    if (isnan(value))
        printf("%*s", width, "-");
    else
        printf("%*.0f%s", width - (int)strlen(unit), value, unit);
}

// Returns whether jobeff's figures are right, or else unknown.
static bool print_row(const char *name, const struct ledger *ledger, const struct tool *tool,
                      double busy, double sms)
{
    const struct ledger_gpu *own = &ledger->gpus[AS_OWN], *shared = &ledger->gpus[AS_SHARED];
    double read = total_of(own, GPU_BUSY_MS) / total_of(own, GPU_KNOWN_MS), efforts[GPU_EFFORTS];
    double watts = total_of(own, GPU_ENERGY_MJ) / total_of(own, GPU_ENERGY_KNOWN_MS);
    double bytes = total_of(own, GPU_MEMORY);
    bool is_estimate = 10 * own->spot_ms > own->sampled_ms;

    printf("%-7s", name);
    print_cell(6, 100 * busy, "%");
    print_cell(7, 100 * read, is_estimate ? "%*" : "%");
    print_cell(5, tool_mean(tool, TOOL_PERCENT), "%");
    print_cell(7, 100 * total_of(shared, GPU_BUSY_MS) / total_of(shared, GPU_KNOWN_MS), "%");
    for (enum gpu_effort effort = 0; effort < GPU_EFFORTS; effort++) {
        efforts[effort] =
            total_of(own, GPU_EFFORT_MS + effort) / total_of(own, GPU_EFFORT_KNOWN_MS);
        print_cell(effort == EFFORT_TENSOR ? 6 : 5, 100 * efforts[effort], "%");
    }
    print_cell(7, bytes / MIB, "");
    print_cell(6, tool_mean(tool, TOOL_MIB), "");
    print_cell(7, watts, "");
    print_cell(5, tool_mean(tool, TOOL_WATTS), "");
    bool is_wrong = fabs(read - busy) > (is_estimate ? SPOT_MARGIN : MARGIN) ||
                    fabs(efforts[EFFORT_SM] - sms) > MARGIN ||
                    (!is_estimate && fabs(watts / tool_mean(tool, TOOL_WATTS) - 1) > MARGIN) ||
                    !(bytes >= LOAD_BYTES && bytes < 3.0 * LOAD_BYTES);
    puts(is_wrong ? " <" : "");
    check.has_estimates |= is_estimate;
    check.has_unknowns |= isnan(read);
    return !is_wrong;
}

static bool run_phase(size_t phase, int64_t length_ms)
{
    const struct pattern pattern = {length_ms, length_ms / 2,
                                    llround(phases[phase].busy * (double)length_ms / 2),
                                    phases[phase].on_one_sm};
    const struct ledger_shape shape = {.series_points = 2, .gpu_columns = GPU_COLUMNS};
    struct ledger *ledger = calloc(1, ledger_size(&shape));
    struct failure failure;
    int64_t worked_ms;

    pause_before(INT64_MAX, SETTLE_MS);
    const struct gpu_sample first[VIEWS] = {read_view(AS_OWN), read_view(AS_SHARED)};
    int64_t start_ms = monotonic_ms();
    struct tool tool = {check.worker.load, check.worker.gpu.address,
                        .deadline = start_ms + length_ms};
    if (!ledger || thread_start_joinable(&tool.thread, tool_run, &tool) < 0)
        err(EXIT_CANNOT_RUN, "cannot start");
    worker_begin(&check.worker, &pattern);
    ledger_init(ledger, &shape, INTERVAL_MS, start_ms, start_ms);
    for (uint32_t view = 0; view < VIEWS; view++)
        ledger_hold_gpu(ledger, view, start_ms);
    ledger_watch_gpus(ledger, start_ms);
    // Energy counts from this reading.
    for (size_t view = 0; view < VIEWS; view++)
        ledger_count_gpu(ledger, &ledger->gpus[view], &first[view], start_ms);
    read_until(ledger, tool.deadline);
    pthread_join(tool.thread, NULL);
    if (worker_finish(&check.worker, &worked_ms, &failure) < 0)
        errx(EXIT_CANNOT_RUN, "%s", failure.text);

    double busy = fmin((double)worked_ms / (double)length_ms, 1);
    bool is_right = print_row(phases[phase].name, ledger, &tool, busy,
                              pattern.on_one_sm ? busy / check.worker.gpu.sm_count : busy);
    free(ledger);
    return is_right;
}

static void print_notes(void)
{
    printf("\nsmi is %s. shared is what a job with shard or mps would get.\n",
           check.worker.load->tool);
    puts("SMs, occ., tens. and mem. are SM activity, occupancy, tensor cores and bandwidth.");
    if (check.has_estimates)
        puts("* From single readings, as this driver keeps no history.");
    for (size_t view = 0; view < VIEWS; view++)
        if (*check.problems[view].text)
            printf("Not measured%s: %s.\n", view == AS_SHARED ? " if shared" : "",
                   check.problems[view].text);
    printf("A reading took %.2f ms, of which %.2f ms were CPU time.\n\n",
           check.wall_ms / check.readings, check.cpu_ms / check.readings);
}

static uint32_t read_options(int argc, char **argv)
{
    static const struct option options[] = {
        {"seconds", required_argument, NULL, 's'}, {"help", no_argument, NULL, 'h'}, {0}};
    uint32_t seconds = 20;

    for (int option;
         (option = getopt_long(argc, argv, "s:h", options, NULL)) != -1 || optind < argc;) {
        if (option != 's') {
            fputs(usage, option == 'h' ? stdout : stderr);
            exit(option == 'h' ? EXIT_AGREES : EXIT_CANNOT_RUN);
        }
        if (parse_uint32(optarg, &seconds) < 0 || seconds < SECONDS_MIN || seconds > SECONDS_MAX)
            errx(EXIT_CANNOT_RUN, "--seconds takes a whole number from %d to %d", SECONDS_MIN,
                 SECONDS_MAX);
    }
    return seconds;
}

int main(int argc, char **argv)
{
    uint32_t seconds = read_options(argc, argv);
    struct failure failure;
    bool is_right = true;

    setlinebuf(stdout);
    if (worker_start(&check.worker, &failure) < 0)
        errx(EXIT_CANNOT_RUN, "found no GPU to use: %s", failure.text);
    open_gpu();
    puts("        --------- busy --------- ------ jobeff ------ ---- MiB --- -- watts --\n"
         "Load    known jobeff  smi shared  SMs occ. tens. mem. jobeff   smi jobeff  smi");
    for (size_t phase = 0; phase < LENGTH(phases); phase++)
        if (!phases[phase].on_one_sm || check.worker.gpu.sm_count > 0)
            is_right &= run_phase(phase, seconds * SECOND_MS);
    print_notes();
    puts(!is_right ? "The marked rows differ from the load. Does another program use this GPU?"
         : check.has_unknowns ? "jobeff reads this GPU's memory correctly, but not how busy it is."
                              : "jobeff's figures agree with the loads.");
    return is_right ? EXIT_AGREES : EXIT_DIFFERS;
}
