#include "config/requirements.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "base/words.h"
#include "config/values.h"

#define UNIT_CHARACTERS NAME_CHARACTERS "@:\\"
#define QUOTES "\"'`"

const char *const requirement_keys[REQUIREMENT_KINDS] = {
	"host.services", "host.processes", "host.modules", "host.mounts",
	"host.files",    "host.space",     "host.inodes",
};

bool requirement_matches(const char *patterns, const char *text)
{
	char globs[PATH_MAX];

	TEXT_FORMAT(globs, "%s", patterns);
	for (char *at = globs; (at = strchr(at, '|'));)
		*at = ' ';
	return text_matches_glob(globs, text);
}

bool requirement_is_first(const struct requirements *all, const struct requirement *requirement)
{
	const struct requirement *first = all->items;

	while (strcmp(first->name, requirement->name) != 0)
		first++;
	return first == requirement;
}

/* Commas divide too, but not after "source=": Lustre's and Ceph's sources hold them. */
static void split_line(struct words *words, const char *text)
{
	for (const char *at = text; *(at += strspn(at, LIST_SEPARATORS));) {
		const size_t length =
			strcspn(at, strncasecmp(at, "source=", 7) ? LIST_SEPARATORS : " \t");

		words_add(words, "%.*s", (int)length - (at[length - 1] == ',' ? 1 : 0), at);
		at += length;
	}
}

/* What a kind of line is made of. Either function takes one word into the requirement. */
struct line_form {
	const char *expected;
	bool (*take_name)(struct requirement *requirement, const char *word);
	bool (*take_term)(struct requirement *requirement, const char *word); /* or NULL */
	bool needs_term;
};

static int add_line(const struct assignment *a, const struct line_form *form,
		    const struct words *words, struct error *err)
{
	struct requirements *all = a->member;
	struct requirement each = { .least.amount = -1 };
	const size_t before = all->count;

	TEXT_COPY(each.label, a->name);
	LIST_EACH (word, words)
		if (form->take_term && **word != '/' && !form->take_term(&each, *word))
			return error_set(err, "'%.40s' does not fit; expected %s", *word,
					 form->expected);
	LIST_EACH (word, words) {
		if (form->take_term && **word != '/')
			continue;
		if (strlen(*word) >= sizeof(each.name))
			return error_set(err, "expected %s of under %zu characters",
					 form->take_term ? "absolute paths" : "names",
					 sizeof(each.name));
		if (!form->take_name(&each, *word))
			return error_set(err, "expected %s", form->expected);
		*LIST_APPEND(all) = each;
	}
	if (all->count == before || (form->needs_term && each.least.amount < 0))
		return error_set(err, "expected %s", form->expected);
	return 0;
}

static int parse_line(const struct assignment *a, const struct line_form *form, struct error *err)
{
	struct requirements *all = a->member;
	struct words words = { 0 };

	LIST_REMOVE_IF(earlier, all, strcmp(earlier->label, a->name) == 0);
	if (strcasecmp(a->text, "off") == 0)
		return 0;
	if (strpbrk(a->text, QUOTES))
		return error_set(err, "expected %s, without quotes", form->expected);
	split_line(&words, a->text);

	const int rc = add_line(a, form, &words, err);

	words_free(&words);
	return rc;
}

/* The kernel lists a mount point without a trailing slash. */
static bool take_path(struct requirement *requirement, const char *word)
{
	size_t length = strlen(word);

	while (length > 1 && word[length - 1] == '/')
		length--;
	return TEXT_FORMAT(requirement->name, "%.*s", (int)length, word);
}

static bool take_unit(struct requirement *requirement, const char *word)
{
	return (isalnum((unsigned char)*word) || *word == '_') &&
	       !word[strspn(word, UNIT_CHARACTERS)] && TEXT_FORMAT(requirement->name, "%s", word);
}

static bool take_process(struct requirement *requirement, const char *word)
{
	const char *colon = strchr(word, ':');

	return colon != word && !strchr(word, '/') &&
	       (!colon || (colon[1] && !colon[1 + strspn(colon + 1, NAME_CHARACTERS)])) &&
	       TEXT_FORMAT(requirement->name, "%s", word);
}

