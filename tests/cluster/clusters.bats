#!/usr/bin/env bats
# Two clusters with one jobeff.yaml, one MUNGE key and the same login host.

load helpers

IN_BETA='export SLURM_CONF=/etc/beta/slurm.conf'

# Both have a job 7000 of alice's, and beta also a 7001 of bob's.
setup_file() {
    one_at_a_time
    TEST_DIR=/var/tmp/clusters
    "$CLUSTER" run root "mkdir -m 777 $TEST_DIR; slurm-service stop; rm -r /var/lib/slurm/slurmctld/* /var/lib/slurm/n?/* /var/lib/jobeff/jobeff.db*
        slurm-service configure FirstJobId=7000; slurm-service add-beta
        printf '%s\n' 'admins: support' collectors: '  test: ctl' '  Beta: ctl:6848' >/etc/jobeff.yaml
        slurm-service start controller n1 n2 beta n3"
    guest "sbatch -Q -J first -c2 -o test.out --wrap 'work spin 1'; $IN_BETA; sbatch -Q -J second -c4 -o beta.out --wrap 'work spin 3'"
    as bob "$IN_BETA; sbatch -Q -J third -o bob.out --wrap 'work sleep 1'; await-job 7001 1"
    guest "await-job 7000 1; $IN_BETA; await-job 7000 1"
}

teardown_file() {
    as root 'slurm-service stop beta n3 controller n1 n2; rm -r /var/lib/slurm/slurmctld/* /var/lib/slurm/n?/* /var/lib/jobeff/jobeff.db*'
    reconfigure
}

csv() {
    as "${2:-alice}" "jobeff-query --csv -n $1" | tr -d '\r' | xargs
}

@test "an id means this host's cluster, unless -M, SLURM_CLUSTERS or its suffix names another" {
    assert_equal "$(csv '-o JobName 7000')" first
    assert_equal "$(csv '-o JobName -M beta 7000')" second
    assert_equal "$(csv "-o JobName '7000;beta'")" second
    assert_matches "$(guest 'SLURM_CLUSTERS=BETA jobeff-query 7000')" '^Job 7000 \(second\)'
    assert_matches "$(guest 'SLURM_CLUSTERS=beta jobeff-query -M test 7000')" '^Job 7000 \(first\)'
    assert_matches "$(guest 'jobeff-query --seff -M beta 7000')" '^Cluster: beta$'
    assert_matches "$(guest "jobeff-query --compare '7000;test' '7000;beta'")" 'first +second'
    run -2 guest 'jobeff-query -M gamma 2>&1'
    assert_matches "$output" "'gamma' is not a cluster with a collector in the settings; those are: test, beta"
}

@test "a job's block names its cluster, and a job that asks about itself means itself" {
    assert_file_matches ../clusters/beta.out '^Details: jobeff-query -M beta 7000$'
    as carol 'sbatch -Q --wait -J own -o own.out --wrap "SLURM_CLUSTERS=beta jobeff-query \$SLURM_JOB_ID"'
    assert_file_matches own.out '^Cluster +test'
}

@test "a list over both is sorted and limited as one, with each caller's access" {
    assert_equal "$(csv '-M all -o Cluster,JobID,JobName --sort -TotalCPU')" 'beta,7000,second test,7000,first'
    assert_equal "$(csv '-L -u alice,bob -o JobName --sort NCPUS --limit 2' root)" 'third first'
    assert_equal "$(csv '-M test,beta -a -o JobName' bob)" third
    assert_matches "$(guest 'jobeff-query -M all')" '^Cluster +JobID'
    assert_equal "$(guest 'jobeff-query -M all --json' | jq -c '[.jobs[].cluster]')" '["test","beta"]'
    assert_equal "$(guest 'jobeff-query -M all --rollup' | grep -oE 'of alice on [a-z]+' | sort | xargs)" 'of alice on beta of alice on test'
    assert_matches "$(guest 'jobeff-query -M all --rollup')" '^second on beta +1 '
}

@test "totals over both are the sums of each" {
    JSON=$(as root 'for clusters in test beta all; do jobeff-query -M $clusters -u alice --totals user --json; done' | jq -s 'map(.totals[0])')
    assert_json '.[2].runs == 2 and (.[0].core_hours + .[1].core_hours - .[2].core_hours | near(0; 1e-9))'
    assert_json 'map(.unused_core_hours / (1 - .cpu_efficiency)) | .[0] + .[1] - .[2] | near(0; 1e-7)'
    assert_matches "$(as root 'jobeff-query -M all -u alice,bob --totals user')" '^\(all\) +3 '
    assert_equal "$(csv "-M all -u alice,bob --totals user,month --having 'Runs>1' -o User,Runs" root)" alice,2
    assert_matches "$(as root 'jobeff-query -M all -u alice,bob --totals user,day')" '^\(all\) +\(all\) +3 '
    assert_matches "$(as root 'jobeff-query -M all -u alice,bob --totals name --html')" '>Runs</td><td[^>]*>3<'
    run -2 as root 'jobeff-query -M all --totals node'
}

@test "--check asks each collector from a login host" {
    assert_matches "$(as root 'as-login-host jobeff-query --check')" '^ok +the collector of beta on ctl answers'
}

@test "a collector refuses another cluster's readings and questions, and both sides say so" {
    as root 'cp /etc/jobeff.yaml kept; echo "collector: ctl" >/etc/jobeff.yaml'
    guest "$IN_BETA; sbatch -Q --wait -o lost.out --wrap true"
    as root "await 'ls /var/spool/nodes/n3/*.request'"
    checked=$(as root "$IN_BETA; jobeff-query --check; true")
    as root 'cp kept /etc/jobeff.yaml'
    assert_matches "$checked" '^FAIL .* this is the collector of cluster test, not of beta'
    for log in slurmctld n3; do
        assert_matches "$(as root "cat /var/log/slurm/$log.log")" 'this is the collector of cluster test, not of beta'
    done
    assert_equal "$(as root "sqlite3 /var/lib/jobeff/jobeff.db \"SELECT count(*) FROM jobs WHERE node_list = 'n3'\"")" 0
    as root "$IN_BETA; on-node n3 jobeff-query --flush; await-job 7002 1"
}
