#!/usr/bin/env bats
# --check finds each link that is broken in turn, and its remedy mends it. Also the settings that
# try jobeff on one partition, or turn it off.

load helpers

JOB_USER=root

setup_file() {
    one_at_a_time
    reconfigure
    setup
    run_job -N2 <<<'true'
}

teardown_file() {
    reconfigure
}

# The guest has no systemd, and keeps each node's folders in a namespace.
SYSTEMCTL='systemctl() { case $2 in slurmd) slurm-service restart n1 n2 ;; slurmctld) slurm-service restart controller ;;
    munge) setpriv --reuid=munge --regid=munge --clear-groups munged ;; esac; }'
AS_LOGIN_HOST=as-login-host
AS_NODE='nsenter -m -t $(cat /run/slurmd-n1.pid) --wd'

# assert_fails REGEX [COMMAND]: sets $output.
assert_fails() {
    run -1 guest "${2:-jobeff-query --check}"
    assert_matches "$output" "^FAIL  .*$1"
    assert_matches "$(grep -A9 -m1 '^FAIL' <<<"$output" | grep -m1 -v '^FAIL')" '^      (run|fix): .'
}

assert_passes() {
    await 'jobeff-query --check >checked' || guest 'cat checked; false'
}

# breaks COMMAND REGEX: and then runs the first remedy as it is printed.
breaks() {
    guest "$1"
    assert_fails "$2"
    guest "$SYSTEMCTL; $(sed -n 's/^      run: //p' <<<"$output" | head -n 1)"
    assert_passes
}

# breaks_file FILE SED_SCRIPT REGEX: for a remedy in words. The file is put back.
breaks_file() {
    guest "cp -p $1 kept && sed -i ${2@Q} $1"
    assert_fails "$3" "jobeff-query --check; status=\$?; cp -p kept $1; exit \$status"
}

# bats test_tags=core
@test "a sound cluster passes, also for a user and on a login host" {
    run -0 guest 'jobeff-query --check'
    assert_equal "$(grep -c '^ok' <<<"$output") $(wc -l <<<"$output")" '12 13'
    assert_matches "$(as alice 'jobeff-query --check')" '^skip .*only root'
    run -0 guest "ip route add 192.0.2.1 dev lo; echo 'collector: 192.0.2.1' >far.yaml; $AS_LOGIN_HOST jobeff-query --check --config far.yaml; ip route del 192.0.2.1"
    assert_matches "$output" 'as a login host'
    assert_lacks 'spool|jobeff.db' 'as a login host' echo "$output"
    run -1 guest "SLURM_CONF=nowhere $AS_LOGIN_HOST jobeff-query --check --config far.yaml"
    assert_matches "$output" '^skip .*nowhere'
    assert_matches "$output" '^FAIL  collector 192.0.2.1'
}

@test "Slurm's release, its settings and the plugins" {
    built=$(guest 'jobeff-query --version' | grep -oE '[0-9]+\.[0-9]+\.[0-9]$')
    guest "sed 's/${built//./\\.}/${built%?}0/g' /usr/bin/jobeff-query >patch; sed 's/${built//./\\.}/21.08.0/g' /usr/bin/jobeff-query >series
        chmod +x patch series; ./patch --check"
    assert_fails "built for Slurm 21.08, but this is $built" './series --check'
    breaks_file /etc/slurm/slurm.conf 's,jobcomp/jobeff,jobeff,' 'cannot load JobCompType=jobeff'
    assert_fails 'nowhere cannot be read' 'SLURM_CONF=nowhere jobeff-query --check'
    breaks 'cd /usr/lib/*/slurm-wlm; cp jobcomp_jobeff.so new; mv new jobcomp_jobeff.so' 'slurmctld has not loaded'
    breaks_file /etc/slurm/slurm.conf 's,proctrack/cgroup,proctrack/pgid,' 'no cgroups'
    assert_matches "$output" 'fix: set ProctrackType=proctrack/cgroup'
    breaks_file /etc/slurm/slurm.conf 's,jobcomp/jobeff,jobcomp/filetxt,' 'no history'
    assert_matches "$output" 'run: .*also_jobcomp: jobcomp/filetxt'
    breaks_file /etc/slurm/slurm.conf '1i PluginDir=/tmp' 'jobcomp_jobeff.so is not among'
    assert_matches "$output" "^FAIL  Slurm's records cannot be read, .* not in Slurm's PluginDir"
    breaks_file /etc/slurm/plugstack.conf 's,spank,/opt/spank,' '/opt/spank_jobeff.so is not among'
    breaks_file /etc/slurm/plugstack.conf 's,$, config=/etc/none.yaml,' 'none.yaml names no collector'
    breaks "printf '#optional spank_jobeff.so' >/etc/slurm/plugstack.conf" 'does not load'
    breaks 'cd /etc/slurm; mv plugstack.conf later.stack; slurm-service restart n1 n2; echo "include *.stack" >plugstack.conf' 'slurmd has not loaded'
    guest 'mv /etc/slurm/later.stack /etc/slurm/plugstack.conf'
}

