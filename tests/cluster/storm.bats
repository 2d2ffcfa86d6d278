#!/usr/bin/env bats
# Many short steps at once, with cancels. "tests/run long" runs this under ASan and under TSan.

load helpers
load faults

# bats test_tags=storm
@test "hundreds of short overlapping steps, some cancelled at random" {
    JOB_USER=alice submit -N2 -n8 --mem=1500M --jobeff-interval=1 <<'END'
for lane in 1 2 3 4; do
    for step in $(seq 60); do
        srun -Q --overlap -N1 -n1 -w n$((lane % 2 + 1)) work hold 5 spin 0.1 sleep 0.$((step % 7)) 2>>errors
    done &
    lanes="$lanes $!"
done
while [ ! -e stop ]; do
    squeue -hs -j $SLURM_JOB_ID -o %i | grep '\.[0-9]' | shuf -n 1 | xargs -r scancel -Q 2>/dev/null
    sleep 2
done &
wait $lanes
touch stop
wait
echo done
END
    # Checked at once, as slurmctld forgets these jobs before the storm is over.
    guest 'job-stream start && job-stream pass 2 && job-stream stop'
    guest 'SRUN_SECONDS=20 job-stream check' # a sanitized srun is slow to start
    [ -z "${JOBEFF_SANITIZE:-}" ] || guest "grep -q lib${JOBEFF_SANITIZE:0:1}san /proc/\$(pgrep -f '^slurmstepd: .$JOB.batch')/maps &&
        grep -q __${JOBEFF_SANITIZE:0:1}san_ /usr/lib/*/slurm-wlm/spank_jobeff.so && grep -q __${JOBEFF_SANITIZE:0:1}san_ /usr/libexec/jobeff/jobeff-agent"
    for _ in $(seq 20); do guest 'timeout 60 work await stop' && break; done
    await_job
    assert_job '.state == "COMPLETED" and ([.nodes[].step_count] | add | between(200; 241)) and .cpu_seconds > 20'
    assert_json '.jobs | length == 1'
    assert_job 'any(.nodes[].steps[]; .signal > 0)'
    assert_equal "$(guest 'head -n 1 job.out; grep -c jobeff errors')" $'done\n0'
    assert_blocks job.out 1
    # Slurm's own code is not built for TSan, which so reports races there too.
    assert_silent guest "cat /var/log/sanitizer/* 2>/dev/null | grep -E 'ERROR|^ *#[01] .*(jobeff| (plugins|common|query)/)' | sort | uniq -c"
}
