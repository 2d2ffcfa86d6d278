// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/step.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/config/slurm_options.h"
#include "common/util/parse.h"
#include "plugins/spank/options.h"
#include "plugins/spank/sources/kernel_file.h"

#define FILE_MAX_BYTES (8 * KIB)
#define VARIABLE_MAX_BYTES (LEDGER_RECORD_BYTES / 2)

// A text that does not fit is left out. The two files come last, and always have room.
static void add_text(struct step *step, const char *name, const char *value)
{
    if (value && step->texts_size + strlen(name) + strlen(value) + sizeof "=" <=
                     TEXTS_MAX_BYTES - 2 * FILE_MAX_BYTES)
        step->texts_size += (size_t)sprintf(step->texts + step->texts_size, "%s%s%s", name,
                                            *name ? "=" : "", value) +
                            1;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool names_gpus(const char *variable)
{
    const char *ending = strstr(variable, "_VISIBLE_DEVICES=");
    return ending && ending < strchr(variable, '=');
}

static void add_variables(spank_t spank, struct step *step)
{
    char **variables = NULL;

    spank_get_item(spank, S_JOB_ENV, &variables);
    for (; variables && *variables; variables++) {
        const char *variable = *variables;
        if ((starts_with(variable, "SLURM_") || starts_with(variable, "CUDA_") ||
             starts_with(variable, "JOBEFF_") || names_gpus(variable) ||
             environment_keeps(variable)) &&
            strlen(variable) < VARIABLE_MAX_BYTES)
            add_text(step, "", variable);
        step->may_have_gpus |= starts_with(variable, "SLURM_GPUS_ON_NODE=");
    }
}

static void add_texts(spank_t spank, struct step *step, int argc, char **argv)
{
    char **command = NULL, *cores = NULL;
    int word_count = 0;

    add_text(step, TEXT_NODE, step->node);
    for (int i = 0; i < argc; i++)
        add_text(step, TEXT_PLUGSTACK, argv[i]);
    add_text(step, TEXT_INTERVAL, options_chosen(OPTION_INTERVAL));
    add_text(step, TEXT_SUMMARY, options_chosen(OPTION_SUMMARY));
    // The program's name without its arguments, which can hold secrets.
    spank_get_item(spank, S_JOB_ARGV, &word_count, &command);
    if (word_count > 0 && !step_label(step->facts.step_id))
        add_text(step, TEXT_PROGRAM, basename(command[0]));
    if (word_count > 0 && step->facts.step_id == STEP_BATCH)
        add_text(step, TEXT_SCRIPT, command[0]);
    if (spank_get_item(spank, S_JOB_ALLOC_CORES, &cores) == ESPANK_SUCCESS)
        add_text(step, TEXT_CORES, cores);
    add_variables(spank, step);
    // The job's environment stays as it was, and a job that it submits inherits no request.
    spank_unsetenv(spank, REQUEST_VARIABLE);
    spank_unsetenv(spank, STEP_VARIABLE);
    spank_unsetenv(spank, SUMMARY_VARIABLE);
}

int step_describe(spank_t spank, struct step *step, int argc, char **argv, struct failure *failure)
{
    struct step_facts *facts = &step->facts;
    static char node[NODE_NAME_BYTES];
    // From this process's environment, which is Slurm's. The job's own is the user's to choose.
    const char *name = getenv("SLURMD_NODENAME");

    *facts = (struct step_facts){.size = sizeof *facts,
                                 .layout = LEDGER_LAYOUT,
                                 .metric_count = METRIC_COUNT,
                                 .array_task_id = NO_ARRAY_TASK};
    if (!name || spank_get_item(spank, S_JOB_ID, &facts->job_id) != ESPANK_SUCCESS ||
        spank_get_item(spank, S_JOB_UID, &facts->uid) != ESPANK_SUCCESS ||
        spank_get_item(spank, S_JOB_GID, &facts->gid) != ESPANK_SUCCESS ||
        spank_get_item(spank, S_JOB_STEPID, &facts->step_id) != ESPANK_SUCCESS)
        return FAIL(failure,
                    "Slurm does not tell the step's id, owner or node; it is not measured");
    // Not from the heap, whose free pages slurmstepd needs when a job has filled its limit. As a
    // static array it would part the plugin's few variables, which now fill one page.
    step->texts =
        mmap(NULL, TEXTS_MAX_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (step->texts == MAP_FAILED)
        return FAIL(failure, "out of memory; the step is not measured");
    snprintf(node, sizeof node, "%s", name);
    step->node = node;
    spank_get_item(spank, S_JOB_ARRAY_ID, &facts->array_job_id);
    spank_get_item(spank, S_JOB_ARRAY_TASK_ID, &facts->array_task_id);
    spank_get_item(spank, S_JOB_LOCAL_TASK_COUNT, &facts->task_count);
    spank_get_item(spank, S_JOB_ALLOC_MEM, &facts->memory_mib);
    spank_get_item(spank, S_JOB_NODEID, &facts->node_index);
    spank_get_item(spank, S_JOB_NNODES, &facts->node_count);
    // The extern step has one post_fork call, and no task.
    facts->task_count = facts->step_id == STEP_EXTERN ? 1 : MAX(facts->task_count, 1);
    add_texts(spank, step, argc, argv);
    if (facts->step_id == STEP_BATCH &&
        socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, step->launch_sockets) < 0)
        return FAIL(failure, "cannot make a socket pair: %m");
    return 0;
}

// Returns the text, which is empty if there is no such file.
static char *add_file(struct step *step, const char *name, const char *path)
{
    char *text = stpcpy(stpcpy(step->texts + step->texts_size, name), "=");

    kernel_file_read(AT_FDCWD, path, text, FILE_MAX_BYTES - strlen(name) - 1);
    step->texts_size = (size_t)(text - step->texts) + strlen(text) + 1;
    return text;
}

void step_add_confinement(struct step *step, pid_t task)
{
    char path[32];

    snprintf(path, sizeof path, task ? "/proc/%d/cgroup" : "/proc/self/cgroup", task);
    add_file(step, TEXT_CGROUPS, path);
    if (!step->may_have_gpus && step->facts.step_id != STEP_EXTERN)
        return;
    // access asks the cgroup, and leaves the GPU alone.
    for (char *file = add_file(step, TEXT_GPU_FILES, GPU_FILES), *end; (end = strchr(file, '\n'));
         file = end + 1) {
        *end = '\0';
        if (access(file, R_OK) < 0 && errno == EPERM)
            *file = DENIED_MARK;
        *end = '\n';
    }
}

static int64_t number_in(spank_t spank, const char *variable)
{
    char text[16];
    uint32_t number;

    return spank_getenv(spank, variable, text, sizeof text) == ESPANK_SUCCESS &&
                   parse_uint32(text, &number) == 0
               ? (int64_t)number
               : -1;
}

static struct iovec name_of(const char *link, char name[PATH_MAX])
{
    ssize_t length = readlink(link, name, PATH_MAX - 1);

    name[MAX(length, 0)] = '\0';
    return (struct iovec){name, strlen(name) + 1};
}

static bool attach_if_regular(int fd, struct stat *file, struct attached *streams)
{
    if (fstat(fd, file) < 0 || !S_ISREG(file->st_mode))
        return false;
    streams->fds[streams->count++] = fd;
    return true;
}

void step_send_launch(spank_t spank, const struct step *step)
{
    struct launch launch = {sizeof launch, number_in(spank, "SLURM_JOB_START_TIME"),
                            number_in(spank, "SLURM_JOB_END_TIME"),
                            .restart_count = number_in(spank, "SLURM_RESTART_COUNT")};
    struct stat out = {0}, err = {0};
    struct attached streams = {.count = 0};
    char names[3][PATH_MAX];
    struct iovec parts[] = {{&launch, sizeof launch},
                            name_of("/proc/self/fd/1", names[0]),
                            name_of("/proc/self/fd/2", names[1]),
                            name_of("/proc/self/cwd", names[2])};

    launch.has_stdout = attach_if_regular(STDOUT_FILENO, &out, &streams);
    launch.has_stderr = attach_if_regular(STDERR_FILENO, &err, &streams);
    launch.are_one_file = out.st_dev == err.st_dev && out.st_ino == err.st_ino;
    local_send(step->launch_sockets[1], parts, LENGTH(parts), &streams);
    // A TaskProlog runs before exec would close these.
    close(step->launch_sockets[0]);
    close(step->launch_sockets[1]);
}
