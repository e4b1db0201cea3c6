/* Rank 0 prints the argument of every rank. It needs a real MPI, and a launcher that joins them. */
#include <mpi.h>
#include <stdio.h>

#define MOST_RANKS 8

int main(int argc, char **argv)
{
	char all[MOST_RANKS][128];
	char own[sizeof(all[0])];
	int ranks = 0;
	int rank = 0;

	MPI_Init(&argc, &argv);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	if (argc != 2 || ranks > MOST_RANKS)
		return MPI_Abort(MPI_COMM_WORLD, 2);
	snprintf(own, sizeof(own), "%s", argv[1]);
	MPI_Gather(own, sizeof(own), MPI_CHAR, all, sizeof(own), MPI_CHAR, 0, MPI_COMM_WORLD);
	for (int i = 0; rank == 0 && i < ranks; i++)
		puts(all[i]);
	return MPI_Finalize();
}
