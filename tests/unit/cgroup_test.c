// SPDX-License-Identifier: GPL-2.0-or-later
// Layouts that the test cluster cannot give: other Slurm releases, containers, older kernels.
#include "tests/unit/support.h"

#include "plugins/spank/sources/cgroup.h"

#define V2_MOUNT "30 1 0:26 / /cg rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
#define V1_MOUNTS                                                                                  \
    "31 1 0:27 / /cg/unified rw - cgroup2 cgroup2 rw\n"                                            \
    "32 1 0:28 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n"                                        \
    "33 1 0:29 / /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"                                      \
    "34 1 0:30 / /cg/memory rw - cgroup cgroup rw,memory\n"

static struct cgroup_tree tree;
static struct failure failure;

static int find(const char *mounts, const char *membership, uint32_t step_id)
{
    write_file("proc/self/mountinfo", mounts);
    return cgroup_find(&tree, ".", membership, step_id, &failure);
}

static struct values read_job(void)
{
    struct cgroup cgroup;
    struct memory_watch watch = {0};

    cgroup_open(&cgroup, &tree, OF_JOB, "");
    struct cgroup_reading reading = cgroup_read(&cgroup);
    cgroup_close(&cgroup);
    return cgroup_values(&reading, &watch);
}

TEST(a_job_folder_of_slurm_26_05_is_found)
{
    struct task_cgroup tasks[3];

    assert_int_equal(
        find(V2_MOUNT, "0::/x.slice/slurmstepd.scope/s8FW0CWMJ6A400/step_12/user/task_3\n", 12), 0);
    assert_string_equal(tree.job_dirs[CONTROLLER_MEMORY],
                        "./cg/x.slice/slurmstepd.scope/s8FW0CWMJ6A400");
    assert_string_equal(tree.step.path, "step_12/user");
    write_file("cg/x.slice/slurmstepd.scope/s8FW0CWMJ6A400/step_12/user/task_10/cgroup.procs", "");
    write_file("cg/x.slice/slurmstepd.scope/s8FW0CWMJ6A400/step_12/user/task_3/cgroup.procs", "");
    assert_int_equal(cgroup_find_tasks(&tree, tasks, LENGTH(tasks)), 2);
    assert_string_equal(tasks[0].branch.path, "step_12/user/task_3");
    assert_int_equal(tasks[1].id, 10);
}

TEST(a_cgroup_that_has_not_run_is_read_no_further)
{
    struct cgroup step;

    assert_int_equal(find(V2_MOUNT, "0::/s/job_1/step_3/user/task_0\n", 3), 0);
    write_file("cg/s/job_1/step_3/user/cpu.stat", "usage_usec 70\n");
    write_file("cg/s/job_1/step_3/user/memory.stat", "anon 4096\npgfault 5\n");
    cgroup_open(&step, &tree, OF_STEP, tree.step.path);
    struct cgroup_reading idle = cgroup_read_if_run(&step, 70), run = cgroup_read_if_run(&step, 69);
    assert_true(idle.values[CONTROLLER_CPU].of[METRIC_CPU] == 70 && !idle.has_memory);
    assert_true(run.has_memory && run.faults == 5);
    cgroup_close(&step);
}

TEST(a_component_of_a_heterogeneous_step_is_found)
{
    assert_int_equal(find(V2_MOUNT, "0::/s/job_1/step_3+1/user/task_0\n", 3), 0);
    assert_string_equal(tree.step.path, "step_3+1/user");
}

TEST(a_mount_of_part_of_the_hierarchy_is_followed)
{
    assert_int_equal(find("30 1 0:26 /pod /cg rw - cgroup2 none rw\n",
                          "0::/pod/s/job_1/step_batch/user/task_special\n", STEP_BATCH),
                     0);
    assert_string_equal(tree.job_dirs[CONTROLLER_CPU], "./cg/s/job_1");
    write_file("cg/s/job_1/step_batch/user/task_special/cgroup.procs", "");
    assert_int_equal(cgroup_find_tasks(&tree, &(struct task_cgroup){0}, 1), 0);
}

TEST(a_cgroup_that_is_not_the_steps_is_never_read)
{
    assert_int_equal(find(V2_MOUNT, "0::/system.slice/slurmd.service\n", 1), -1);
    assert_int_equal(find(V2_MOUNT, "0::/s/job_1/step_12/user\n", 1), -1);
    assert_contains(failure.text, "proctrack/cgroup");
    assert_int_equal(read_job().known, 0);
}

TEST(v1_without_accounting_has_memory_alone)
{
    assert_int_equal(
        find(V1_MOUNTS, "5:memory:/slurm/uid_1/job_2/step_0\n3:cpu,cpuacct:/\n0::/init\n", 0), 0);
    assert_string_equal(tree.job_dirs[CONTROLLER_MEMORY], "./cg/memory/slurm/uid_1/job_2");
    assert_string_equal(tree.job_dirs[CONTROLLER_CPU], "");
}

TEST(the_extern_step_on_v1_goes_by_its_freezer)
{
    assert_int_equal(
        find(V1_MOUNTS, "5:memory:/\n4:freezer:/slurm/uid_1/job_2\n3:cpu,cpuacct:/\n", STEP_EXTERN),
        0);
    assert_string_equal(tree.job_dirs[CONTROLLER_CPU], "./cg/cpu/slurm/uid_1/job_2");
}

TEST(need_has_swap_and_kernel_memory_but_no_cache)
{
    assert_int_equal(find(V2_MOUNT, "0::/job_1/step_0/user\n", 0), 0);
    write_file("cg/job_1/io.pressure", "some avg10=0.00 total=2500000\nfull avg10=0.00 total=1\n");
    write_file("cg/job_1/memory.swap.current", "30\n");
    write_file("cg/job_1/memory.stat",
               "anon_thp 7\nanon 1000\nfile 5200\nkernel_stack 1\nshmem 200\n"
               "swapcached 10\nslab_reclaimable 999\nslab_unreclaimable 4\n");
    struct values values = read_job();
    assert_near(values_shown(&values, METRIC_IO_STALL), 2.5, 1e-9);
    assert_false(values_has(&values, METRIC_CPU_STALL));
    assert_near(values_shown(&values, METRIC_MEMORY_PEAK), 1225, 0);
    assert_false(values_has(&values, METRIC_MEMORY_WITH_CACHE)); // this kernel has no memory.peak
}

RUN_TESTS(CASE(a_job_folder_of_slurm_26_05_is_found),
          CASE(a_cgroup_that_has_not_run_is_read_no_further),
          CASE(a_component_of_a_heterogeneous_step_is_found),
          CASE(a_mount_of_part_of_the_hierarchy_is_followed),
          CASE(a_cgroup_that_is_not_the_steps_is_never_read),
          CASE(v1_without_accounting_has_memory_alone),
          CASE(the_extern_step_on_v1_goes_by_its_freezer),
          CASE(need_has_swap_and_kernel_memory_but_no_cache))
