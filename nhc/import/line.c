/* What a line of nhc.conf becomes. */
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "catalog/catalog.h"
#include "config/settings.h"
#include "config/syntax.h"
#include "translate.h"

static char *format_text(const char *format, va_list args) __attribute__((format(printf, 1, 0)));
static char *format_text(const char *format, va_list args)
{
	char *text = NULL;

	return must_allocate(vasprintf(&text, format, args) < 0 ? NULL : text);
}

void line_set(struct nhc_line *line, const char *key, int64_t strictness, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	*LIST_APPEND(&line->settings) =
		(struct imported_setting){ must_allocate(strdup(key)), format_text(format, args),
					   strictness, line };
	va_end(args);
}

void line_require(struct nhc_line *line, const char *key, const struct words *words)
{
	char labelled[64];
	char *value = words_join(words, " ");

	TEXT_FORMAT(labelled, "%s.line%zu", key, line->number);
	line_set(line, labelled, UNORDERED, "%s", value);
	free(value);
}

static void add_note(struct nhc_line *line, char *note)
{
	if (!words_have(&line->notes, note))
		words_add(&line->notes, "%s", note);
	free(note);
}

void line_note(struct nhc_line *line, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_note(line, format_text(format, args));
	va_end(args);
}

void line_free_results(struct nhc_line *line)
{
	LIST_EACH (setting, &line->settings) {
		free(setting->key);
		free(setting->value);
	}
	LIST_FREE(&line->settings);
	words_free(&line->notes);
	free(line->ib_port);
	line->ib_port = NULL;
	line->checks = NULL;
}

void line_refuse(struct nhc_line *line, const char *format, ...)
{
	va_list args;

	va_start(args, format);

	char *why = format_text(format, args);

	va_end(args);
	line_free_results(line);
	add_note(line, why);
}

void line_refuse_arguments(struct nhc_line *line, const char *expected)
{
	line_refuse(line, "Its arguments were not understood; expected %s.", expected);
}

/* A script's command line must also be one that the catalogue takes. */
static int verify_scripts(const struct named_settings *scripts, struct error *err)
{
	struct catalog catalog = { 0 };
	int rc = 0;

	LIST_EACH (script, scripts)
		if (rc == 0)
			rc = catalog_add_script(&catalog, script->name, script->text, err);
	catalog_free(&catalog);
	return rc;
}

static int verify_setting(struct config *config, const struct imported_setting *setting,
			  struct error *err)
{
	struct words text = { 0 };
	struct config_line parts;

	words_add(&text, "%s = %s", setting->key, setting->value);

	int rc = config_line_split(text.items[0], &parts, err);

	if (rc == 0 && (!parts.key || strcmp(parts.value, setting->value) != 0))
		rc = error_set(err, "a '#' or '=' in it would be misread");
	if (rc == 0)
		rc = settings_set(config, parts.key, parts.value, err);
	words_free(&text);
	return rc;
}

void line_verify(struct nhc_line *line)
{
	struct config config = { .node = "" };
	struct error err;
	int rc = 0;

	LIST_EACH (setting, &line->settings)
		if (rc == 0)
			rc = verify_setting(&config, setting, &err);
	if (rc < 0 || verify_scripts(&config.scripts, &err) < 0)
		line_refuse(line, "The config cannot hold it: %s. " USE_A_SCRIPT, err.text);
	config_free(&config);
}
