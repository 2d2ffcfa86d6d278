#!/usr/bin/env bats
# Who can see and say what. "probe" sends the collector what jobeff's own programs never would.

load helpers

setup_file() {
    one_at_a_time
    TEST_DIR=/var/tmp
    run_job -A physics -J secret -o /dev/null <<<'work spin 0.2'
    export PHYSICS=$JOB
    run_job -A biology -J hidden -o /dev/null <<<'true'
    export BIOLOGY=$JOB
}

teardown_file() {
    reconfigure
}

@test "another user's job looks like no job by every route" {
    for view in '' --json '--json --series' '--csv --series' --plot --seff --list '-o JobID' --rollup '--totals account' "--compare $PHYSICS"; do
        run -1 as bob "jobeff-query $view $PHYSICS 2>&1"
        hidden=${output//$PHYSICS/ID}
        run -1 as bob "jobeff-query ${view/$PHYSICS/999999} 999999 2>&1"
        assert_equal "$(grep -v '^From\|schema' <<<"$hidden")" "$(grep -v '^From\|schema' <<<"${output//999999/ID}")"
    done
    report=$(as root "sqlite3 /var/lib/jobeff/jobeff.db 'SELECT max(ledger) FROM reports WHERE job_id = $PHYSICS'")
    assert_equal "$(as root "probe ask-as-job $PHYSICS:$report") $(as bob "probe ask-as-job $PHYSICS:$report")" '1 runs 0 runs'
}

@test "the store, the spools and the ledgers are closed to users" {
    submit -w n1 <<<'work mark started await stop'
    await '[ -e started ]'
    as root 'rm -r /var/spool/nodes/n2; mkdir /var/spool/nodes/n2; kill -STOP $(pgrep -nf ^/usr/libexec/jobeff/jobeff-collector)
        slurm-service restart n2; srun -Q -w n2 true; await "ls /var/spool/nodes/n2/*.request"; pkill -CONT -f ^/usr/libexec/jobeff/'
    files=$(as root 'find /var/lib/jobeff /run/nodes /var/spool/nodes -type f')
    for kind in 'jobeff\.db$' '\.ledger$' '\.request$'; do assert_matches "$files" "$kind"; done
    assert_silent guest "for file in $(xargs <<<"$files"); do [ ! -r \$file ] || echo \$file; done; touch stop"
    as root 'slurm-service restart n2'
}

# bats test_tags=core
@test "readings count only from SlurmdUser, and records only from SlurmUser" {
    assert_matches "$(guest 'probe record 900001')" 'job records count only from SlurmUser, not from uid'
    assert_matches "$(guest 'probe report 900001')" 'readings count only from SlurmdUser, not from uid'
    assert_matches "$(as root 'setpriv --reuid=slurm probe report 900001')" 'readings count only from SlurmdUser'
    run -1 as root 'jobeff-query 900001'
    assert_equal "$(as root 'probe report 900001')" accepted
    as root 'jobeff-query 900001'
}

@test "an answer that is not SlurmUser's is refused" {
    guest 'echo "collector: localhost:7000" >own.yaml'
    as bob 'probe impostor 7000 >/dev/null 2>&1 &'
    await "jobeff-query --config own.yaml 1 2>error; grep -qv refused error"
    assert_file_matches error 'the answer came from uid [0-9]+, not from SlurmUser'
}

# bats test_tags=core
@test "a job's environment can neither file data under another job nor choose what root opens" {
    JOB=$PHYSICS load_job
    before=$JSON
    as bob 'mkfifo trap; (echo opened >trap; touch was-opened) >/dev/null 2>&1 &'
    forged="SLURM_JOB_ID=$PHYSICS SLURM_JOBID=$PHYSICS SLURM_ARRAY_JOB_ID=$PHYSICS SLURM_ARRAY_TASK_ID=1
        SLURM_JOB_ID_HET_GROUP_0=$PHYSICS SLURM_JOB_UID=$(guest 'id -u') SLURM_JOB_USER=alice SLURM_JOB_ACCOUNT=physics
        SLURMD_NODENAME=../..$TEST_DIR/evil SLURM_CONF=$TEST_DIR/trap JOBEFF_CONFIG=$TEST_DIR/trap TZ=:$TEST_DIR/trap"
    JOB_USER=bob submit -N2 -o bob.out --export="ALL,$(xargs <<<"$forged" | tr ' ' ,)" <<END
unset SLURM_CONF TZ
srun --export=ALL,$(xargs <<<"$forged" | tr ' ' ,) work spin 1
END
    JOB_USER=bob await_job
    assert_job '.user == "bob" and .cpu_seconds > 2 and .array_job_id == null and .node_list == "n[1-2]"'
    assert_equal "$(as root "jobeff-query --json --series $PHYSICS")" "$before"
    assert_equal "$(as root 'ls | xargs; cat trap >/dev/null')" 'bob.out trap'
}

# bats test_tags=core
@test "tasks inherit no descriptor of jobeff's" {
    list='for fd in /proc/$$/fd/*; do [ ! -e $fd ] || echo ${fd##*/}; done'
    submit -N2 <<<"sh -c '$list' >batch; srun sh -c '$list' >steps"
    await_job
    assert_equal "$(guest 'sort -u batch steps | xargs')" '0 1 2'
}

@test "oversized, truncated, garbled, replayed and slow requests are refused" {
    assert_equal "$(guest 'probe oversized')" 'closed at once'
    assert_equal "$(guest 'probe truncated')" 'closed at once'
    assert_matches "$(guest 'probe garbled')" '^MUNGE: '
    assert_matches "$(guest 'probe replayed')" '^MUNGE: Replayed credential'
    assert_equal "$(guest 'probe slow')" 'closed while sending'
}

# bats test_tags=long
@test "a crowd of idle connections and of questions starves no delivery" {
    as bob 'probe crowd stop >/dev/null 2>&1 &'
    as root 'await "[ \$(ss -Htn sport = :6847 | wc -l) -gt 400 ]" && truncate -s 0 /var/log/slurm/n?.log &&
        job-stream start && job-stream pass 3 && job-stream stop && pgrep -x probe && touch stop && job-stream check'
    assert_silent as root 'grep -h "spooling\|sent later" /var/log/slurm/n?.log; [ $? = 1 ]'
}

@test "one user's heavy questions hold up neither other users nor the writer" {
    # So many jobs of bob's that his answers fill his connections, which he never reads.
    sql="sqlite3 -cmd '.timeout 20000' /var/lib/jobeff/jobeff.db"
    as root "$sql \"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)
        INSERT INTO jobs (job_id, uid, name, end_time) SELECT 800000 + i, \$(id -u bob), hex(randomblob(500)), 1 FROM n\""
    as bob 'probe hog stop >/dev/null 2>&1 &'
    JOB_USER=bob await 'jobeff-query 1 2>&1 | grep -q "too many questions at once (8 from one user"'
    run_job <<<'true'
    assert_silent as root 'ls /var/spool/nodes/n1 && touch stop'
    assert_job '.complete'
    JOB_USER=bob await '[ "$(jobeff-query -S 1970-01-01 -E 1970-01-02 --csv -n -o JobName | wc -l)" = 3000 ]'
    as root "$sql 'DELETE FROM jobs WHERE job_id > 800000'"
}

@test "a setting lets a group see the jobs of given accounts, by Slurm's word only" {
    as root 'printf "account_viewers:\n  bob: [chemistry, physics]\n  nobody-here: biology\n" >>/etc/jobeff.yaml; slurm-service restart controller'
    await_collector
    assert_matches "$(as bob "jobeff-query --plot $PHYSICS")" "^Job $PHYSICS \(secret\)"
    assert_matches "$(as bob 'jobeff-query --totals user -A physics')" '^alice '
    run -1 as bob "jobeff-query $BIOLOGY"
    submit --export=ALL,SLURM_JOB_ACCOUNT=physics --jobeff-interval=1 <<<'work await stop'
    await "jobeff-query $JOB 2>&1 | grep -q '^Account *physics'"
    run -1 as bob "jobeff-query $JOB"
    guest 'touch stop'
    await_job
}
