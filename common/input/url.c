#include "input/url.h"

#include "base/number.h"

void add_url_as_path(struct buffer *out, struct text url)
{
	if (!text_take_prefix(&url, "file://")) {
		buffer_add(out, url);
		return;
	}
	for (size_t i = 0; i < url.size; i++) {
		uint64_t code;
		bool is_escape = url.at[i] == '%' && i + 2 < url.size &&
				 parse_hex((struct text){ url.at + i + 1, 2 }, &code);
		buffer_add_byte(out, (char)(is_escape ? (int)code : url.at[i]));
		i += is_escape ? 2 : 0;
	}
}
