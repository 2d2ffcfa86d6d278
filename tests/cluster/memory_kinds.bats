#!/usr/bin/env bats
# Memory that is neither plain anonymous memory nor the job's own page cache, and waits that look
# like something else.

load helpers
load advice

setup_file() {
    lower_min_runtime too_much_memory io_wait idle
}

teardown_file() {
    "$CLUSTER" run root 'echo 0 >/proc/sys/vm/nr_hugepages; slurm-service configure'
}

# assert_request_between LOW HIGH: the advised --mem, in MiB.
assert_request_between() {
    assert_job ".changes[0].new | scan(\"^--mem=([0-9]+)M\")[0] | tonumber | between($1; $2)"
}

# Leaves files of that many MiB in the cache, charged to no job.
cache_files() {
    guest "for file in ${*:2}; do dd if=/dev/zero of=\$file bs=1M count=$1 conv=fsync status=none; done"
}

@test "ranks that map one file which was already cached get room for it once" {
    cache_files 150 data
    run_job --mem=900M --jobeff-interval=1 <<<'work map data fork 2 scan sleep 5'
    guest 'rm data'
    assert_job '(.mapped_peak_bytes | about_mib(150)) and .memory_peak_bytes < (30 | mib)'
    assert_request_between 180 250
}

# bats test_tags=long,core
@test "cached files that different processes map add up" {
    cache_files 100 a b
    run_job --mem=900M --jobeff-interval=1 <<<'work map a scan sleep 6 & work map b scan sleep 6; wait'
    guest 'rm a b'
    assert_job '.mapped_peak_bytes | about_mib(200)'
    assert_request_between 240 300
}

# bats test_tags=long,core
@test "a cached file that is mapped only between two readings gets room" {
    cache_files 300 data
    run_job --mem=1500M --jobeff-interval=10m <<<'sleep 5; work map data scan'
    guest 'rm data'
    assert_request_between 350 450
}

# bats test_tags=core
@test "page tables are need" {
    run_job --mem=900M --jobeff-interval=1 <<<'work tables 100 sleep 5'
    assert_job '.memory_sampled_peak_bytes | about_mib(100)'
    assert_memory_peak 100
}

# bats test_tags=long,core
@test "the kernel's pages that no item lists are need, or named, and get room" {
    JOB_USER=root run_job --mem=900M --jobeff-interval=1 <<<'work pipes 200 sleep 5'
    assert_job '(.memory_sampled_peak_bytes | about_mib(200)) or any(.not_measured[]; test("cgroup v1 does not tell"))'
    assert_job '.changes == [] or (.changes[0].new | scan("[0-9]+") | tonumber >= 230)'
}

# bats test_tags=long,core
@test "huge pages from the node's pool are named, and get room" {
    as root 'echo 100 >/proc/sys/vm/nr_hugepages'
    run_job --mem=900M --jobeff-interval=1 <<<'work huge 200 sleep 5'
    assert_file_matches job.out '^Not measured: the huge pages'
    assert_request_between 240 300
}

# bats test_tags=core
@test "memory that was given back with MADV_FREE is not need" {
    run_job --mem=300M --jobeff-interval=1 <<<"work $(printf 'lazy 50 sleep 1 %.0s' {1..12})"
    assert_job '.memory_peak_with_cache_bytes > (280 | mib) and (.memory_peak_bytes | between(16 | mib; 80 | mib))'
    assert_job '.memory_peak_bound_bytes < (160 | mib) and .changes == []'
    assert_job 'all(.advice[]; .rule | test("memory|thrashing") | not)'
}

# bats test_tags=long,core
@test "a job that its user stops is not suspended" {
    submit --jobeff-interval=1 <<<'echo $$ >pid; kill -STOP $$'
    await "jobeff-query $JOB 2>/dev/null | grep -E 'running for 00:0.:[1-5]|suspended'"
    load_job
    assert_job '.state == "RUNNING" and .suspended_seconds == 0'
    guest 'kill -CONT $(cat pid)'
    await_job
    assert_lacks suspended '^Job .* after 00:0' guest 'cat job.out'
}

# bats test_tags=long,core
@test "a job that waits for data which storage does not count is not called idle" {
    guest 'mkfifo feed
        (for i in $(seq 14); do dd if=/dev/zero bs=1M count=10; sleep 0.7; done >feed) </dev/null >/dev/null 2>&1 &'
    run_job --jobeff-interval=2 <<<'dd if=feed of=/dev/null bs=1M status=none'
    assert_advice io_wait
}
