libcommon_a_SOURCES += \
	common/cluster/job_gres.c \
	common/config/slurm_files.c \
	common/config/slurm_files.h \
	common/survey/gres_order.c \
	common/survey/gres_order.h
SLURM_TESTS += tests/slurm/gres_order.bats
BATS_TESTS += tests/kit/kit.bats

include kit/Makefile.inc
