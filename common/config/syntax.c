#include "config/syntax.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/hostlist.h"
#include "base/text.h"

/* A '#' inside a word, as in a path, starts no comment. */
static void cut_comment(char *line)
{
	for (char *at = line; (at = strchr(at, '#')); at++) {
		if (at == line || isspace((unsigned char)at[-1])) {
			*at = '\0';
			return;
		}
	}
}

static int refuse_odd_bytes(const char *line, struct error *err)
{
	for (const unsigned char *at = (const unsigned char *)line; *at; at++) {
		if (at[0] == 0xc2 && at[1] == 0xa0)
			return error_set(err, "the line holds a no-break space; type a plain one");
		if (*at < ' ' && *at != '\t')
			return error_set(err, "the line holds the control character 0x%02x", *at);
	}
	return 0;
}

static int split_section(char *text, struct config_line *line, struct error *err)
{
	static const char keyword[] = "nodes";
	const size_t keyword_length = sizeof(keyword) - 1;
	char *last = text + strlen(text) - 1;

	if (*last != ']')
		return error_set(err, "the section does not end with ']'");
	*last = '\0';
	text = text_trim(text + 1);
	if (strcasecmp(text, "all") == 0)
		return 0;
	if (strncasecmp(text, keyword, keyword_length) != 0 ||
	    !isspace((unsigned char)text[keyword_length]))
		return error_set(err, "unknown section '%.80s'; expected [nodes HOSTLIST] or [all]",
				 text);
	line->hosts = text_trim(text + keyword_length);
	return hostlist_validate_patterns(line->hosts, err);
}

static int split_setting(char *text, struct config_line *line, struct error *err)
{
	char *equals = strchr(text, '=');

	if (!equals)
		return error_set(err, "expected 'key = value' or '[nodes HOSTLIST]', found '%.80s'",
				 text);
	*equals = '\0';
	for (char *at = text; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	line->key = text_trim(text);
	line->value = text_trim(equals + 1);
	return 0;
}

int config_line_split(char *text, struct config_line *line, struct error *err)
{
	*line = (struct config_line){ .is_heading = false };
	cut_comment(text);
	text = text_trim(text);
	line->is_heading = text[0] == '[';
	if (refuse_odd_bytes(text, err) < 0)
		return -1;
	if (!text[0])
		return 0;
	return line->is_heading ? split_section(text, line, err) : split_setting(text, line, err);
}

bool config_section_applies(const struct config_line *heading, const char *node)
{
	const char *hosts = heading->hosts;
	char short_name[HOST_NAME_MAX + 1];

	if (!hosts)
		return true;
	TEXT_FORMAT(short_name, "%.*s", (int)strcspn(node, "."), node);
	return (hostlist_has(hosts, node) || hostlist_has(hosts, short_name)) &&
	       !hostlist_excludes(hosts, node) && !hostlist_excludes(hosts, short_name);
}

static bool is_short_for(const char *name, const char *full)
{
	return !strchr(name, '.') && text_after(full, name) && full[strlen(name)] == '.';
}

bool config_same_node(const char *a, const char *b)
{
	return strcmp(a, b) == 0 || is_short_for(a, b) || is_short_for(b, a);
}

int config_expand_path(char path[PATH_MAX], const char *text, const char *node, struct error *err)
{
	bool fits = true;

	if (text[0] != '/')
		return error_set(err, "expected an absolute path, without quotes");
	path[0] = '\0';
	for (const char *at = text; *at && fits; at++) {
		if (*at == '%' && at[1] != 'n' && at[1] != '%')
			return error_set(err, "a path may hold %%n, the node's name, or %%%%");
		if (*at == '%' && *++at == 'n')
			fits = text_append(path, PATH_MAX, "%s", node);
		else
			fits = text_append(path, PATH_MAX, "%c", *at);
	}
	return fits ? 0 : error_set(err, "the path is too long");
}
