# The slow ones first, so that a parallel run ends sooner.
SLURM_TESTS = \
	tests/slurm/races.bats \
	tests/slurm/prolog.bats \
	tests/slurm/fleet.bats \
	tests/slurm/probe.bats \
	tests/slurm/schedule.bats \
	tests/slurm/devices.bats \
	tests/slurm/job.bats \
	tests/slurm/leftovers.bats \
	tests/slurm/notices.bats \
	tests/slurm/blame.bats \
	tests/slurm/option.bats \
	tests/slurm/reboot.bats \
	tests/slurm/boot.bats \
	tests/slurm/limit.bats \
	tests/slurm/health.bats \
	tests/slurm/trouble.bats \
	tests/slurm/status.bats \
	tests/slurm/offences.bats \
	tests/slurm/planned.bats \
	tests/slurm/doctor.bats \
	tests/slurm/refusal.bats \
	tests/slurm/mig.bats \
	tests/slurm/install.bats \
	tests/slurm/demo.bats \
	tests/slurm/lbnl_nhc.bats
