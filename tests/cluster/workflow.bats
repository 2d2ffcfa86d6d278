#!/usr/bin/env bats
# Debian's Snakemake is given its own roll-up.
# bats file_tags=programs

load helpers
load advice

setup_file() {
    one_at_a_time
    reconfigure 'NodeName=DEFAULT CPUs=16 RealMemory=3500'
    lower_min_runtime too_many_cores serial_program too_much_memory long_time_limit
}

teardown_file() {
    reconfigure
}

# run_workflow FOLDER: sets JSON to its three jobs.
run_workflow() {
    guest "mkdir -p $1; cd $1; snakemake -s ../Snakefile --profile ../profile >log 2>&1 </dev/null &"
    await "grep -qs -e '^Complete log' -e Error $1/log" || await "grep -qs '^Complete log' $1/log"
    guest "[ -e $1/all.done ]"
    await "[ \$(jobeff-query --workdir $1 -s CD -n -o complete | grep -c yes) = 3 ]"
    JSON=$(guest "jobeff-query --json --workdir $1")
}

@test "a Snakemake workflow completes on less with the profile that it is given" {
    guest 'cat >Snakefile' <<'END'
rule merge:
    input: "a.bam", "b.bam"
    output: touch("all.done")
    threads: 4
    resources: mem_mb=1500, runtime=600
    shell: "work hold 30 spin 5"

rule align:
    output: touch("{sample}.bam")
    threads: 8
    resources: mem_mb=1700, runtime=1440
    shell: "work hold 150 spin 10"
END
    guest 'mkdir profile; cat >profile/config.yaml' <<'END'
cluster: sbatch -c {threads} --mem={resources.mem_mb} -t {resources.runtime}
jobs: 2
END
    run_workflow first
    before=$(jq -c '[.jobs[].cpus] | add' <<<"$JSON")
    guest 'jobeff-query --rollup --for snakemake --workdir first | tee -a profile/config.yaml' | sed 's/^/# /' >&3
    run_workflow second
    assert_json "$before == 20 and all(.jobs[]; .cpus <= 2 and .memory_allocated_bytes <= (500 | mib) and .time_limit_seconds == 600)"
}
