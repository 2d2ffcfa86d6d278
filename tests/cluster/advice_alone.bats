#!/usr/bin/env bats
# Advice that needs the guest's CPUs or disk to itself.

load helpers
load advice

RULES=(too_many_cores serial_program serial_phase too_much_memory io_wait thrashing)

setup_file() {
    one_at_a_time
    lower_min_runtime "${RULES[@]}"
}

teardown_file() {
    reconfigure
}

# bats test_tags=long
@test "four busy threads on sixteen CPUs are told to ask for four" {
    # This one runs for long enough under the default settings.
    reconfigure
    advise --cpus-per-task=16 <<<'work threads 4 spin 84'
    lower_min_runtime "${RULES[@]}"
    assert_file_matches job.out '^\* At its busiest it used (3\.[3-9]|4) of its 16 cores'
    assert_advice too_many_cores
    assert_changes '--cpus-per-task=16 -> --cpus-per-task=4'
    assert_advice_helps cpu_efficiency
    assert_advice
}

# bats test_tags=long
@test "a whole node for one core is waste" {
    advise --exclusive --mem=0 <<<'work hold 100 spin 5'
    assert_advice serial_program too_much_memory
    assert_job '.changes | map(.old) == ["--exclusive", "--mem=0"]'
    assert_file_matches job.out '^    --exclusive +-> +\(remove it\)$'
    assert_advice_helps cpu_efficiency memory_efficiency
}

@test "a job that takes the site's default memory is not blamed for it" {
    run_job -c8 <<<'work spin 5'
    assert_advice serial_program
    assert_changes '--cpus-per-task=8 -> --cpus-per-task=1'
}

@test "memory is sized from the fullest node, and from a spike between readings" {
    advise --nodes=2 --mem=1500M <<<'srun sh -c "exec work hold \$((SLURM_NODEID ? 400 : 100)) free spin 5"'
    assert_job '.changes | map(.old) == ["--mem=1500M"] and (.[0].new | test("^--mem=5[05]0M$"))'
    assert_advice_helps memory_efficiency
}

@test "a serial phase is named, and the cores stay" {
    run_job -c4 --jobeff-interval=1 <<<'work spin 6 threads 4 spin 16'
    assert_advice serial_phase
    assert_job '.changes == []'
}

# bats test_tags=long
@test "a program that rereads a mapped file keeps room for it, and is told when it thrashes" {
    as root 'grep -q advice: /etc/jobeff.yaml' || lower_min_runtime too_much_memory io_wait thrashing
    guest 'head -c 150M /dev/urandom >data; sync data'
    script='dd if=data iflag=nocache count=0 status=none; timeout 7 sh -c "while work map data scan; do :; done"; true'
    run_job --mem=1500M --jobeff-interval=1 <<<"$script"
    assert_job '.changes[0].new | scan("[0-9]+") | tonumber >= 1.15 * 150'
    advise --mem=100M --jobeff-interval=1 <<<"$script"
    assert_advice thrashing
    assert_changes '--mem=100M -> --mem=200M'
    follow_advice '.jobs[0].changes'
    await_job
    assert_job 'all(.advice[]; .rule != "thrashing")'
}

@test "waiting on I/O is named" {
    throttle='echo "$(cat /sys/block/nvme0n1/dev) riops=$1" >/sys/fs/cgroup/system.slice/io.max'
    guest 'head -c 4M /dev/urandom >data; sync data'
    as root "set -- 50; $throttle"
    run_job <<<'dd if=data of=/dev/null bs=4k count=300 iflag=direct status=none'
    as root "set -- max; $throttle"
    assert_advice io_wait
}

# bats test_tags=core
@test "threads that wait for too few CPUs, or are bound to one, are named and keep their cores" {
    reconfigure cgroup.conf:ConstrainCores=yes 'NodeName=DEFAULT Sockets=1 CoresPerSocket=4 RealMemory=2000'
    lower_min_runtime too_many_threads bad_binding too_many_cores serial_program
    run_job -c2 <<<'work threads 8 spin 12'
    assert_advice too_many_threads
    assert_file_matches job.out '^\* 8 threads shared 2 CPUs, and some were waiting for a CPU'
    run_job -c4 <<<'taskset -c 2 work threads 4 spin 6'
    assert_advice bad_binding
    assert_job '.changes == []'
    assert_file_matches job.out "^\* 4 threads were bound to 1 CPU of the job's 4"
}
