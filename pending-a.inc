libcommon_a_SOURCES += common/cluster/expedite.c common/cluster/expedite.h
