#include "html.h"

#include <stdarg.h>
#include <string.h>

#include "base/text.h"

static void print_text(FILE *out, const char *text)
{
	for (; *text; text++)
		if (strchr("&<>\"'", *text))
			fprintf(out, "&#%d;", *text);
		else
			fputc(*text, out);
}

void html_print(FILE *out, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	while (*format) {
		const char *rest = NULL;

		if ((rest = text_after(format, "%s")))
			print_text(out, va_arg(args, const char *));
		else if ((rest = text_after(format, "%zu")))
			fprintf(out, "%zu", va_arg(args, size_t));
		else if ((rest = text_after(format, "%.1f")))
			fprintf(out, "%.1f", va_arg(args, double));
		else if (*format == '%')
			abort();
		else
			fputc(*format, out);
		format = rest ? rest : format + 1;
	}
	va_end(args);
}
