#include "cluster/expedite.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/text_buffer.h"
#include "cluster/call.h"

/* What a client says on standard error may come first. */
static void take_json_line(void *context, char *line)
{
	struct text_buffer *buffer = context;

	if (buffer->length || line[0] == '{')
		text_buffer_add_line(buffer, line);
}

static bool has_word(const json_t *words, const char *word)
{
	for (size_t i = 0; i < json_array_size(words); i++) {
		const char *item = json_string_value(json_array_get(words, i));

		if (item && strcmp(item, word) == 0)
			return true;
	}
	return false;
}

bool slurm_job_awaits_expediting(const struct slurm *slurm, int64_t id)
{
	char name[24];
	const char *const argv[] = { "scontrol", "--json", "--details", "show", "job", name, NULL };
	struct text_buffer buffer = { 0 };
	struct error ignored;
	bool awaits = false;

	TEXT_FORMAT(name, "%lld", (long long)id);
	slurm_call(slurm, "scontrol_show_job", argv,
		   (struct call){ .on_line = take_json_line, .context = &buffer }, &ignored);

	json_t *document = json_loads(buffer.text ? buffer.text : "",
				      JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, NULL);
	const json_t *jobs = json_object_get(document, "jobs");

	/* An array's id brings all its tasks. */
	for (size_t i = 0; i < json_array_size(jobs); i++) {
		const json_t *job = json_array_get(jobs, i);

		awaits |= json_number_value(json_object_get(job, "job_id")) == (double)id &&
			  has_word(json_object_get(job, "flags"), "EXPEDITED_REQUEUE") &&
			  has_word(json_object_get(job, "job_state"), "FAILED");
	}
	json_decref(document);
	free(buffer.text);
	return awaits;
}
