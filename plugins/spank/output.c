// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/output.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/uio.h>
#include <unistd.h>

#include "common/util/parse.h"

static const char log_endings[] = "out log o stdout output logs slurm";

static const char data_endings[] =
    "json jsonl ndjson geojson csv tsv tab psv xml yaml yml toml html htm svg sql dat data bin raw "
    "gz bgz bz2 xz zst lz4 z zip tar tgz 7z parquet arrow feather avro orc db sqlite xlsx "
    "h5 hdf hdf5 h5ad nc nc4 grib grb fits npy npz mat pkl pickle rds rdata pt ckpt root "
    "bam sam cram bai vcf gvcf bcf bed bedgraph wig bw gff gff3 gtf gfa paf maf m8 aln sto nwk phy "
    "fa fas fasta fna faa fq fastq mpileup pileup pdb cif sdf mol2 smi xyz gro cube vtk "
    "png jpg jpeg gif tif tiff ppm pgm pdf ps eps wav mp3 mp4";

static const char *ending_of(const char *path)
{
    const char *dot = strrchr(basename(path), '.');
    return dot ? dot + 1 : "";
}

static bool is_named_like_data(const char *path)
{
    return is_one_of(ending_of(path), data_endings);
}

static bool is_named_like_a_log(const char *path)
{
    const char *ending = ending_of(path);
    bool is_pbs_style = ending[0] == 'o' && isdigit((unsigned char)ending[1]); // job.o123
    return is_pbs_style || is_one_of(ending, log_endings);
}

int output_stream_for(enum summary_place place, const char *stdout_path, const char *stderr_path,
                      bool same_file)
{
    if (place != SUMMARY_AUTO)
        return place == SUMMARY_STDOUT   ? STDOUT_FILENO
               : place == SUMMARY_STDERR ? STDERR_FILENO
                                         : -1;
    if (same_file)
        return is_named_like_data(stdout_path) ? -1 : STDOUT_FILENO;
    if (is_named_like_a_log(stdout_path))
        return STDOUT_FILENO;
    return is_named_like_data(stderr_path) ? -1 : STDERR_FILENO;
}

struct output output_choose(enum summary_place place, char stdout_path[PATH_MAX])
{
    static const char *const links[] = {
        [STDOUT_FILENO] = "/proc/self/fd/1", [STDERR_FILENO] = "/proc/self/fd/2"};
    char stderr_path[PATH_MAX] = "";
    struct stat files[LENGTH(links)];
    const struct output none = {-1, -1};

    memset(stdout_path, 0, PATH_MAX);
    if (readlink(links[STDOUT_FILENO], stdout_path, PATH_MAX - 1) < 0 ||
        readlink(links[STDERR_FILENO], stderr_path, PATH_MAX - 1) < 0 ||
        fstat(STDOUT_FILENO, &files[STDOUT_FILENO]) < 0 ||
        fstat(STDERR_FILENO, &files[STDERR_FILENO]) < 0)
        return none;

    bool same_file = files[STDOUT_FILENO].st_dev == files[STDERR_FILENO].st_dev &&
                     files[STDOUT_FILENO].st_ino == files[STDERR_FILENO].st_ino;
    int stream = output_stream_for(place, stdout_path, stderr_path, same_file);
    if (stream < 0 || !S_ISREG(files[stream].st_mode))
        return none;
    return (struct output){stream, open(links[stream], O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
}

static bool ends_in_newline(int reader, off_t size)
{
    char last = 0;
    return size == 0 || (pread(reader, &last, 1, size - 1) == 1 && last == '\n');
}

// The descriptor comes from the user's side, and root writes to it. Files of the kernel's look
// regular, but some act on the writer's privileges; and a write by root keeps set-id bits.
static bool is_plain_log(int fd, const struct stat *file, const struct statfs *disk)
{
    bool is_kernels = disk->f_type == PROC_SUPER_MAGIC || disk->f_type == SYSFS_MAGIC ||
                      disk->f_type == CGROUP_SUPER_MAGIC || disk->f_type == CGROUP2_SUPER_MAGIC;
    return S_ISREG(file->st_mode) && !(file->st_mode & (S_ISUID | S_ISGID)) && !is_kernels &&
           fcntl(fd, F_GETFL) & O_APPEND;
}

int output_append(struct output output, const char *text, struct failure *failure)
{
    struct stat file;
    struct statfs disk;
    size_t length = strlen(text);

    if (fstat(output.writer, &file) < 0 || fstatfs(output.writer, &disk) < 0)
        return FAIL(failure, "%m");
    if (!is_plain_log(output.writer, &file, &disk))
        return FAIL(failure, "the output is not a plain file");
    // Root could still write, into the blocks that a full disk reserves for it.
    if (disk.f_blocks > 0 && disk.f_bavail * (uint64_t)disk.f_bsize <= length)
        return FAIL(failure, "the output's disk is full");

    struct iovec parts[] = {
        {(char[]){'\n'}, !ends_in_newline(output.reader, file.st_size)},
        {(char *)text, length},
    };
    errno = ENOSPC; // what a short write means
    return writev(output.writer, parts, LENGTH(parts)) < (ssize_t)length ? FAIL(failure, "%m") : 0;
}
