// SPDX-License-Identifier: GPL-2.0-or-later
// Programs whose use follows from their request: how they are told, and what advice makes of them.
#include "tests/unit/gist.h"

#include "plugins/spank/sources/inspector.h"
#include "plugins/spank/sources/script.h"

#define HAS(trait) .habits.traits = TRAIT_BIT(TRAIT_##trait)

static uint32_t traits_of(const char *script)
{
    return script_text_traits(arena_strdup(&scratch, script));
}

TEST(a_script_shows_what_it_passes_on)
{
    assert_int_equal(traits_of("#!/bin/sh\r\nsort -S ${SLURM_MEM_PER_NODE}M\r\n"),
                     TRAIT_BIT(TRAIT_MEMORY_VARIABLE));
    assert_int_equal(traits_of("bwa -t $((SLURM_CPUS_PER_TASK / 2))"),
                     TRAIT_BIT(TRAIT_CPUS_VARIABLE) | TRAIT_BIT(TRAIT_CPU_ARITHMETIC));
    assert_int_equal(traits_of("\t/usr/bin/java -jar a.jar"), TRAIT_BIT(TRAIT_JAVA));
    assert_int_equal(traits_of("# java\n  echo $SLURM_MEM_PER_NODE\njavac MY_SLURM_NTASKS"), 0);
    assert_int_equal(traits_of("CUDA_VISIBLE_DEVICES=1 train"), TRAIT_BIT(TRAIT_PICKS_GPUS));
    assert_int_equal(traits_of("nvidia-smi -i $CUDA_VISIBLE_DEVICES"), 0);
    assert_int_equal(traits_of("APPTAINERENV_CUDA_VISIBLE_DEVICES=$CUDA_VISIBLE_DEVICES a"), 0);
    assert_int_equal(traits_of("export HIP_VISIBLE_DEVICES=\"${ROCR_VISIBLE_DEVICES}\""), 0);
    assert_int_equal(traits_of("CUDA_VISIBLE_DEVICES=$i train"), TRAIT_BIT(TRAIT_PICKS_GPUS));
    assert_int_equal(traits_of("echo $SLURM_MEM_PER_CPU >config"),
                     TRAIT_BIT(TRAIT_MEMORY_VARIABLE));
}

TEST(a_count_is_followed_through_the_scripts_own_variables)
{
    const uint32_t follows = TRAIT_BIT(TRAIT_SRUN_FOLLOWS),
                   computes = TRAIT_BIT(TRAIT_CPU_ARITHMETIC);

    assert_true(traits_of("T=$SLURM_CPUS_PER_TASK\nbwa -t $((T-2))") & computes);
    assert_true(traits_of("n = int(os.environ['SLURM_CPUS_PER_TASK'])-1") & computes);
    assert_false(traits_of("blast -t $SLURM_CPUS_PER_TASK -1 a.fq $(date)") & computes);
    assert_false(traits_of("for ((i = 0; i < SLURM_NTASKS; i++)); do") & computes);
    assert_true(traits_of("export T=$(nproc)\nsrun -n1 \\\n  -c \"$T\" sh -c x") & follows);
    assert_true(traits_of("export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK") & follows);
    assert_false(traits_of("srun -c 8 bwa -t $SLURM_CPUS_PER_TASK") & follows);
    assert_false(traits_of("srun -c $SLURM_CPUS_PER_TASK a\nsrun --cpus-per-task=8 b") & follows);
}

TEST(only_the_owners_own_file_is_read)
{
    write_file("script", "java\n");
    assert_int_equal(symlink("script", "link"), 0);
    assert_int_equal(script_traits("script", geteuid()), TRAIT_BIT(TRAIT_JAVA));
    assert_int_equal(script_traits("script", geteuid() + 1), 0);
    assert_int_equal(script_traits("link", geteuid()), 0);
}

// A bar stands for a NUL.
static void write_items(const char *path, const char *items)
{
    FILE *file = fopen(path, "w");

    for (; *items; items++)
        fputc(*items == '|' ? 0 : *items, file);
    fclose(file);
}

static struct habits inspect(const char *name, const char *words, const char *variables,
                             const char *library)
{
    struct process process = {.cpu_ms = 1000};

    snprintf(process.name, sizeof process.name, "%s", name);
    write_items("cmdline", words);
    write_items("environ", variables);
    write_file("maps", arena_printf(&scratch, "7f00-7f10 r-xp 00000000 fe:01 12   %s\n", library));
    return inspect_process(".", &process, &(struct kept_environment){0});
}

