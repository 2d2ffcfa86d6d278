// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/sources/cgroup_find.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/util/cpu_list.h"
#include "common/util/parse.h"
#include "plugins/spank/sources/kernel_file.h"

#define UNIFIED "" // the controller list of v2's line in /proc/PID/cgroup

static const char *const v1_names[HIERARCHY_COUNT] = {
    [HIERARCHY_CPUSET] = "cpuset",
    [HIERARCHY_FREEZER] = "freezer",
    [CONTROLLER_CPU] = "cpuacct",
    [CONTROLLER_MEMORY] = "memory",
};

// Whether a list such as "cpu,cpuacct" has the name. It ends at a colon, space or newline.
static bool lists(const char *list, const char *name)
{
    for (;;) {
        size_t length = strcspn(list, ",: \n");
        if (length == strlen(name) && strncmp(list, name, length) == 0)
            return true;
        if (list[length] != ',')
            return false;
        list += length + 1;
    }
}

// The lines look like "4:cpu,cpuacct:/slurm/uid_1/job_2".
static bool path_in(const char *membership, const char *controller, char path[PATH_MAX])
{
    for (const char *line = membership; (line = strchr(line, ':'));) {
        const char *start = strchr(line + 1, ':');
        if (!start)
            break;
        size_t length = strcspn(++start, "\n");
        if (lists(line + 1, controller)) {
            snprintf(path, PATH_MAX, "%.*s", (int)length, start);
            return true;
        }
        line = start + length;
    }
    return false;
}

static struct cgroup_branch step_dir(uint32_t step_id)
{
    struct cgroup_branch branch;
    if (step_label(step_id))
        snprintf(branch.path, sizeof branch.path, "step_%s", step_label(step_id));
    else
        snprintf(branch.path, sizeof branch.path, "step_%u", step_id);
    return branch;
}

// Returns the slash before the step's folder. A path without one is slurmd's, or the whole node's.
// A component of a heterogeneous step is named like "step_0+1".
static char *find_step(char *path, uint32_t step_id)
{
    struct cgroup_branch step = step_dir(step_id);
    size_t length = strlen(step.path);
    char *found = NULL;

    for (char *slash = path; (slash = strchr(slash, '/')); slash++)
        if (strncmp(slash + 1, step.path, length) == 0 && strchr("/+", slash[1 + length]))
            found = slash;
    return found;
}

static bool job_path(const char *membership, const char *controller, uint32_t step_id,
                     char path[PATH_MAX], struct cgroup_branch *branch)
{
    char *step = path_in(membership, controller, path) ? find_step(path, step_id) : NULL;

    // On v1 the extern step has no task to go by, and slurmstepd is only in the job's freezer.
    if (!step && step_id == STEP_EXTERN && path_in(membership, "freezer", path)) {
        step = find_step(path, step_id);
        if (!step)
            return strncmp(basename(path), "job_", strlen("job_")) == 0;
    }
    if (step) {
        *step++ = '\0';
        snprintf(branch->path, sizeof branch->path, "%.*s%s", (int)strcspn(step, "/"), step,
                 *controller ? "" : "/user");
    }
    return step != NULL;
}

// A line of mountinfo: "ID PARENT DEVICE ROOT POINT OPTIONS... - TYPE SOURCE SUPER_OPTIONS".
static bool resolve_in_mount(char *line, const char *root, const char *controller, const char *path,
                             char dir[PATH_MAX])
{
    const char *type = strstr(line, *controller ? " - cgroup " : " - cgroup2 ");
    char *fields[5];

    if (!type || (*controller && !lists(strrchr(type, ' ') + 1, controller)))
        return false;
    for (size_t i = 0; i < LENGTH(fields); i++)
        if (!(fields[i] = strsep(&line, " ")))
            return false;

    // In a container the mount may show only a part of the hierarchy.
    size_t shown = strcmp(fields[3], "/") == 0 ? 0 : strlen(fields[3]);
    return strncmp(path, fields[3], shown) == 0 && path[shown] == '/' &&
           snprintf(dir, PATH_MAX, "%s%s%s", root, fields[4], path + shown) < PATH_MAX;
}

static bool resolve(const char *root, const char *controller, const char *path, char dir[PATH_MAX])
{
    char mountinfo[PATH_MAX], *line = NULL;
    size_t capacity = 0;
    bool found = false;

    snprintf(mountinfo, sizeof mountinfo, "%s/proc/self/mountinfo", root);
    FILE *mounts = fopen(mountinfo, "re");
    while (mounts && !found && getline(&line, &capacity, mounts) >= 0)
        found = resolve_in_mount(line, root, controller, path, dir);
    if (mounts)
        fclose(mounts);
    free(line);
    return found;
}

static bool find_job_dir(const char *membership, const char *root, const char *controller,
                         uint32_t step_id, char dir[PATH_MAX], struct cgroup_branch *branch)
{
    char path[PATH_MAX];
    if (job_path(membership, controller, step_id, path, branch) &&
        resolve(root, controller, path, dir))
        return true;
    dir[0] = '\0';
    return false;
}

