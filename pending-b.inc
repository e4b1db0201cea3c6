SLURM_TESTS += tests/slurm/load.bats tests/slurm/moves.bats tests/slurm/registration.bats \
	tests/slurm/federation.bats
