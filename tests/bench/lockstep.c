// SPDX-License-Identifier: GPL-2.0-or-later
// lockstep SECONDS: the ranks do nothing but MPI_Allreduce for that long. Prints the rounds in a
// second, and the CPU time of all ranks in a second.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#if __has_include(<mpi.h>)
#include <mpi.h>

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

int main(int argc, char **argv)
{
    double seconds = argc == 2 ? strtod(argv[1], NULL) : 0, elapsed = 0, rounds = 0;
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime(), cpu = -cpu_seconds();
    for (; elapsed < seconds; rounds++) {
        elapsed = MPI_Wtime() - start;
        MPI_Allreduce(MPI_IN_PLACE, &elapsed, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    }
    cpu += cpu_seconds();
    MPI_Allreduce(MPI_IN_PLACE, &cpu, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%f %f\n", rounds / elapsed, cpu / elapsed);
    MPI_Finalize();
    return 0;
}
#endif
