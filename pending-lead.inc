libcommon_a_SOURCES += common/read/driver_access.c common/read/driver_access.h \
	common/read/nvml_session.c common/read/nvml_session.h \
	common/survey/earlier_reading.c common/survey/earlier_reading.h
