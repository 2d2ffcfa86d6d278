# shellcheck shell=bash
# A job with something for every chart, and with the worst of names.

ODD_NAME=$'=1+1|a\n"b", %s <script>\e[31m字\xe9'
# shellcheck disable=SC2034 # the tests read these
SHOWN_NAME='=1+1|a\x0A"b", %s <script>\x1B[31m字\xE9' ODD_PROCESS=$'</script><b>"\''

with_cores_and_gpus() {
    reconfigure cgroup.conf:ConstrainCores=yes GresTypes=gpu 'gres.conf:Name=gpu File=/dev/nvidia[0-3]' \
        'NodeName=DEFAULT Sockets=1 CoresPerSocket=4 RealMemory=2000 Gres=gpu:4'
    as root 'for n in 0 1 2 3; do echo 80 1000 sm=50 >/run/gpus/$n; done; touch /run/gpus/gpm
        ln -sf /opt/cluster/fake_nvml.so /usr/lib/libnvidia-ml.so.1'
}

# It keeps a fifth of a CPU busy on n1 until there is a file "stop".
submit_rich_job() {
    submit -N2 -c2 -t 10 --mem=900M --gres=gpu:1 -J "$ODD_NAME" --jobeff-interval=1 <<END
srun -N1 -n1 -w n2 work hold 30 await stop &
work name ${ODD_PROCESS@Q} hold 100 $(printf 'spin 0.2 sleep 0.8 %.0s' {1..300}) &
work await stop
kill \$!
wait
END
}

# in_browser MODULE.TEST ARGUMENT...: one of the tests in pages/.
in_browser() {
    "$BATS_TEST_DIRNAME/pages/run" "$@"
}
