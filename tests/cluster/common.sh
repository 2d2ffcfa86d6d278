# shellcheck shell=bash
# What the cluster's scripts share: where things are kept, and how they speak.

SOURCE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
CLUSTER_DIR=$SOURCE_DIR/tests/cluster
CACHE_DIR=${JOBEFF_CACHE:-/var/cache/jobeff-cluster}
export SOURCE_DIR CLUSTER_DIR CACHE_DIR

progress() {
    printf '[%d:%02d] %s\n' $((SECONDS / 60)) $((SECONDS % 60)) "$*" >&2
}

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1 </dev/null) && return
    tail -n 60 <<<"$output" >&2
    die "failed: $*"
}

# become_root "$@": packages, chroot and the guest's disk all need root.
become_root() {
    [ "$(id -u)" = 0 ] && return
    command -v sudo >/dev/null || die "run this as root"
    exec sudo --preserve-env=JOBEFF_CACHE,JOBEFF_CLUSTER,JOBEFF_SANITIZE,JOBEFF_QEMU_THREADS "$0" "$@"
}

install_packages() {
    local package missing=()
    for package; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
            missing+=("$package")
    done
    [ ${#missing[@]} = 0 ] && return
    progress "Installing ${missing[*]}"
    quietly apt-get update
    DEBIAN_FRONTEND=noninteractive quietly apt-get install -y --no-install-recommends "${missing[@]}"
}

# The series of Slurm whose headers this host has.
host_slurm_release() {
    dpkg-query -W -f '${Version}' libslurm-dev | cut -d. -f1,2
}

# For servers, which installing would start. They land under $CACHE_DIR/servers.
unpack_packages() {
    local package dir=$CACHE_DIR/servers
    mkdir -p "$dir"
    for package; do
        [ ! -e "$dir/usr/share/doc/$package" ] || continue
        quietly apt-get update
        (cd "$dir" && quietly apt-get download "$package" && dpkg-deb -x "$package"_*.deb . && rm ./*.deb)
    done
}

# What it takes to compile jobeff, on the host and in the guest's root alike. Only the last
# release, from which an upgrade is tested, needs libtool.
# shellcheck disable=SC2034
BUILD_PACKAGES=(gcc libc6-dev make autoconf automake libtool pkgconf libslurm-dev libmunge-dev
    libsqlite3-dev libyaml-dev libprotobuf-c-dev protobuf-c-compiler libjansson-dev libsmartcols-dev
    libsodium-dev libzstd-dev libjs-dygraphs libjs-jquery-datatables libcmocka-dev)
