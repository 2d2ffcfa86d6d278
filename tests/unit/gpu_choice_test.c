// SPDX-License-Identifier: GPL-2.0-or-later
// Which GPUs are a step's, under each way to set Slurm up.
#include "plugins/spank/agent/gpu_choice.h"
#include "plugins/spank/agent/gpu_lookup.h"
#include "tests/unit/support.h"

#define CONFINED "ConstrainDevices=yes\n"

static struct node_gpus node;
static struct gpu_choice choice;

// Each letter is the model of a card, in PCI order. Their minors count down.
static void set_up(const char *models, const char *gres, const char *cgroup)
{
    size_t count = strlen(models);

    for (size_t i = 0; i < count; i++)
        write_file(arena_printf(&scratch, "proc/driver/nvidia/gpus/0000:%zu0:00.0/information", i),
                   arena_printf(&scratch,
                                "Model: \t\t %c\nGPU UUID: \t GPU-%zu\nDevice Minor: \t %zu\n",
                                models[i], i, count - 1 - i));
    write_file("slurm.conf", "TaskPlugin=task/affinity,task/cgroup\nGresTypes=gpu,shard\n");
    write_file("gres.conf", gres);
    write_file("cgroup.conf", cgroup);
    gres_read(&scratch, "slurm.conf", "n1", &node.gres);
    node.count = gpu_places_list(scratch_dir, node.places);
}

// Takes a step's texts with | between them. Gives INDEX=UUID for each GPU, or its file, or ?.
static const char *chosen(uint32_t step_id, const char *texts)
{
    char *copy = arena_strdup(&scratch, texts), *gist = "";
    struct step_info step = {{.step_id = step_id}, copy, .texts_size = strlen(texts) + 1};

    for (char *bar = copy; (bar = strchr(bar, '|'));)
        *bar++ = '\0';
    step_info_read(&step);
    gpus_choose(&node, &step, &step.gpus, &choice);
    for (const struct chosen_gpu *gpu = choice.list; gpu < choice.list + choice.count; gpu++)
        gist = arena_printf(&scratch, "%s%u=%s ", gist, gpu->index,
                            gpu->refusal       ? "?"
                            : *gpu->place.uuid ? gpu->place.uuid
                                               : gpu->place.file);
    return gist;
}

#define FIRST "SLURM_GPUS_ON_NODE=1|SLURM_JOB_GPUS=0|"

TEST(a_confined_job_has_the_files_that_it_may_open)
{
    set_up("AAAd",
           "# GPUs\nNodeName=n[2-3] Name=gpu File=/dev/nvidia[0-1]\nNodeName=n[0-1] Name=gpu "
           "Type=a File=/dev/nvidia[1-3]\n",
           CONFINED);
    // nvidia0 drives a display, and is open to all.
    assert_string_equal(
        chosen(STEP_BATCH,
               FIRST "gpu_files=/dev/nvidia0\n/dev/nvidia1\n!dev/nvidia2\n!dev/nvidia3\n"),
        "0=GPU-2 ");
    assert_string_equal(
        chosen(STEP_EXTERN, "gpu_files=/dev/nvidia0\n!dev/nvidia1\n!dev/nvidia2\n!dev/nvidia3\n"),
        "");
    assert_string_equal(
        chosen(STEP_EXTERN, "gpu_files=/dev/nvidia0\n/dev/nvidia1\n/dev/nvidia2\n/dev/nvidia3\n"),
        "0=GPU-2 1=GPU-1 2=GPU-0 ");
    assert_true(choice.is_all && choice.may_be_shared);
}

TEST(autodetect_numbers_them_by_the_bus)
{
    const char *texts = "gpu_files=/dev/nvidia0\n!dev/nvidia1\n!dev/nvidia2\n";

    set_up("AAA", "AutoDetect=nvml\n", CONFINED);
    assert_string_equal(chosen(STEP_EXTERN, texts), "2=GPU-2 ");
    set_up("AAA", "NodeName=n1 AutoDetect=off Name=gpu File=/dev/nvidia[0-2]\nAutoDetect=nvml\n",
           CONFINED);
    assert_string_equal(chosen(STEP_EXTERN, texts), "0=GPU-2 ");
}

TEST(what_autodetect_finds_beyond_the_nodes_gres_is_no_jobs)
{
    const char *all = "gpu_files=/dev/nvidia0\n/dev/nvidia1\n/dev/nvidia2\n";
    const char *const cases[][2] = {
        {"NodeName=n1 Gres=gpu:a:2,shard:9\n", "0=GPU-0 1=GPU-1 "},
        {"NodeName=DEFAULT Gres=gpu:2\nNodeName=n2 Gres=gpu:3\nNodeName=n[0-1] CPUs=4\n",
         "0=GPU-1 1=GPU-2 "},
        {"NodeName=n1 CPUs=4\nNodeName=n2 Gres=gpu:3\n", ""},
    };

    set_up("AAd", "AutoDetect=nvml\n", CONFINED);
    for (size_t i = 0; i < LENGTH(cases); i++) {
        write_file("slurm.conf", arena_printf(&scratch, "TaskPlugin=task/cgroup\n%s", cases[i][0]));
        gres_read(&scratch, "slurm.conf", "n1", &node.gres);
        assert_string_equal(chosen(STEP_EXTERN, all), cases[i][1]);
    }
}

