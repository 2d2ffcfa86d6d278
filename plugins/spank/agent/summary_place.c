// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/agent/summary_place.h"

#include <ctype.h>
#include <string.h>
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

// Workflow managers read these as a task's result, or as a sign that it failed. The first two are
// Cromwell's, and the third is AiiDA's.
static const char managed_names[] = "stdout stderr _scheduler-stderr.txt";
static const char log_names[] = "_scheduler-stdout.txt";

static const char *ending_of(const char *path)
{
    const char *dot = strrchr(basename(path), '.');
    return dot ? dot + 1 : "";
}

static bool is_named_like_data(const char *path)
{
    return is_one_of(ending_of(path), data_endings) || is_one_of(basename(path), managed_names);
}

static bool is_named_like_a_log(const char *path)
{
    const char *ending = ending_of(path);
    bool is_pbs_style = ending[0] == 'o' && isdigit((unsigned char)ending[1]); // job.o123
    return is_pbs_style || is_one_of(ending, log_endings) || is_one_of(basename(path), log_names);
}

int summary_stream_for(enum summary_place place, const char *stdout_path, const char *stderr_path,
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
