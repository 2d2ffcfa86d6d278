# shellcheck shell=bash
# Makes what a guest boots: a kernel, a Debian root with Slurm, and jobeff compiled in that root.

GUEST_PACKAGES=(slurmctld slurmd slurm-client slurm-wlm-basic-plugins munge mount kmod iproute2
    procps hostname openssh-server sqlite3 dpkg-dev xz-utils python3-minimal nfs-kernel-server patchelf
    quota strace libpam-slurm-adopt)
# For the tests that do not run on 22.05.
LATEST_PACKAGES=(passenger python3 python3-yaml bsd-mailx s-nail dma build-essential debhelper rpm)
# What those packages and MPICH's launcher no longer bring along, or newly need, in 26.05's suite.
ROLLING_PACKAGES=(openssh-client bsdutils libze1)
# For a root named as 24.11+programs is, in which advice is tried on other people's programs.
PROGRAM_PACKAGES=(default-jdk-headless nodejs r-base-core python3-numpy python3-mpi4py openmpi-bin bwa samtools
    libopenmpi-dev mpich libmpich-dev libomp5 parallel linux-perf environment-modules snakemake)
# For a root named as 24.11+site is, which has systemd and the rest of Slurm's daemons.
SITE_PACKAGES=(systemd systemd-sysv dbus sackd slurmdbd mariadb-server slurmrestd curl)

suite_of() {
    case $1 in
    22.05) echo bookworm ;;
    24.11 | 24.11+programs | 24.11+site) echo trixie ;;
    26.05 | 26.05+programs | 26.05+site) echo forky ;;
    *) die "no Debian suite has Slurm $1; choose 22.05, 24.11 or 26.05" ;;
    esac
}

# The signed index of a suite that rolls, or that has ended, may be past its date.
bootstrap() {
    quietly mmdebstrap --aptopt='Acquire::Check-Valid-Until "false"' "$@"
}

# make_kernel SUITE: bookworm has Linux 6.1, and bullseye 5.10. Each has cgroup v1 and v2, and boots
# from NVMe without an initrd.
make_kernel() {
    local dir=$CACHE_DIR/kernel-$1
    [ -e "$dir/vmlinuz" ] && return
    progress "Downloading the kernel of $1"
    rm -rf "$dir"
    mkdir -p "$dir"
    # The suite's last point release stays to be had when its security updates no longer are.
    bootstrap --variant=extract --aptopt="APT::Default-Release \"$1\"" --include=linux-image-cloud-amd64 "$1" "$dir/unpacked"
    mv "$dir/unpacked/lib/modules" "$dir/modules"
    mv "$dir"/unpacked/boot/vmlinuz-* "$dir/vmlinuz"
    rm -rf "$dir/unpacked"
}

# Of MPICH, only the launcher is unpacked: its library would bring a gigabyte of GPU runtimes. The
# source of 26.05 is not to be had.
fetch_slurm_source_and_mpirun() {
    local root=$1 slurm=$2
    [[ $slurm == 26.05* ]] || sed -n 's/^deb /deb-src /p' "$root/etc/apt/sources.list" >"$root/etc/apt/sources.list.d/source.list"
    cp /etc/hosts "$root/etc/hosts"
    quietly chroot "$root" sh -ec 'apt-get update; mkdir /tmp/source; cd /tmp/source
        if [ -e /etc/apt/sources.list.d/source.list ]; then
            apt-get source "slurm-wlm=$(dpkg-query -W -f "\${Version}" slurmctld)"
            mv slurm-wlm-*/ /usr/src/slurm
        fi
        apt-get download mpich; dpkg-deb -x mpich_*.deb /opt/mpich
        rm -rf /tmp/source /var/lib/apt/lists/*'
}

# slurmdbd crashes with trixie's client library of MariaDB.
fetch_older_mariadb_library() {
    local root=$1
    bootstrap --variant=extract --include=libmariadb3 bookworm "$root/tmp/older"
    mkdir "$root/opt/mariadb"
    cp -L "$root"/tmp/older/usr/lib/*/libmariadb.so.3 "$root/opt/mariadb"
    rm -rf "$root/tmp/older"
}

# make_root SLURM: leaves root/ to compile in and disk.img to boot. Both are made anew when this
# recipe changes.
make_root() {
    local dir=$CACHE_DIR/$1 suite recipe packages
    suite=$(suite_of "$1") || exit
    packages="${GUEST_PACKAGES[*]} ${BUILD_PACKAGES[*]}"
    [ "$1" = 22.05 ] || packages+=" ${LATEST_PACKAGES[*]}"
    [[ $1 != 26.05* ]] || packages+=" ${ROLLING_PACKAGES[*]}"
    [[ $1 != *+programs ]] || packages+=" ${PROGRAM_PACKAGES[*]}"
    [[ $1 != *+site ]] || packages+=" ${SITE_PACKAGES[*]}"
    recipe=$(sha256sum <<<"$packages $(declare -f make_root fetch_slurm_source_and_mpirun)")
    [ "$(cat "$dir/recipe" 2>/dev/null)" = "$recipe" ] && return

    progress "Making a Debian $suite root with Slurm $1 (kept in $dir)"
    rm -rf --one-file-system "$dir"
    mkdir -p "$dir"
    bootstrap --variant=apt --include="$packages" \
        --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-include=/usr/share/doc/*/copyright' \
        "$suite" "$dir/root"
    fetch_slurm_source_and_mpirun "$dir/root" "$1"
    [[ $1 != *+site ]] || fetch_older_mariadb_library "$dir/root"
    cp -a "$CACHE_DIR"/kernel-*/modules "$dir/root/usr/lib/"
    quietly chroot "$dir/root" sh -ec 'ls /usr/lib/modules | xargs -n 1 depmod; passwd -d root; groupadd support
        for user in alice bob; do useradd -m -s /bin/bash $user; done
        useradd -m -s /bin/bash -G support carol'
    # The disk holds nothing of the checkout: that arrives at each boot, as a tar on a second disk.
    printf '%s\n' '#!/bin/sh' 'mount -t devtmpfs dev /dev' \
        'tar -C / --keep-directory-symlink --no-overwrite-dir -xf /dev/nvme0n2' 'exec /opt/cluster/init' >"$dir/root/boot/unpack"
    chmod +x "$dir/root/boot/unpack"
    quietly mke2fs -t ext4 -d "$dir/root" "$dir/disk.img" 8G
    echo "$recipe" >"$dir/recipe"
}

# make_payload SLURM FILE: compiles at native speed in the root, and packs the result.
make_payload() {
    local root=$CACHE_DIR/$1/root
    progress "Building jobeff for Slurm $1"
    quietly rsync -rlpc --delete --exclude=.git --filter=':- .gitignore' "$SOURCE_DIR/" "$root/usr/src/jobeff/"
    quietly chroot "$root" env -i PATH=/usr/sbin:/usr/bin /usr/src/jobeff/tests/cluster/compile /payload "${JOBEFF_SANITIZE:-}"
    tar -C "$root/payload" -cf "$2" .
}

# with_root SLURM COMMAND...: runs the command once that root exists, and while no one else uses it.
with_root() {
    mkdir -p "$CACHE_DIR"
    (
        flock 9
        install_packages qemu-system-x86 mmdebstrap debian-archive-keyring e2fsprogs rsync socat \
            openssh-client gpg mount
        make_kernel bookworm
        [ "$1" != 22.05 ] || make_kernel bullseye
    ) 9>"$CACHE_DIR/lock"
    (
        flock 9
        make_root "$1"
        "${@:2}"
    ) 9>"$CACHE_DIR/$1.lock"
}
