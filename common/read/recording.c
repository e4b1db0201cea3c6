#include "read/recording.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"

#define RECORDING_VERSION 1

void recording_start(struct recording *recording, const struct sysroot *root, const char *node,
		     bool asks_driver)
{
	*recording = (struct recording){ .document = must_allocate(json_pack(
						 "{si ss sb sb s{}}", "version", RECORDING_VERSION,
						 "node", node, "live", root->live, "driver_asked",
						 asks_driver, "sources")) };
}

void recording_save(const struct recording *recording, const struct mirror *mirror)
{
	char *text = must_allocate(json_dumps(recording->document, JSON_INDENT(1)));

	mirror_add(mirror, RECORDING_FILE, text, strlen(text));
	free(text);
}

int recording_load(struct recording *recording, const struct sysroot *root, struct error *err)
{
	const int fd = root->live ? -1 : sysroot_open_file(root, RECORDING_FILE);
	json_error_t why;

	*recording = (struct recording){ 0 };
	if (fd < 0)
		return root->live || errno == ENOENT
			       ? 0
			       : error_from_errno(err, "cannot open %s/" RECORDING_FILE,
						  root->path);

	const struct file_text text = file_read_and_close(fd, RECORDING_FILE, err);

	if (!text.bytes)
		return error_prefix(err, "%s", root->path);
	recording->document = json_loadb(text.bytes, text.length, 0, &why);
	recording->replaying = true;
	free(text.bytes);
	if (!recording->document)
		return error_set(err, "%s/" RECORDING_FILE ":%d: %s", root->path, why.line,
				 why.text);
	if (json_integer_value(json_object_get(recording->document, "version")) !=
	    RECORDING_VERSION)
		return error_set(
			err, "%s/" RECORDING_FILE " is not in version %d, which this release reads",
			root->path, RECORDING_VERSION);
	return 0;
}

void recording_free(struct recording *recording)
{
	json_decref(recording->document);
	*recording = (struct recording){ 0 };
}

json_t *recording_begin(const struct recording *recording, const char *name)
{
	if (!recording->document || recording->replaying)
		return NULL;
	json_object_set_new(json_object_get(recording->document, "sources"), name, json_object());
	return recording_find(recording, name);
}

json_t *recording_find(const struct recording *recording, const char *name)
{
	return json_object_get(json_object_get(recording->document, "sources"), name);
}

json_t *recording_replayed(const struct recording *recording, const char *key)
{
	return recording->replaying ? json_object_get(recording->document, key) : NULL;
}
