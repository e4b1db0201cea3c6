#include "read/dmi.h"

#include "base/text.h"

/* What makers leave in a field that they have not filled in. */
#define PLACEHOLDERS \
	"To?[Bb]e?[Ff]illed* Default?string Not?Specified System?Serial?Number N/A None"

/* Each key is also the name of the kernel's file. */
const struct field dmi_fields[] = {
	FIELD(struct dmi, vendor, "sys_vendor", FIELD_TEXT),
	FIELD(struct dmi, product, "product_name", FIELD_TEXT),
	FIELD(struct dmi, serial, "product_serial", FIELD_TEXT),
	FIELD(struct dmi, chassis_serial, "chassis_serial", FIELD_TEXT),
	FIELD(struct dmi, board_serial, "board_serial", FIELD_TEXT),
	FIELD(struct dmi, bios, "bios_version", FIELD_TEXT),
	{ 0 },
};

struct dmi dmi_read(const struct sysroot *root)
{
	struct dmi dmi = { "" };
	char raw[MODEL_SIZE];

	for (const struct field *field = dmi_fields; field->key; field++)
		if (sysroot_read(root, raw, sizeof(raw), "sys/class/dmi/id/%s", field->key) > 0 &&
		    !text_matches_glob(PLACEHOLDERS, text_trim(raw)))
			text_copy((char *)&dmi + field->offset, MODEL_SIZE, text_trim(raw));
	return dmi;
}

static void append(struct dmi_text *to, const char *separator, const char *label, const char *value)
{
	if (value[0])
		TEXT_APPEND(to->text, "%s%s%s", to->text[0] ? separator : "", label, value);
}

struct dmi_text dmi_describe_model(const struct dmi *dmi)
{
	struct dmi_text model = { "" };

	append(&model, "", "", dmi->vendor);
	append(&model, " ", "", dmi->product);
	append(&model, ", ", "BIOS ", dmi->bios);
	return model.text[0] ? model : (struct dmi_text){ "not known" };
}

struct dmi_text dmi_describe_serials(const struct dmi *dmi)
{
	struct dmi_text serials = { "" };

	append(&serials, "", "system ", dmi->serial);
	append(&serials, ", ", "chassis ", dmi->chassis_serial);
	append(&serials, ", ", "board ", dmi->board_serial);
	return serials.text[0] ? serials : (struct dmi_text){ "not known" };
}