TEST(a_heap_is_read_from_options_and_variables)
{
    assert_int_equal(inspect("java", "java|-Xmx1500m|Main|", "", "").heap_mib, 1500);
    assert_int_equal(inspect("java", "java|-Xmx1g|-Xmx2G|", "", "").heap_mib, 2048);
    assert_int_equal(inspect("java", "java|-Xmx104857600|", "", "").heap_mib, 100);
    assert_int_equal(inspect("java", "java|-Xmx1g|", "_JAVA_OPTIONS=-Da=b -Xmx3g|", "").heap_mib,
                     3072);
    assert_int_equal(inspect("java", "java|Main|", "", "").heap_percent, 25);
    assert_int_equal(inspect("java", "java|-XX:MaxRAMPercentage=75.0|", "", "").heap_percent, 75);
    assert_int_equal(inspect("R", "R|", "", "/usr/lib/jvm/libjvm.so").heap_percent, 25);
    assert_int_equal(inspect("node", "node|--max_old_space_size=900|", "", "").heap_mib, 900);
    assert_int_equal(inspect("sort", "sort|-Xmx1g|", "", "").heap_mib, 0);
}

TEST(libraries_and_threads_are_read)
{
    struct habits habits =
        inspect("a.out", "", "OMP_NUM_THREADS=2,1|MKL_NUM_THREADS=2|JULIA_NUM_THREADS=auto|",
                "/usr/lib/libgomp.so.1");

    assert_true(habits.traits == TRAIT_BIT(TRAIT_THREAD_POOL) && habits.thread_count == 2 &&
                habits.thread_variables == 3);
    assert_int_equal(inspect("a.out", "", "", "/opt/libmpi.so.40").traits, TRAIT_BIT(TRAIT_MPI));
    assert_int_equal(inspect("a.out", "", "", "/libmpi/libmpfr.so").traits, 0);
}

TEST(a_default_heap_keeps_its_size_and_its_option_is_named)
{
    Run *tight = SCENE("--mem=1600", .memory_mib = 1600, .memory = "340", HAS(JAVA));

    assert_gist(tight, "too_much_memory |");
    assert_contains(advice_of(tight).notes[0].text, "-Xmx400m, then 600 MiB will do");
    assert_gist(SCENE("--mem=16384", .memory_mib = 16384, .memory = "340", HAS(JAVA)),
                "too_much_memory | --mem=16G>--mem=1750M");
    assert_gist(
        SCENE("-c4 --mem-per-cpu=400", .cpus = 4, .memory_mib = 1600, .memory = "340", HAS(JAVA)),
        "serial_program too_much_memory | --cpus-per-task=4>--cpus-per-task=1 "
        "--mem-per-cpu=400M>--mem-per-cpu=1750M");
}

TEST(a_heap_that_was_set_has_room)
{
    Run *full = SCENE("--mem=1600", .memory_mib = 1600, .memory = "340", HAS(JAVA),
                      .habits.heap_mib = 1500);
    Run *dead = killed(
        SCENE("--mem=400", .memory_mib = 400, .memory = "400", HAS(JAVA), .habits.heap_mib = 1500));

    assert_gist(full, "too_much_memory |");
    assert_contains(advice_of(full).notes[0].text,
                    "heap of -Xmx1500m. If you run it with -Xmx450m");
    assert_gist(SCENE("--mem=8192", .memory_mib = 8192, .memory = "340", HAS(JAVA),
                      .habits.heap_mib = 1500),
                "too_much_memory | --mem=8G>--mem=2000M");
    assert_gist(dead, "out_of_memory | --mem=400M>--mem=2000M");
    assert_contains(advice_of(dead).notes[0].text, "-Xmx1500m, does not fit");
}

TEST(a_script_that_passes_its_request_on_keeps_what_it_depends_on)
{
    assert_gist(SCENE("--mem=8192", .memory_mib = 8192, HAS(MEMORY_VARIABLE)), "too_much_memory |");
    assert_gist(SCENE("-n16 --mem=1000", .cpus = 16, .busy = "4", .peers = 1, HAS(TASKS_VARIABLE)),
                "too_many_cores | --ntasks=16>--ntasks=4");
    assert_gist(SCENE("-c16 --mem=1000", .cpus = 16, .busy = "8", HAS(CPU_ARITHMETIC)),
                "too_many_cores |");
}