TEST(an_unconfined_job_has_what_cuda_makes_of_slurms_numbers)
{
    set_up("dAA", "Name=gpu File=/dev/nvidia[0-1]\n", "");
    assert_string_equal(chosen(STEP_BATCH, FIRST "CUDA_VISIBLE_DEVICES=0"), "0=GPU-1 ");
    assert_string_equal(
        chosen(STEP_BATCH, FIRST "CUDA_VISIBLE_DEVICES=0|CUDA_DEVICE_ORDER=PCI_BUS_ID"),
        "0=GPU-0 ");
    assert_string_equal(chosen(STEP_BATCH, FIRST "CUDA_VISIBLE_DEVICES=GPU-2"), "0=GPU-2 ");
    assert_string_equal(chosen(STEP_EXTERN, "gpu_files=/dev/nvidia0\n/dev/nvidia1\n"), "");
    assert_false(choice.is_all);
    set_up("dAB", "Name=gpu File=/dev/nvidia[0-1]\n", "");
    assert_string_equal(chosen(STEP_BATCH, FIRST "CUDA_VISIBLE_DEVICES=0"), "0=? ");
}

TEST(a_slice_goes_by_its_file_or_its_uuid)
{
    write_file("proc/driver/nvidia/capabilities/gpu0/mig/gi9/ci0/access", "DeviceFileMinor: 85\n");
    write_file("proc/driver/nvidia/capabilities/gpu0/mig/gi10/ci0/access", "DeviceFileMinor: 94\n");
    set_up("A", "AutoDetect=nvml\n", CONFINED);
    assert_string_equal(chosen(STEP_EXTERN, "gpu_files=/dev/nvidia0\n!dev/nvidia-caps/"
                                            "nvidia-cap85\n/dev/nvidia-caps/nvidia-cap94\n"),
                        "1=/dev/nvidia-caps/nvidia-cap94 ");
    set_up("A", "AutoDetect=nvml\n", "");
    assert_string_equal(chosen(STEP_BATCH, FIRST "CUDA_VISIBLE_DEVICES=MIG-a-b"), "0=MIG-a-b ");
}

TEST(another_makers_gpu_is_listed_and_not_read)
{
    set_up("A", "Name=gpu File=/dev/dri/card[0-1]\nName=gpu File=/dev/nvidia0\n", CONFINED);
    assert_string_equal(chosen(STEP_BATCH, FIRST "gpu_files=!dev/nvidia0\n"), "0=? ");
}

static int granted(const char *node_name)
{
    static char said[] =
        "JobId=8 ArrayJobId=7 JobName=x\n     Nodes=n1 CPU_IDs=0 Mem=1 GRES=gpu:1(IDX:7)\n\n"
        "JobId=7 ArrayJobId=7 JobName=x\n   NumNodes=4\n   JOB_GRES=gpu:7\n"
        "     Nodes=n[1-2] CPU_IDs=0 Mem=1 GRES=gpu:a:2(IDX:0,2),gpu:b:1(IDX:5),scratch(CNT:5)\n"
        "     Nodes=n3 CPU_IDs=0 Mem=1 GRES=\n     Nodes=n4 CPU_IDs=0 Mem=1 "
        "GRES=shard:1(1/4,0/4)\n";
    FILE *text = fmemopen(said, strlen(said), "r");
    struct gpu_grant grant;
    int bits = gpu_lookup_parse(text, 7, node_name, &grant) ? 0 : -1;

    for (uint32_t i = 0; bits >= 0 && i < grant.count; i++)
        bits |= 1 << grant.indexes[i];
    fclose(text);
    return bits;
}

TEST(scontrol_tells_the_gpus_of_one_job_on_one_node)
{
    assert_int_equal(granted("n1"), 1 << 0 | 1 << 2 | 1 << 5);
    assert_int_equal(granted("n3"), 0);
    assert_int_equal(granted("n4"), -1);
    assert_int_equal(granted("n5"), -1);
}

RUN_TESTS(CASE(a_confined_job_has_the_files_that_it_may_open),
          CASE(autodetect_numbers_them_by_the_bus),
          CASE(what_autodetect_finds_beyond_the_nodes_gres_is_no_jobs),
          CASE(an_unconfined_job_has_what_cuda_makes_of_slurms_numbers),
          CASE(a_slice_goes_by_its_file_or_its_uuid),
          CASE(another_makers_gpu_is_listed_and_not_read),
          CASE(scontrol_tells_the_gpus_of_one_job_on_one_node))
