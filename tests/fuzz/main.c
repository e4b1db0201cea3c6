#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "fuzz.h"
#include "parse/format.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct setup *fuzz_setup;

static const struct target *chosen;
static const char *name;
static char path[PATH_MAX];
static FILE *file;

static void list_targets(void)
{
	for (const struct target *target = targets; target->name; target++)
		puts(target->name);
	for (size_t i = 0; format_at(i); i++)
		puts(format_at(i)->name);
}

int LLVMFuzzerInitialize(int *argc UNUSED,
			 char ***argv UNUSED) // NOLINT(readability-non-const-parameter)
{
	struct error err;

	name = getenv("FUZZ_TARGET");
	if (!name) {
		list_targets();
		exit(EXIT_SUCCESS);
	}
	for (const struct target *target = targets; target->name; target++)
		if (strcmp(target->name, name) == 0)
			chosen = target;
	TEXT_FORMAT(path, "%s.input", name);
	file = fopen(path, "we");
	if (file)
		fuzz_setup = setup_create(&(struct config_overrides){ .file = path, .node = "n1" },
					  &err);
	if (!fuzz_setup || (!chosen && !format_named(name))) {
		fprintf(stderr, "cannot set up the target %s\n", name);
		exit(EXIT_FAILURE);
	}
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = must_allocate(calloc(1, size + 1));
	const struct input input = { memcpy(text, data, size), size, path };

	if (pwrite(fileno(file), text, size, 0) != (ssize_t)size ||
	    ftruncate(fileno(file), (off_t)size) < 0)
		abort();
	if (chosen)
		chosen->run(&input);
	else
		fuzz_format(&input, name);
	free(text);
	return 0;
}
