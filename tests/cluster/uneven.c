// SPDX-License-Identifier: GPL-2.0-or-later
// uneven SECONDS MS...: a parallel program whose waiting is known. In each round, rank or thread n
// computes for the n-th number of milliseconds, and then all meet at a barrier. At the end each
// prints its number, its CPU seconds, and those that it spent at the barrier.
//
// It is built once with OpenMP, and once for each MPI with WITH_MPI.
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

static double seconds_on(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

// By the wall clock, so that a busy host leaves even work even.
static void compute(double seconds)
{
    for (double end = seconds_on(CLOCK_MONOTONIC) + seconds; seconds_on(CLOCK_MONOTONIC) < end;)
        for (volatile int i = 0; i < 20000; i++)
            continue;
}

static void meet(void)
{
#ifdef WITH_MPI
    MPI_Barrier(MPI_COMM_WORLD);
#else
#pragma omp barrier
#endif
}

static void work(int number, int argc, char **argv)
{
    double longest = 0, waited = 0, own = strtod(argv[2 + number % (argc - 2)], NULL) / 1000;

    for (int i = 2; i < argc; i++)
        longest = strtod(argv[i], NULL) / 1000 > longest ? strtod(argv[i], NULL) / 1000 : longest;
    for (long rounds = (long)(strtod(argv[1], NULL) / longest); rounds > 0; rounds--) {
        compute(own);
        double before = seconds_on(CLOCK_THREAD_CPUTIME_ID);
        meet();
        waited += seconds_on(CLOCK_THREAD_CPUTIME_ID) - before;
    }
    printf("worker %d %.2f %.2f\n", number, seconds_on(CLOCK_THREAD_CPUTIME_ID), waited);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
#ifdef WITH_MPI
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    work(rank, argc, argv);
    MPI_Finalize();
#else
    atomic_int next = 0;
#pragma omp parallel
    work(next++, argc, argv);
#endif
    return 0;
}