# bats test_tags=core
@test "cgroups" {
    assert_fails 'no memory controller' "unshare -m sh -c 'mount -t tmpfs none /sys/fs/cgroup; jobeff-query --check'"
    if guest '[ -d /sys/fs/cgroup/memory ]'; then
        breaks_file /etc/slurm/slurm.conf 's,jobacct_gather/cgroup,jobacct_gather/linux,; s,task/cgroup,task/none,' 'cgroup v1'
    fi
}

@test "the settings, MUNGE and the collector" {
    breaks_file /etc/jobeff.yaml '$a intervall: 5' "jobeff.yaml:3: unknown key 'intervall'"
    breaks_file /etc/jobeff.yaml 's/ctl/ctl:1/' 'collector ctl:1: Connection refused'
    breaks_file /etc/jobeff.yaml 's/ctl/nowhere/' 'collector nowhere:6847'
    breaks 'sed -i /collector/d /etc/jobeff.yaml' 'names no collector'
    breaks 'chmod 600 /etc/jobeff.yaml' 'cannot be read by'
    breaks 'echo "sampling: off" >>/etc/jobeff.yaml' 'turns sampling off'
    breaks 'kill $(cat /run/munge/munged.pid); await "[ ! -e /run/munge/munge.socket.2 ]"' 'MUNGE: '
    breaks 'slurm-service stop controller; await "! ss -Hltn | grep -q :6847"' 'Connection refused'
    guest 'head -c 128 /dev/urandom | install -m 600 /dev/stdin other.key
        munged --force --key-file=$PWD/other.key --socket=$PWD/socket --pid-file=$PWD/pid --log-file=$PWD/log --seed-file=$PWD/seed
        sed "s,^AuthInfo=.*,AuthInfo=socket=$PWD/socket," /etc/slurm/slurm.conf >slurm.conf; cp /etc/slurm/plugstack.conf .'
    assert_fails 'MUNGE: Invalid credential' 'SLURM_CONF=$PWD/slurm.conf jobeff-query --check; status=$?; kill $(cat pid); exit $status'
    assert_matches "$output" 'fix: give this host the munge.key'
}

@test "names in the settings that nothing has, and faults in jobeff's line" {
    breaks_file /etc/jobeff.yaml '$a partitions: [main, mian]' "the partition 'mian'"
    assert_lacks "partition 'main'" '^FAIL' echo "$output"
    breaks_file /etc/jobeff.yaml 's/support/suport/' "the group 'suport'"
    breaks_file /etc/jobeff.yaml '$a account_viewers: {support: [a], leads: [b]}' "the group 'leads'"
    breaks_file /etc/jobeff.yaml '$a also_jobcomp: filetext' 'jobcomp/filetext, which is not among'
    breaks_file /etc/slurm/plugstack.conf 's,$, interval=5 colector=ctl,' "unknown argument 'colector=ctl'"
    breaks 'chmod 600 /etc/slurm/plugstack.conf' 'plugstack.conf cannot be read by users'
    breaks 'chmod 700 /usr/libexec/jobeff/jobeff-unpacker' 'SlurmUser cannot run'
}

# bats test_tags=long,core
@test "a plugin that is listed twice measures each job once" {
    reconfigure PrologFlags=Contain 'plugstack.conf:optional spank_jobeff.so interval=5'
    assert_fails 'loads spank_jobeff.so 2 times'
    JOB_USER=alice run_job -N2 -n4 <<<'srun work tally cpu spin 1'
    reconfigure
    assert_json '.jobs | length == 1 and .[0].state == "COMPLETED" and ([.[0].nodes[].steps[].tasks[]] | length == 5)'
    assert_cpu_time 2
    assert_blocks job.out 1
}

@test "a node that failed under a job that went on is not taken for silent" {
    JOB_USER=alice submit -N2 --no-kill <<<'work mark started await stop'
    await '[ -e started ]'
    guest 'slurm-service stop n2; scontrol update NodeName=n2 State=DOWN Reason=test; touch stop'
    await "jobeff-query --json $JOB | grep -q '\"state\": \"COMPLETED'"
    # As if that was longer ago than a node is given to report.
    guest "sqlite3 -cmd '.timeout 9000' /var/lib/jobeff/jobeff.db 'UPDATE jobs SET end_time = end_time - 600'"
    checked=$(guest 'jobeff-query --check; slurm-service start n2')
    assert_matches "$checked" '^ok +no node runs jobs without reporting'
}