int cgroup_find(struct cgroup_tree *tree, const char *root, const char *membership,
                uint32_t step_id, struct failure *failure)
{
    char path[PATH_MAX];

    *tree = (struct cgroup_tree){.step = step_dir(step_id)};
    if (!*membership)
        return FAIL(failure, "CPU and memory, as the step's cgroup cannot be told");

    // A host with both hierarchies has its controllers in v1.
    tree->is_v2 = !path_in(membership, v1_names[CONTROLLER_MEMORY], path) &&
                  !path_in(membership, v1_names[CONTROLLER_CPU], path);
    if (tree->is_v2) {
        if (!find_job_dir(membership, root, UNIFIED, step_id, tree->job_dirs[0], &tree->step))
            return FAIL(failure, "CPU and memory, as the job has no cgroup; Slurm needs "
                                 "ProctrackType=proctrack/cgroup");
        for (size_t i = 1; i < HIERARCHY_COUNT; i++)
            memcpy(tree->job_dirs[i], tree->job_dirs[0], PATH_MAX);
        return 0;
    }

    for (size_t i = 0; i < HIERARCHY_COUNT; i++)
        find_job_dir(membership, root, v1_names[i], step_id, tree->job_dirs[i], &tree->step);
    if (*tree->job_dirs[CONTROLLER_MEMORY])
        return 0;
    return FAIL(failure,
                "%s; on cgroup v1 Slurm needs jobacct_gather/cgroup, or ConstrainRAMSpace=yes",
                *tree->job_dirs[CONTROLLER_CPU] ? "memory" : "CPU and memory");
}

static int compare_ranks(const void *left, const void *right)
{
    return COMPARE(((const struct task_cgroup *)left)->id, ((const struct task_cgroup *)right)->id);
}

size_t cgroup_find_tasks(const struct cgroup_tree *tree, struct task_cgroup *tasks, size_t most)
{
    static const char prefix[] = "task_";
    char path[2 * PATH_MAX];
    size_t count = 0;

    // On v1 there may be only those for memory, which alone count the tasks' OOM kills.
    const char *job =
        tree->job_dirs[*tree->job_dirs[CONTROLLER_CPU] ? CONTROLLER_CPU : CONTROLLER_MEMORY];
    snprintf(path, sizeof path, "%s/%s", job, tree->step.path);
    DIR *listing = *job ? opendir(path) : NULL;
    for (const struct dirent *entry; listing && count < most && (entry = readdir(listing));) {
        struct task_cgroup *task = &tasks[count];
        count += strncmp(entry->d_name, prefix, strlen(prefix)) == 0 &&
                 parse_uint32(entry->d_name + strlen(prefix), &task->id) == 0 &&
                 snprintf(task->branch.path, sizeof task->branch.path, "%s/%s", tree->step.path,
                          entry->d_name) < (int)sizeof task->branch.path;
    }
    if (listing)
        closedir(listing);
    qsort(tasks, count, sizeof *tasks, compare_ranks);
    return count;
}

uint32_t cgroup_job_cpus(const struct cgroup_tree *tree, cpu_set_t *cpus)
{
    char path[2 * PATH_MAX], text[4 * KIB] = "";

    snprintf(path, sizeof path, "%s/cpuset.cpus", tree->job_dirs[HIERARCHY_CPUSET]);
    if (*tree->job_dirs[HIERARCHY_CPUSET])
        kernel_file_read(AT_FDCWD, path, text, sizeof text);
    return cpu_list_parse(text, cpus);
}

int cgroup_open_freezer(const struct cgroup_tree *tree)
{
    char path[2 * PATH_MAX];

    snprintf(path, sizeof path, "%s/%s/%s", tree->job_dirs[HIERARCHY_FREEZER], tree->step.path,
             tree->is_v2 ? "cgroup.events" : "freezer.state");
    return *tree->job_dirs[HIERARCHY_FREEZER] ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

// The job's folder is that path, up to the step, below a mount point.
bool cgroup_is_of_job(const char *job_dir, const char *path)
{
    const char *step = strstr(path, "/step_");
    size_t length = step ? (size_t)(step - path) : 0;

    return length > 0 && length <= strlen(job_dir) &&
           strncmp(job_dir + strlen(job_dir) - length, path, length) == 0;
}

int cgroup_job_holds(const struct cgroup_tree *tree, pid_t pid)
{
    char file[32], membership[8 * KIB], path[PATH_MAX];
    int is_held = -1;

    snprintf(file, sizeof file, "/proc/%d/cgroup", pid);
    kernel_file_read(AT_FDCWD, file, membership, sizeof membership);
    for (size_t i = 0; i < HIERARCHY_COUNT && is_held < 1; i++) {
        const char *dir = tree->job_dirs[i];
        if (*dir && path_in(membership, tree->is_v2 ? UNIFIED : v1_names[i], path))
            is_held = cgroup_is_of_job(dir, path);
    }
    return is_held;
}
