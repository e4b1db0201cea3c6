#include "base/text_buffer.h"

#include <string.h>

#include "base/list.h"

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
