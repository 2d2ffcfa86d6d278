#!/usr/bin/env bats
# Where the CPU time went, from the kernel's clock.

load helpers
load waiting

setup_file() {
    one_at_a_time
}

teardown_file() {
    reconfigure
}

# bats test_tags=core
@test "OpenMP threads that spin are told from those that work" {
    run_job -c4 <<<'OMP_NUM_THREADS=4 OMP_WAIT_POLICY=active uneven 30 300 60 60 60'
    assert_waiting_as_counted 0.6
    assert_job '.cpu_efficiency > 0.85 and .advice[0].rule == "spinning_threads"'
    assert_job '.programs[0].name == "uneven" and (.libraries[0].name | startswith("libgomp.so"))'
    assert_file_matches job.out '^Of That, Waiting: +[5-7][0-9]% .* in OpenMP'
    assert_matches "$(guest "jobeff-query --programs $JOB")" '^libgomp\.so[.0-9]* .* 100%$'
    assert_matches "$(as root "sqlite3 /var/lib/jobeff/jobeff.db 'SELECT libraries.name FROM libraries JOIN jobs USING (run) WHERE job_id = $JOB'")" '^libgomp'
}

# bats test_tags=long
@test "threads with even work do not wait" {
    run_job -c4 <<<'OMP_NUM_THREADS=4 OMP_WAIT_POLICY=active uneven 30 5000'
    assert_job '.cpu_samples >= 100 and .cpu_waiting_seconds < 0.05 * .cpu_seconds and .advice == []'
    assert_lacks Waiting '^CPU Eff' guest 'cat job.out'
}

# bats test_tags=core
@test "500 processes of 0.2 seconds each add up, and another job's do not count" {
    submit <<<'ln -s "$(command -v work)" other; ./other threads 1 await stop'
    run_job -c3 <<<'seq 500 | xargs -P 3 -I {} work spin 0.2'
    guest 'touch stop'
    assert_tables_add_up
    assert_job '.programs[0].name == "work" and .programs[0].cpu_seconds > 0.9 * .cpu_seconds and .cpu_seconds > 100'
    assert_job '.cpu_samples * 1.1 / .cpu_seconds | between(0.85; 1.15)'
    assert_job 'all(.programs[]; .name != "other") and .cpu_waiting_seconds == 0'
}

# bats test_tags=smoke
@test "a program in namespaces of its own has its names, and scripts have theirs" {
    guest "echo 'import time
while time.process_time() < 7: pass' >fit.py; mkdir box"
    run_job -c3 --export=ALL,LOADEDMODULES=site/1,TOKEN=hush <<'END'
export LOADEDMODULES=$LOADEDMODULES:python/3 OMP_NUM_THREADS=3
python3 -u "$PWD/fit.py" hush &
python3 -c "$(cat fit.py)" hush.py &
unshare --user --map-root-user --mount --pid --fork sh -c 'mount -t tmpfs none box && cp "$(command -v work)" box/inside && box/inside spin 7'
wait
END
    assert_tables_add_up
    assert_job '[.programs[0:3][].name | sub("3[.0-9]*"; "")] | sort == ["inside", "python", "python fit.py"]'
    assert_job '[.variables[] | "\(.name)=\(.value)"] == ["LOADEDMODULES=site/1:python/3", "OMP_NUM_THREADS=3"]'
    assert_lacks hush fit.py as root "sqlite3 /var/lib/jobeff/jobeff.db 'SELECT quote(message) FROM reports WHERE job_id = $JOB' |
        python3 -c 'import sys; sys.stdout.buffer.write(b\"\".join(bytes.fromhex(line[2:-2]) for line in sys.stdin))'"
}

# bats test_tags=long
@test "brief scripts get their names too" {
    guest "echo 'import time
while time.process_time() < 0.6: pass' >brief.py"
    run_job -c2 <<<'seq 100 | xargs -P 2 -I {} python3 -S brief.py {}'
    assert_job '(.programs[0].name | endswith(" brief.py")) and .programs[0].cpu_seconds > 0.75 * .cpu_seconds'
}

# bats test_tags=long,core
@test "the next agent goes on with a running program, and with a CPU that was offline" {
    submit -c2 <<<'touch began; OMP_NUM_THREADS=2 OMP_WAIT_POLICY=active uneven 80 500 50'
    await '[ -e began ]'
    await "jobeff-query --json $JOB | grep -q libgomp"
    as root 'kill -9 $(agent-pids n1 | tail -n 1)'
    await_job
    assert_tables_add_up
    assert_job '.cpu_samples * 1.1 > 0.8 * .cpu_seconds and .programs[0].name == "uneven"'

    as root 'echo 0 >/sys/devices/system/cpu/cpu3/online; echo 1 >/sys/devices/system/cpu/cpu3/online'
    run_job <<<'taskset -c 3 work spin 100'
    assert_job '.cpu_samples > 20'
}

# bats test_tags=long
@test "a site can turn it off, and a kernel that refuses costs only these figures" {
    reconfigure
    as root 'echo "programs: off" >>/etc/jobeff.yaml'
    run_job <<<'work spin 4'
    assert_job '.programs == [] and .cpu_samples == null and .cpu_waiting_seconds == null and .cpu_seconds > 3.9'
    assert_job 'any(.not_measured[]; test("turned their sampling off"))'
    assert_lacks perf_event socket as root 'ls -l /proc/$(agent-pids n1 | tail -n 1)/fd'

    reconfigure
    as root 'strace -f -o /dev/null -e trace=perf_event_open -e inject=perf_event_open:error=EACCES \
        -p "$(agent-pids n1 | tail -n 1)" </dev/null >/dev/null 2>strace.log & echo $! >strace.pid'
    await 'grep -q attached strace.log'
    run_job -w n1 <<<'work spin 4'
    as root 'kill $(cat strace.pid)'
    assert_job '.programs == [] and .cpu_seconds > 3.9 and .memory_peak_bytes > 0'
    assert_job 'any(.not_measured[]; test("refuses perf_event_open: Permission denied"))'
    assert_blocks job.out 1
}
