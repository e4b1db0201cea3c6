/* What the firmware says of the machine, which a vendor asks for. */
#pragma once

#include "base/sysroot.h"
#include "model/device.h"

/* What is not known is empty. Only root may read the serials. */
struct dmi {
	char vendor[MODEL_SIZE];
	char product[MODEL_SIZE];
	char serial[MODEL_SIZE];
	char chassis_serial[MODEL_SIZE];
	char board_serial[MODEL_SIZE];
	char bios[MODEL_SIZE];
};

extern const struct field dmi_fields[];

struct dmi dmi_read(const struct sysroot *root);

struct dmi_text {
	char text[4 * MODEL_SIZE];
};

/* Like "Acme X8, BIOS 2.1", and "system S1, chassis C1, board B1"; or "not known". */
struct dmi_text dmi_describe_model(const struct dmi *dmi);
struct dmi_text dmi_describe_serials(const struct dmi *dmi);
