// SPDX-License-Identifier: GPL-2.0-or-later
// Memory that is neither plain anonymous memory nor the job's own page cache.
#include "tests/unit/support.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/util/clock.h"
#include "plugins/spank/sources/cgroup.h"
#include "plugins/spank/sources/process_memory.h"

#define assert_mib(values, metric, mib) assert_near(values_shown(&(values), metric) / MIB, mib, 0.5)

// Writes lines such as "anon 5 file 7", or a number alone, from MiB in bytes.
static void write_mib(const char *path, const char *words)
{
    const char *text = "";

    for (char *rest = arena_strdup(&scratch, words), *word; (word = strsep(&rest, " "));) {
        char *end;
        size_t mib = strtoul(word, &end, 10);
        text = *end ? arena_printf(&scratch, "%s%s ", text, word)
                    : arena_printf(&scratch, "%s%zu\n", text, mib * MIB);
    }
    write_file(path, text);
}

static struct cgroup_reading read_job(bool is_v2, const char *stat)
{
    static struct cgroup_tree tree = {.job_dirs = {"job", "job"}};
    struct cgroup cgroup;

    tree.is_v2 = is_v2;
    write_mib("job/memory.stat", stat);
    cgroup_open(&cgroup, &tree, OF_JOB, "");
    struct cgroup_reading reading = cgroup_read(&cgroup);
    cgroup_close(&cgroup);
    return reading;
}

static struct values values_of(struct cgroup_reading reading)
{
    return cgroup_values(&reading, &(struct memory_watch){0});
}

TEST(a_drivers_pages_are_need_on_v2)
{
    struct values values =
        values_of(read_job(true, "anon 10 file 500 kernel 260 pagetables 5 slab_reclaimable 55"));
    assert_mib(values, METRIC_MEMORY, 215);

    // Before Linux 5.18.
    write_mib("job/memory.current", "770");
    values = values_of(read_job(true, "anon 10 file 500 pagetables 5 slab_reclaimable 55"));
    assert_mib(values, METRIC_MEMORY, 215);
    values = values_of(read_job(true, "anon 10 file 690 pagetables 5 slab_reclaimable 55"));
    assert_mib(values, METRIC_MEMORY, 15);
}

TEST(huge_pages_are_need_where_the_cgroup_is_charged)
{
    struct cgroup_reading reading = read_job(true, "anon 10 kernel 0 hugetlb 200");

    assert_true(reading.memory.counts_hugetlb && reading.memory.need == 210 * MIB);
    assert_false(read_job(true, "anon 10 kernel 0").memory.counts_hugetlb);
}

TEST(page_tables_are_need_on_v1_and_other_kernel_memory_is_in_doubt)
{
    write_mib("job/memory.kmem.usage_in_bytes", "264");
    struct cgroup_reading reading = read_job(false, "total_rss 10");
    memory_add_page_tables(&reading.memory, 200 * MIB);
    struct values values = values_of(reading);
    assert_mib(values, METRIC_MEMORY, 210);
    assert_mib(values, METRIC_KERNEL_UNTOLD, 62);

    values = values_of(read_job(false, "total_rss 10 total_cache 9000"));
    assert_mib(values, METRIC_KERNEL_UNTOLD, 0);
}

TEST(lazily_freed_pages_are_cache_and_locked_ones_are_not)
{
    struct values v2 = values_of(read_job(
        true, "anon 300 file 25 shmem 5 kernel 0 active_anon 55 inactive_file 260 active_file 10"));
    struct values v1 = values_of(read_job(
        false, "total_rss 300 total_cache 20 total_active_anon 50 total_inactive_file 270"));
    struct values locked =
        values_of(read_job(true, "anon 300 file 20 kernel 0 unevictable 300 inactive_file 20"));

    assert_mib(v2, METRIC_MEMORY, 55);
    assert_mib(v2, METRIC_CACHE, 270);
    assert_mib(v1, METRIC_MEMORY, 50);
    assert_mib(v1, METRIC_LAZY_FREE, 250);
    assert_mib(locked, METRIC_MEMORY, 300);
}

TEST(lazily_freed_pages_that_fill_the_limit_make_no_peak)
{
    struct memory_watch watch = {0};
    struct values values = {0};

    // The process ends after the twelfth round, and takes them along.
    for (uint64_t round = 0; round <= 13; round++) {
        uint64_t mark = MIN(50 * round + 2, 300) * MIB, lazy = round == 13 ? 0 : mark - 2 * MIB;
        const struct memory_reading reading = {.need = 2 * MIB,
                                               .cache = lazy,
                                               .lazy = lazy,
                                               .has_mark = true,
                                               .mark = mark,
                                               .limit_hits = less_or_0(round, 5),
                                               .has_faulted = true,
                                               .faults_are_own = true,
                                               .faulted = 50 * round * MIB,
                                               .largest_process = round == 13 ? 300 * MIB : 0};
        memory_observe(&watch, &reading, &values);
    }
    assert_between(values.of[METRIC_MEMORY_PEAK], 48 * MIB, 52 * MIB);
    assert_mib(values, METRIC_MEMORY_BOUND, 52);
    assert_false(values_has(&values, METRIC_MAPPED));
}

