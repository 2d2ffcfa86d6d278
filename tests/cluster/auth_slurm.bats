#!/usr/bin/env bats
# AuthType=auth/slurm, with no munged.

load helpers

setup_file() {
    one_at_a_time
    TEST_DIR=/var/tmp
    as root 'slurm-service stop; kill $(cat /run/munge/munged.pid); mkdir -p /run/slurm
        head -c 1024 /dev/urandom | install -o slurm -m 600 /dev/stdin /etc/slurm/slurm.key'
    reconfigure AuthType=auth/slurm CredType=cred/slurm
    run_job -N2 -J secret-name -o /dev/null <<<'srun work spin 0.5'
    export ALICES=$JOB
}

teardown_file() {
    as root 'slurm-service stop; rm /etc/slurm/slurm.key /run/slurm*/sack.socket; setpriv --reuid=munge --regid=munge --clear-groups munged'
    reconfigure
}

@test "a job of two nodes gets its block and its history, and --check passes" {
    run -1 as root 'pgrep -x munged'
    run_job -N2 <<<'srun work tally cpu spin 1'
    assert_cpu_time 1.5
    assert_file_matches job.out ' of 2 cores, '
    assert_matches "$(as root 'jobeff-query --check')" '^ok +auth/slurm gives tokens'
}

@test "users see their own jobs, and admins all" {
    run -1 as bob "jobeff-query $ALICES"
    for user in alice carol root; do
        assert_matches "$(as $user "jobeff-query $ALICES")" "^Job $ALICES \(secret-name\)"
    done
}

@test "readings count only from SlurmdUser, and records only from SlurmUser" {
    assert_matches "$(guest 'probe record 900002')" 'job records count only from SlurmUser, not from uid'
    assert_matches "$(guest 'probe report 900002')" 'readings count only from SlurmdUser, not from uid'
    run -1 as root 'jobeff-query 900002'
}

@test "neither a question nor its answer can be read on the wire" {
    guest 'echo "collector: localhost:7001" >own.yaml; overhear 7001 heard >/dev/null 2>&1 &'
    await 'ss -Hltn | grep -q :7001'
    assert_matches "$(guest "jobeff-query --config own.yaml --name secret-name -o JobName")" '^secret-name'
    # The tokens are in base64, so they are decoded too.
    assert_lacks secret-name '"uid"' guest "cat heard; grep -aoE '[.]eyJ[A-Za-z0-9_-]+' heard | cut -c2- | tr _- /+ | while read -r part; do echo \$part== | base64 -d 2>/dev/null; done; true"
}

@test "a request that is replayed, garbled, oversized or slow is refused" {
    as root 'truncate -s 0 /var/log/slurm/slurmctld.log'
    assert_equal "$(guest 'probe replayed' | xargs)" 'accepted closed at once'
    assert_matches "$(as root 'cat /var/log/slurm/slurmctld.log')" 'refused a request: .* is replayed'
    for kind in garbled oversized truncated; do
        assert_equal "$(guest "probe $kind")" 'closed at once'
    done
    assert_equal "$(guest 'probe slow')" 'closed while sending'
}

@test "nothing is asked of a collector that is not SlurmUser's" {
    guest 'echo "collector: localhost:7000" >own.yaml'
    as bob 'probe impostor 7000 >/dev/null 2>&1 &'
    await "jobeff-query --config own.yaml 1 2>error; grep -qv refused error"
    assert_file_matches error 'the answer came from uid [0-9]+, not from SlurmUser'
}

@test "an answer of many frames arrives whole" {
    sql="sqlite3 -cmd '.timeout 20000' /var/lib/jobeff/jobeff.db"
    as root "$sql \"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)
        INSERT INTO jobs (job_id, uid, name, end_time) SELECT 800000 + i, \$(id -u bob), hex(randomblob(500)), 1 FROM n\""
    assert_equal "$(as bob 'jobeff-query -S 1970-01-01 -E 1970-01-02 --csv -n -o JobName | wc -l')" 1000
    as root "$sql 'DELETE FROM jobs WHERE job_id > 800000'"
}

@test "a host with no daemon to sign for it, or set up for MUNGE, is told so" {
    run -3 guest "SLURM_SACK_SOCKET=/none jobeff-query $ALICES 2>&1"
    assert_matches "$output" 'none of slurmd, slurmctld and sackd answers'
    run -1 as root 'SLURM_SACK_SOCKET=/none as-login-host jobeff-query --check'
    assert_matches "$output" 'run: systemctl restart sackd'
    run -3 guest "grep -v ^AuthType /etc/slurm/slurm.conf >slurm.conf; SLURM_CONF=slurm.conf jobeff-query $ALICES 2>&1"
    assert_matches "$output" 'MUNGE: '
}

@test "a host of the first release, which knows only MUNGE, is served where munged runs" {
    as root 'setpriv --reuid=munge --regid=munge --clear-groups munged'
    text=$(guest "grep -v ^AuthType /etc/slurm/slurm.conf >slurm.conf; SLURM_CONF=slurm.conf jobeff-query $ALICES; true")
    as root 'kill $(cat /run/munge/munged.pid); await "! pgrep -x munged"'
    assert_matches "$text" "^Job $ALICES "
}

@test "with use_client_ids, and through a restart of slurmctld under a job" {
    submit <<<'work tally cpu spin 1 mark started await stop'
    await '[ -e started ]'
    reconfigure AuthType=auth/slurm CredType=cred/slurm AuthInfo=use_client_ids
    guest 'touch stop'
    await_job
    assert_job '.user == "alice"'
    assert_cpu_time 0.5
}