/* The kernel writes '_' for each '-' in a module's name. */
static bool take_module(struct requirement *requirement, const char *word)
{
	TEXT_COPY(requirement->name, word);
	for (char *at = requirement->name; (at = strchr(at, '-'));)
		*at = '_';
	return !word[strspn(word, NAME_CHARACTERS)] && !strchr(word, '.');
}

static const char *value_of(const char *word, const char *term)
{
	const size_t length = strlen(term);

	return strncasecmp(word, term, length) == 0 && word[length] ? word + length : NULL;
}

static bool take_mount_term(struct requirement *mount, const char *word)
{
	const char *type = value_of(word, "type=");
	const char *source = value_of(word, "source=");
	const char *option = value_of(word, "option=");

	if (type)
		return !mount->type[0] && TEXT_FORMAT(mount->type, "%s", type);
	if (source)
		return !mount->source[0] && TEXT_FORMAT(mount->source, "%s", source);
	if (strcasecmp(word, "rw") == 0)
		option = text_has_word(mount->options, " ", "ro") ? NULL : "rw";
	if (strcasecmp(word, "ro") == 0)
		option = text_has_word(mount->options, " ", "rw") ? NULL : "ro";
	return option && TEXT_APPEND(mount->options, "%s%s", mount->options[0] ? " " : "", option);
}

static bool take_file_trait(struct requirement *file, const char *word)
{
	for (size_t i = 0; file_trait_words[i].word; i++) {
		const int64_t trait = (int64_t)1 << i;

		if (strcasecmp(word, file_trait_words[i].word) != 0)
			continue;
		if ((trait & FILE_TYPES) && (file->traits & FILE_TYPES & ~trait))
			return false;
		file->traits |= trait;
		return true;
	}
	return false;
}

/* "if_mounted", or the line's one limit: a share, or what `read_amount` reads. */
static bool take_limit(struct requirement *path, const char *word,
		       bool (*read_amount)(const char *text, int64_t *amount))
{
	if (strcasecmp(word, "if_mounted") == 0) {
		path->if_mounted = true;
		return true;
	}
	if (path->least.amount >= 0)
		return false;
	path->least.percent = read_percent(word, &path->least.amount);
	return path->least.percent || read_amount(word, &path->least.amount);
}

static bool read_count(const char *text, int64_t *count)
{
	return isdigit((unsigned char)*text) && text_to_integer(text, count);
}

static bool take_least_space(struct requirement *path, const char *word)
{
	return take_limit(path, word, read_size_kib);
}

static bool take_least_inodes(struct requirement *path, const char *word)
{
	return take_limit(path, word, read_count);
}

int parse_requirement(const struct assignment *a, struct error *err)
{
	static const struct line_form forms[REQUIREMENT_KINDS] = {
		[REQUIRE_SERVICE] = { "systemd units like munge or nvidia-persistenced.service",
				      .take_name = take_unit },
		[REQUIRE_PROCESS] = { "programs without their folder, like crond or sshd:root",
				      .take_name = take_process },
		[REQUIRE_MODULE] = { "kernel modules like nvidia_peermem",
				     .take_name = take_module },
		[REQUIRE_MOUNT] = { "absolute paths, then any of rw or ro, type=, source= and "
				    "option=",
				    take_path, .take_term = take_mount_term },
		[REQUIRE_FILE] = { "absolute paths, then one of file, directory, char, block, "
				   "socket "
				   "and pipe, and any of executable, writable, sticky and nonempty",
				   take_path, .take_term = take_file_trait },
		[REQUIRE_SPACE] = { "absolute paths and one limit, like /tmp 10G or /tmp 3%",
				    take_path, take_least_space, true },
		[REQUIRE_INODES] = { "absolute paths and one limit, like /tmp 1000 or /tmp 3%",
				     take_path, take_least_inodes, true },
	};

	return parse_line(a, &forms[a->least], err);
}