TEST(an_ended_process_that_was_larger_than_the_bound_had_files_mapped)
{
    const struct memory_reading reading = {
        .need = 3 * MIB, .has_mark = true, .mark = 3 * MIB, .largest_process = 303 * MIB};
    struct values values = {0};

    memory_observe(&(struct memory_watch){0}, &reading, &values);
    assert_mib(values, METRIC_MEMORY_PEAK, 3);
    assert_mib(values, METRIC_MAPPED, 300);
}

// It has 300 MiB of the file with that inode mapped and resident.
static struct process mapper(int32_t pid, int inode)
{
    write_file(arena_printf(&scratch, "proc/%d/status", pid),
               "Name:\twork\nRssFile:\t  307200 kB\nVmPTE:\t 1024 kB\nHugetlbPages:\t 2048 kB\n");
    write_file(arena_printf(&scratch, "proc/%d/maps", pid),
               arena_printf(&scratch,
                            "%d00000000-%d12c00000 r--s 00000000 103:01 %d   /data/a file\n"
                            "10000000-20000000 rw-s 00000000 00:1a %d   /dev/shm/segment\n"
                            "20000000-30000000 rw-p 00000000 00:00 0 \n",
                            pid, pid, inode, pid));
    return (struct process){pid, .resident_bytes = 300 * MIB, .virtual_bytes = 900 * MIB};
}

TEST(ranks_share_a_file_and_different_files_add_up)
{
    const struct process ranks[] = {mapper(1, 77), mapper(2, 77), mapper(3, 77), mapper(4, 78)};
    struct process_memory memory = {0};

    for (size_t count = 3; count <= 4; count++) {
        do
            process_memory_update(&memory, ".", ranks, count, at_ms(0));
        while (memory.counting && pause_before(INT64_MAX, 10));
        assert_int_equal(memory.mapped, (count - 2) * 300 * MIB);
    }
    assert_int_equal(memory.page_tables, 4 * MIB);
    assert_int_equal(memory.hugetlb, 8 * MIB);
}

TEST(a_map_that_hangs_costs_only_the_sum)
{
    const struct process ranks[] = {mapper(1, 77), mapper(2, 78)};
    struct process_memory memory = {0};

    assert_true(unlink("proc/2/maps") == 0 && mkfifo("proc/2/maps", 0600) == 0);
    process_memory_update(&memory, ".", ranks, 2, at_ms(0));
    assert_true(memory.counting && memory.mapped == 300 * MIB);
    fclose(fopen("proc/2/maps", "we"));
    unlink("proc/2/maps");
    while (memory.counting && pause_before(INT64_MAX, 10))
        process_memory_update(&memory, ".", ranks, 2, at_ms(0));
}

TEST(steady_processes_are_looked_at_once_a_minute)
{
    struct process process = mapper(1, 77);
    struct process_memory memory = {0};

    process_memory_update(&memory, ".", &process, 1, at_ms(0));
    process_memory_update(&memory, ".", &process, 1, at_ms(1000));
    write_file("proc/1/status", "VmPTE:\t 2048 kB\n");
    process_memory_update(&memory, ".", &process, 1, at_ms(1050));
    assert_int_equal(memory.page_tables, MIB);
    process_memory_update(&memory, ".", &process, 1, at_ms(1060));
    assert_int_equal(memory.page_tables, 2 * MIB);

    write_file("proc/1/status", "VmPTE:\t 3072 kB\n");
    process.resident_bytes *= 2;
    process_memory_update(&memory, ".", &process, 1, at_ms(1061));
    assert_int_equal(memory.page_tables, 3 * MIB);
}

RUN_TESTS(CASE(a_drivers_pages_are_need_on_v2),
          CASE(huge_pages_are_need_where_the_cgroup_is_charged),
          CASE(page_tables_are_need_on_v1_and_other_kernel_memory_is_in_doubt),
          CASE(lazily_freed_pages_are_cache_and_locked_ones_are_not),
          CASE(lazily_freed_pages_that_fill_the_limit_make_no_peak),
          CASE(an_ended_process_that_was_larger_than_the_bound_had_files_mapped),
          CASE(ranks_share_a_file_and_different_files_add_up),
          CASE(a_map_that_hangs_costs_only_the_sum),
          CASE(steady_processes_are_looked_at_once_a_minute))
