// SPDX-License-Identifier: GPL-2.0
/* Sums vectors of each length given, over all ranks, and checks every element. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include <mpi.h>

static unsigned int element(int rank, int count, int i)
{
	return (rank + 1) * 0x9e3779b1U * (i + count);
}

static void check_sums(int rank, int ranks, int count)
{
	unsigned int *ours = calloc(count, sizeof(*ours));
	unsigned int *sums = calloc(count, sizeof(*sums));

	if (!ours || !sums)
		err(EXIT_FAILURE, "%d elements", count);
	for (int i = 0; i < count; i++)
		ours[i] = element(rank, count, i);

	MPI_Allreduce(ours, sums, count, MPI_UNSIGNED, MPI_SUM, MPI_COMM_WORLD);

	for (int i = 0; i < count; i++) {
		unsigned int want = 0;

		for (int other = 0; other < ranks; other++)
			want += element(other, count, i);
		if (sums[i] != want)
			errx(EXIT_FAILURE, "rank %d: element %d of %d is %#x, expected %#x",
			     rank, i, count, sums[i], want);
	}
	free(ours);
	free(sums);
}

int main(int argc, char **argv)
{
	int rank, ranks;

	/* By default, any error of MPI's ends the job. */
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	for (int i = 1; i < argc; i++)
		check_sums(rank, ranks, atoi(argv[i]));
	printf("rank %d of %d: the sums are right\n", rank, ranks);
	MPI_Finalize();
	return 0;
}
