// SPDX-License-Identifier: GPL-2.0-or-later
// adopt NODE JOB COMMAND...: runs the command in the job's extern step, through the call that
// pam_slurm_adopt makes. Its functions are not in Slurm's public headers.
#include <err.h>
#include <slurm/slurm.h>
#include <stdlib.h>
#include <unistd.h>

int slurm_stepd_connect(const char *directory, const char *node, slurm_step_id_t *step,
                        uint16_t *protocol);
int slurm_stepd_add_extern_pid(int fd, uint16_t protocol, pid_t pid);

int main(int argc, char **argv)
{
    uint16_t protocol = 0;

    if (argc < 4)
        errx(2, "usage: adopt NODE JOB COMMAND...");
    slurm_step_id_t step = {.job_id = (uint32_t)strtoul(argv[2], NULL, 10),
                            .step_id = SLURM_EXTERN_CONT,
                            .step_het_comp = NO_VAL};
    slurm_init(NULL);
    int fd = slurm_stepd_connect(NULL, argv[1], &step, &protocol);
    if (fd < 0 || slurm_stepd_add_extern_pid(fd, protocol, getpid()) != SLURM_SUCCESS)
        errx(1, "job %s has no extern step on %s", argv[2], argv[1]);
    execvp(argv[3], argv + 3);
    err(1, "%s", argv[3]);
}
