#include "parse/table_text.h"

#include <string.h>

#include "base/text.h"
#include "parse/format.h"

void table_to_csv(char *line, char separator)
{
	const char *from = text_trim(line);
	char *to = line;
	bool quoted = false;

	/* Markdown has bars at both ends too. */
	const bool has_borders = separator == '|' && *from == '|';

	for (from += has_borders; *from && !(has_borders && *from == '|' && !from[1]); from++) {
		if (*from == '"') {
			quoted = !quoted;
		} else if (!quoted && *from == separator && (separator != ' ' || from[1] == ' ')) {
			from += separator == ' ' ? strspn(from, " ") - 1 : 0;
			*to++ = ',';
		} else {
			*to++ = (char)(*from == ',' ? '.' : *from);
		}
	}
	*to = '\0';
}

char table_separator(const char *line)
{
	static const char *const marks[] = { ",", ";", "\t", "|", "  " };
	char found = '\0';

	/* Some title has a dot or an underscore, or is "uuid". */
	if (!strpbrk(line, "._") && !strcasestr(line, "uuid"))
		return found;
	for (size_t i = 0; i < ARRAY_SIZE(marks) && !found; i++) {
		if (!strstr(line + strspn(line, " \t"), marks[i]))
			continue;

		char *copy = must_allocate(strdup(line));

		table_to_csv(copy, marks[i][0]);
		if (smi_csv_format.opens(line_squeeze(copy)))
			found = marks[i][0];
		free(copy);
	}
	return found;
}