@test "the store and its disk" {
    breaks_file /etc/jobeff.yaml '$a store: /var/lib/jobeff/new.db' 'the running collector keeps another store'
    breaks 'chmod a-w /var/lib/jobeff/jobeff.db' 'SlurmUser cannot write'
    breaks_file /etc/jobeff.yaml '$a store: /srv/none/jobeff.db' 'cannot write to /srv/none'
    breaks_file /etc/jobeff.yaml '$a store: /var/lib/jobeff.db' 'cannot write to /var/lib/jobeff.db'
    assert_lacks 'run: ' '^FAIL' echo "$output"
    guest 'mkdir small; mount -t tmpfs -o size=20M,uid=$(id -u slurm) none small
        sqlite3 /var/lib/jobeff/jobeff.db ".backup small/db"; chown slurm small/db'
    breaks_file /etc/jobeff.yaml "\$a store: $TEST_DIR/small/db" 'nearly full'
    guest "sqlite3 small/db \"INSERT INTO rejected VALUES (1, 'why', 'Record', '')\""
    breaks_file /etc/jobeff.yaml "\$a store: $TEST_DIR/small/db" "'rejected' holds 1 "
    guest 'sqlite3 small/db "PRAGMA user_version = 99"'
    breaks_file /etc/jobeff.yaml "\$a store: $TEST_DIR/small/db" 'upgrade jobeff'
    guest 'umount small'
}

# bats test_tags=long
@test "a node that does not report is named, its job says why, and its spool is found" {
    guest 'cp /etc/jobeff.yaml kept; sed -i s/ctl/ctl:1/ /etc/jobeff.yaml'
    submit -w n1 <<<'true'
    await_slurm_done
    await 'ls /var/spool/nodes/n1/*.request'
    # The agent would send it as soon as the settings are right again.
    guest 'mv /var/spool/nodes/n1/*.request .; cp kept /etc/jobeff.yaml; slurm-service restart n1'
    await "jobeff-query $JOB | grep -q '^A node sends nothing if'"
    await '! jobeff-query --check >/dev/null'
    guest 'touch -d "2 minutes ago" ./*.request; mv ./*.request /var/spool/nodes/n1'
    assert_fails 'sent nothing on their latest job: n1$'
    assert_fails "this node's spool has 1 file" "$AS_NODE jobeff-query --check"
    assert_matches "$output" 'run: jobeff-query --flush'
    guest "$AS_NODE jobeff-query --flush"
    assert_passes
}

# await_unmeasured REASON
await_unmeasured() {
    await "jobeff-query $JOB 2>/dev/null | grep -q 'Not measured: anything, as the site $1'"
    load_job
    assert_job '.state == "COMPLETED" and .cpu_seconds == null and .memory_peak_bytes == null'
    assert_blocks job.out 0
}

# bats test_tags=core
@test "sampling and summaries are turned off without a restart, and a running job stays whole" {
    submit -o first.out <<<'work mark first await second; srun work tally cpu spin 1'
    first=$JOB
    await '[ -e first ]'
    guest 'cp /etc/jobeff.yaml kept; echo "sampling: False" >>/etc/jobeff.yaml'
    submit <<<'work mark second await third; srun true'
    second=$JOB JOB=$first
    await_job
    assert_job ".nodes[0].step_count == 2 and .cpu_seconds >= $(tally)"
    guest 'cp kept /etc/jobeff.yaml; touch third'
    JOB=$second
    await_unmeasured 'had not turned'

    guest 'echo "summary: no" >>/etc/jobeff.yaml'
    run_job <<<'work spin 1'
    guest 'cp kept /etc/jobeff.yaml'
    assert_job '.cpu_seconds > 0.9'
    assert_blocks job.out 0
}

# bats test_tags=long,core
@test "it is tried on one partition" {
    reconfigure PrologFlags=Contain
    guest 'echo "partitions: [short]" >>/etc/jobeff.yaml'
    run_job -N2 -p short <<<'srun work spin 1'
    assert_job 'all(.nodes[]; .cpu_seconds > 0.9)'
    assert_blocks job.out 1
    submit -N2 -p main <<<'srun -N1 -n1 true'
    await_unmeasured 'uses jobeff only in other'
    await_slurm_done
    await "! find /run/nodes -name 'n?.$JOB.*' | grep ."
    assert_passes
}
