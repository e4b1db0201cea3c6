#include "model/pcie.h"

#include "base/macros.h"

struct fact pcie_speed_mts(int64_t generation)
{
	static const int64_t mts[] = { 2500, 5000, 8000, 16000, 32000, 64000, 128000 };

	if (generation < 1 || generation > (int64_t)ARRAY_SIZE(mts))
		return fact_absent();
	return fact_of(mts[generation - 1]);
}
