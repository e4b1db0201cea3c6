#include "base/text_buffer.h"

#include <string.h>

#include "base/list.h"
#include "base/macros.h"

bool text_buffer_add_line(struct text_buffer *buffer, const char *line)
{
	const size_t needed = buffer->length + strlen(line) + sizeof("\n");

	if (needed > (size_t)TEXT_BUFFER_LIMIT_MIB << 20)
		return false;
	if (needed > buffer->capacity) {
		buffer->capacity = needed * 2;
		buffer->text = must_allocate(realloc(buffer->text, buffer->capacity));
	}
	stpcpy(stpcpy(buffer->text + buffer->length, line), "\n");
	buffer->length = needed - 1;
	return true;
}

int text_buffer_take_line(void *buffer, char *line, size_t length UNUSED, struct error *err)
{
	return text_buffer_add_line(buffer, line)
		       ? 0
		       : error_set(err, "more than %d MiB", TEXT_BUFFER_LIMIT_MIB);
}