TEST(a_pool_with_a_worker_for_each_cpu_keeps_two)
{
    assert_gist(SCENE("-c8 --mem=1000", .cpus = 8, .busy = "0.7", .peers = 8),
                "too_many_cores | --cpus-per-task=8>--cpus-per-task=2");
}

TEST(a_shell_and_srun_beside_a_program_are_no_pool)
{
    Run *run = SCENE("-c4 --mem=1000", .cpus = 4, .busy = "0.3", .peers = 4);

    SET_FIELD(run->reports[0]->profile, workers, 2);
    assert_gist(run, "too_many_cores | --cpus-per-task=4>--cpus-per-task=1");
}

TEST(steps_that_queue_beside_free_cores_are_named)
{
    assert_gist(
        SCENE("-n4 --mem=8192", .cpus = 4, .memory_mib = 8192, .srun_tasks = 1, HAS(QUEUED_STEP)),
        "queued_steps |");
    assert_gist(SCENE("-n4 --mem=1000", .cpus = 4, .busy = "4", .srun_tasks = 4, HAS(QUEUED_STEP)),
                "|");
}

TEST(steps_still_get_what_they_ask_for_themselves)
{
    struct scene scene = {"-c8 --mem=1000", .cpus = 8, .srun_tasks = 1,
                          .habits.step_cpus_per_task = 8};

    assert_gist(make_scene(scene), "serial_program |");
    assert_contains(advice_of(make_scene(scene)).notes[0].text, "-c 8 itself");
    scene.habits.traits = TRAIT_BIT(TRAIT_SRUN_FOLLOWS);
    assert_gist(make_scene(scene), "serial_program | --cpus-per-task=8>--cpus-per-task=1");
    assert_gist(SCENE("--mem=8192", .memory_mib = 8192, HAS(STEP_MEMORY)), "too_much_memory |");
    assert_gist(SCENE("-c8 --mem=1000", "n[1-2]", .cpus = 8, .busy = "2", .srun_tasks = 1,
                      .habits.step_nodes = 2),
                "too_many_cores | --cpus-per-task=8>--cpus-per-task=2");
}

TEST(a_wrong_number_of_threads_gets_its_export_line)
{
    static const char line[] = "export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK";
    struct scene scene = {"-c4 --mem=1000", .cpus = 4,
                          .habits = {.thread_count = 1, .thread_variables = 1, .thread_cpu_ms = 1}};

    assert_gist(make_scene(scene), "serial_program | --cpus-per-task=4>--cpus-per-task=1");
    scene.habits.traits = TRAIT_BIT(TRAIT_THREAD_POOL);
    assert_gist(make_scene(scene), "too_few_threads |");
    assert_string_equal(advice_of(make_scene(scene)).script_lines[0].chars, line);

    scene.habits.thread_count = 16;
    scene.busy = "4";
    Run *crowded = with(with_threads(make_scene(scene), 16, 4), METRIC_CPU_STALL, 3400);
    assert_gist(crowded, "too_many_threads |");
    assert_string_equal(advice_of(crowded).script_lines[0].chars, line);
    crowded->reports[0]->profile->peers = 4;
    assert_string_equal(advice_of(crowded).script_lines[0].chars, "export OMP_NUM_THREADS=1");
}

RUN_TESTS(CASE(a_script_shows_what_it_passes_on),
          CASE(a_count_is_followed_through_the_scripts_own_variables),
          CASE(only_the_owners_own_file_is_read), CASE(a_heap_is_read_from_options_and_variables),
          CASE(libraries_and_threads_are_read),
          CASE(a_default_heap_keeps_its_size_and_its_option_is_named),
          CASE(a_heap_that_was_set_has_room),
          CASE(a_script_that_passes_its_request_on_keeps_what_it_depends_on),
          CASE(a_pool_with_a_worker_for_each_cpu_keeps_two),
          CASE(a_shell_and_srun_beside_a_program_are_no_pool),
          CASE(steps_that_queue_beside_free_cores_are_named),
          CASE(steps_still_get_what_they_ask_for_themselves),
          CASE(a_wrong_number_of_threads_gets_its_export_line))
