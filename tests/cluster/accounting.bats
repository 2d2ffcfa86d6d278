#!/usr/bin/env bats
# A site with slurmdbd: a QOS, slurmrestd, and a federation of two clusters.
# bats file_tags=accounting

load helpers
load advice

setup_file() {
    one_at_a_time
    "$CLUSTER" run root "start-accounting ${GPU_LINES[*]@Q} 'NodeName=DEFAULT CPUs=16 RealMemory=2000 Gres=gpu:a100:4' AccountingStorageTRES=gres/gpu &&
        slurm-service restart && await 'sacctmgr -i add qos pairs MinTRESPerJob=gres/gpu=2 Flags=DenyOnLimit' &&
        sacctmgr -i modify user alice set qos+=pairs && slurm-service restart controller" >/dev/null
    await_collector
    lower_min_runtime serial_program too_much_memory long_time_limit idle_gpus
    busy_every_other_gpu
}

@test "a change that a QOS could refuse comes with what to check" {
    run_job --qos=pairs -w n1 --gres=gpu:2 <<<'work sleep 4'
    assert_job '.qos == "pairs" and .account == "physics" and any(.advice[]; .rule == "idle_gpus")'
    assert_job 'any(.cautions[]; test("Check that your QOS"))'
    assert_file_matches job.out '^Check that your QOS allows that'
    run -1 guest 'sbatch --test-only --qos=pairs --gres=gpu:1 --wrap true'
}

@test "a job with a QOS is requeued, and slurmctld can still change its QOS table" {
    submit --qos=pairs --gres=gpu:2 <<<'work mark started await never'
    await '[ -e started ]'
    as root "scontrol requeuehold $JOB && sacctmgr -i modify qos pairs set Priority=7"
    as root "await 'timeout 5 scontrol show assoc_mgr flags=qos | grep -q Priority=7'"
    await_job
    assert_job '.state == "REQUEUED" and .qos == "pairs"'
    guest "scancel $JOB"
}

@test "a job from slurmrestd is advised as one from sbatch, above its --signal" {
    guest "SLURMRESTD_SECURITY=disable_unshare_sysv,disable_unshare_files slurmrestd -a rest_auth/local -s slurmctld unix:\$PWD/rest </dev/null >rest.log 2>&1 &
        echo \$! >pid; await '[ -S rest ]'"
    request=$(jq -n --arg dir "$TEST_DIR" '{job: {script: "#!/bin/sh\n/usr/local/bin/work spin 4", name: "rest", current_working_directory: $dir,
        standard_output: "job.out", environment: ["A=1"], cpus_per_task: 4, memory_per_node: {set: true, number: 900},
        time_limit: {set: true, number: 1440}, kill_warning_signal: "USR1", kill_warning_delay: {set: true, number: 5400}}}')
    JOB=$(guest 'curl -s --unix-socket rest -H Content-Type:application/json -d @- http://localhost/slurm/v0.0.42/job/submit; kill $(cat pid)' <<<"$request" | jq -e .job_id)
    await_job
    assert_job '[.changes[].new] == ["--cpus-per-task=1", "--mem=100M", "--time=02:00:00"]'
}

@test "a federation's job is only in the store of the cluster that ran it" {
    as root "slurm-service add-beta; ln -s /etc/slurm/gres.conf /etc/beta; printf '%s\n' collectors: '  test: ctl' '  beta: ctl:6848' >/etc/jobeff.yaml
        slurm-service restart controller; slurm-service start beta n3; sacctmgr -i add federation both clusters=test,beta
        await 'scontrol show federation | grep -q \"beta.*Synced:Yes\"'; scontrol update PartitionName=main State=DOWN"
    JOB=$(guest "sbatch --parsable -o job.out --wrap 'work spin 1'")
    JOB=${JOB%;*}
    await "SLURM_CONF=/etc/beta/slurm.conf await-job $JOB 1 && ! squeue -h -j $JOB | grep -q ."
    as root 'scontrol update PartitionName=main State=UP'
    assert_matches "$(guest "squeue -h --local -a -t all -j $JOB -o %T")" 'REVOKED'
    assert_equal "$(guest "jobeff-query -M all --csv -n -o Cluster,State $JOB" | tr -d '\r')" beta,COMPLETED
}
