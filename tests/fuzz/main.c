// SPDX-License-Identifier: GPL-2.0-or-later
// One program holds all targets. $JOBEFF_FUZZ names the one to run; without it, they are listed.
// It writes that target's seeds to ./corpus, and its fixtures to the working directory.
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "tests/unit/random_job.h"

#define SEEDS_MAX 8

static const struct target {
    const char *name;
    target_fn *run;
    unsigned runs, most_bytes; // for a short run that can be repeated
    const char *seeds[SEEDS_MAX];
} targets[] = {
    // clang-format off
    {"settings", fuzz_settings, 2000, 1024, {
        "collector: '[::1]:7'\ninterval: 1.5 min\nmin_interval: 2\nsummary: off\nstore: /a/b\n",
        "series_points: 16\nadmins: a\nalso_jobcomp: jobcomp/x\nkeep_jobs: 2y\nhelp_url: u\n",
        "advice:\n  idle_gpu: {threshold: 5.5%, min_runtime: 5m}\n  x: off\n---\nadvice: on\n",
        "account_viewers:\n  g: [a, &b c, *b]\n  h: d\n? [k]\n: {v: [w]}\n"}},
    {"slurm_conf", fuzz_slurm_conf, 3000, 1024, {
        "SlurmUser=7\nAuthInfo=ttl=1,socket=/a\nJobCompType=jobcomp/jobeff # c\n",
        "ClusterName=slurm\nInclude %c.conf\nSelectType=x DefMemPerCPU=2\n",
        "NodeName=DEFAULT Sockets=2 RealMemory=9\nNodeName=n[1-3] CPUs=4 MemSpecLimit=1\n",
        "PartitionName=main MaxTime=1-2:3 \\\n MaxMemPerNode=\"8\" OverSubscribe=EXCLUSIVE\n"}},
    {"node_list", fuzz_node_list, 3000, 300, {
        "n[8-11,013],r[1-2]x[1-2]-ib,login", "a4294967294,a4294967295"}},
    {"cpu_list", fuzz_cpu_list, 5000, 128, {"0-3,8,1023\n", "0,2,4,6,8,10,4000-4000000000"}},
    {"numbers", fuzz_numbers, 20000, 64, {"4294967295", "1.5 min", "2y", "1-2:3:4"}},
    {"utf8", fuzz_utf8, 10000, 128, {
        "caf\xc3\xa9 \xe9\x1b[0m", "\xe2\x80\xa8\xf0\x9f\x98\x80\xed\xa0\x80"}},
    {"job_ids", fuzz_job_ids, 20000, 128, {
        "1,2_3 4+1.batch;c", "5_[1-3,7%2],9_*", "a/slurm-1_2.out b.o3"}},
    {"dates", fuzz_dates, 10000, 64, {
        "2026-03-01T14:30:05", "03/01/26-2:30 PM", "0102", "now-2days", "teatime"}},
    {"claim", fuzz_environment_record, 3000, 256, {"n[1-3]\n72(x2),36\n4", "n1\n2\na100:2"}},
    {"proc", fuzz_proc, 3000, 512, {
        "1 (a) b) S 7 1 1 0 -1 4 1 2 3 4 25 5 9 9 20 0 3 0 7 40 2 1 1 1 1 0 0 0 0 0 0 0 0 0 17 6 0",
        "cpu  9 9\ncpu0 1 2 3 4 5 6 7\ncpu2 1 2 3 4 5 6 7 8\nintr 1\n",
        "12.05 3.00\nMemAvailable:  2048 kB\n"}},
    {"cgroup_find", fuzz_cgroup_find, 3000, 1024, {
        "0::/p/job_1/step_3+1/user/task_0\n|30 1 0:26 /p /cg rw - cgroup2 none rw\n",
        ("5:memory:/job_2/step_3\n4:freezer:/job_2\n3:cpu,cpuacct:/job_2/step_3/task_1\n|"
         "3 1 0:2 / /c rw - cgroup c rw,cpu,cpuacct\n4 1 0:3 / /m rw - cgroup c rw,memory\n")}},
    {"cgroup", fuzz_cgroup, 3000, 1024, {
        ("9\nusage_usec 5\nanon 9\nfile 52\nshmem 2\nswapcached 1\nactive_anon 20\npgfault 3\n"
         "thp_fault_alloc 1\nmax 1\noom_kill 1\nsome avg10=0.00 total=25\nfrozen 1\n"),
        ("7\nuser 3\ntotal_rss 9\ntotal_swap 1\ntotal_cache 5\ntotal_pgfault 8\n"
         "total_active_anon 30\nthp_fault_alloc 1\n")}},
    {"messages", fuzz_messages, 2000, 32768, {NULL}},
    // clang-format on
};

static const struct target *target;

EXPORT int LLVMFuzzerInitialize(const int *argc, char ***argv);
EXPORT int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
EXPORT size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed);

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    const char *name = getenv("JOBEFF_FUZZ");

    (void)argc;
    (void)argv;
    for (const struct target *each = targets; each < targets + LENGTH(targets); each++) {
        if (!name)
            printf("%s %u %u\n", each->name, each->runs, each->most_bytes);
        else if (strcmp(name, each->name) == 0)
            target = each;
    }
    if (!target)
        exit(name ? EXIT_FAILURE : EXIT_SUCCESS);

    // Outside a test, cmocka would leave without a word or a stack.
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    setenv("TZ", "EST5EDT,M3.2.0,M11.1.0", 1);
    mkdir("corpus", 0700);
    for (size_t i = 0; i < SEEDS_MAX && target->seeds[i]; i++)
        write_file(arena_printf(&scratch, "corpus/seed-%zu", i), target->seeds[i]);
    if (target->run == fuzz_messages)
        messages_write_seeds("corpus");
    arena_free(&scratch);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *text = calloc(size + 1, 1); // not in the arena, where ASan would not see its end

    assert_non_null(text);
    target->run(memcpy(text, bytes, size), size);
    free(text);
    arena_free(&scratch);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed)
{
    size_t changed = 0;

    random_seed(seed);
    // Few changes to its bytes leave a message readable.
    if (target->run == fuzz_messages && random_between(0, 3) > 0)
        changed = messages_mutate(bytes, size, most);
    arena_free(&scratch);
    return changed ? changed : LLVMFuzzerMutate(bytes, size, most);
}

// libFuzzer's takes its place.
__attribute__((weak)) int main(void)
{
    fputs("This was built without libFuzzer; use tests/fuzz/run.\n", stderr);
    return EXIT_FAILURE;
}
