#include "stream/record.h"

#include "base/number.h"
#include "base/utf8.h"

struct text record_name(struct text record)
{
	struct text first_line = text_take_until(&record, '\n');
	return text_take_until(&first_line, ':');
}

bool record_is(struct text record, const char *name)
{
	return record.size && record.at[0] == name[0] && text_is(record_name(record), name);
}

bool split_field(struct text line, struct text *key, struct text *value)
{
	for (size_t i = 1; i < line.size; i++) {
		if (line.at[i] != ':' || (i + 1 < line.size && line.at[i + 1] != ' '))
			continue;
		*key = (struct text){ line.at, i };
		*value = text_after(line, i + 1 < line.size ? i + 2 : i + 1);
		return true;
	}
	return false;
}

bool record_next_field(struct text *rest, struct text *key, struct text *value)
{
	while (rest->size) {
		struct text line = text_take_until(rest, '\n');
		if (line.size && is_blank(line.at[0]) && split_field(text_trim(line), key, value))
			return true;
	}
	return false;
}

bool record_find(struct text record, const char *key, struct text *value)
{
	for (struct text found, its_value; record_next_field(&record, &found, &its_value);) {
		if (text_is(found, key)) {
			*value = its_value;
			return true;
		}
	}
	return false;
}

void record_start(struct buffer *record, const char *name)
{
	record->size = 0;
	buffer_add(record, text_of(name));
	buffer_add(record, TEXT(":\n"));
}

static void start_field(struct buffer *record, const char *key)
{
	buffer_add(record, TEXT("  "));
	buffer_add(record, text_of(key));
	buffer_add(record, TEXT(": "));
}

void record_add(struct buffer *record, const char *key, struct text value)
{
	start_field(record, key);
	add_stream_value(record, value);
	if (record->bytes[record->size - 1] == ' ')
		record->size--;
	buffer_add_byte(record, '\n');
}

void record_add_number(struct buffer *record, const char *key, uint64_t value)
{
	char digits[NUMBER_MAX_SIZE];
	start_field(record, key);
	buffer_add(record, text_between(digits, put_decimal(digits, value)));
	buffer_add_byte(record, '\n');
}

void record_add_hex(struct buffer *record, const char *key, uint64_t value)
{
	buffer_printf(record, "  %s: %" PRIx64 "\n", key, value);
}

static bool is_control(char byte)
{
	return (unsigned char)byte < ' ' || byte == 0x7f;
}

void add_stream_value(struct buffer *out, struct text value)
{
	while (value.size && value.at[value.size - 1] == ' ')
		value.size--;
	size_t plain = utf8_plain_size(value);
	buffer_add(out, (struct text){ value.at, plain });
	for (size_t i = plain; i < value.size; i++) {
		if (is_control(value.at[i]))
			buffer_printf(out, "\\x%02x", value.at[i]);
		else
			buffer_add_byte(out, value.at[i]);
	}
}

bool is_stream_value(struct text value)
{
	bool has_control = false;
	for (size_t i = utf8_plain_size(value); i < value.size; i++)
		has_control |= is_control(value.at[i]);
	return !has_control && !text_ends_with(value, " ");
}
