#include "base/json_writer.h"

#include "base/escape.h"
#include "base/number.h"

static void add_gap(struct json_writer *json)
{
	if (json->gap)
		buffer_add(json->out, text_of(json->gap));
	json->gap = NULL;
}

static void add_colon(struct json_writer *json)
{
	buffer_add(json->out, json->is_spaced ? TEXT(": ") : TEXT(":"));
}

void json_raw(struct json_writer *json, const char *key, struct text value)
{
	if (json->needs_comma)
		buffer_add(json->out, json->is_spaced && !json->gap ? TEXT(", ") : TEXT(","));
	add_gap(json);
	if (key) {
		buffer_add_byte(json->out, '"');
		buffer_add(json->out, text_of(key));
		buffer_add_byte(json->out, '"');
		add_colon(json);
	}
	buffer_add(json->out, value);
	json->needs_comma = true;
}

void json_open(struct json_writer *json, const char *key, char bracket)
{
	json_raw(json, key, (struct text){ &bracket, 1 });
	json->needs_comma = false;
}

void json_close(struct json_writer *json, char bracket)
{
	add_gap(json);
	buffer_add_byte(json->out, bracket);
	json->needs_comma = true;
}

void json_key(struct json_writer *json, struct text key)
{
	json_string(json, NULL, key);
	add_colon(json);
	json->needs_comma = false;
}

void json_string(struct json_writer *json, const char *key, struct text value)
{
	json_raw(json, key, TEXT(""));
	escape_json(json->out, value);
}

void json_number(struct json_writer *json, const char *key, uint64_t value)
{
	char digits[NUMBER_MAX_SIZE];
	json_raw(json, key, text_between(digits, put_decimal(digits, value)));
}

void json_signed(struct json_writer *json, const char *key, int64_t value)
{
	char digits[NUMBER_MAX_SIZE];
	json_raw(json, key, text_between(digits, put_signed(digits, value)));
}

void json_real(struct json_writer *json, const char *key, double value)
{
	char digits[NUMBER_MAX_SIZE];
	json_raw(json, key, text_between(digits, put_double(digits, value)));
}

void json_bool(struct json_writer *json, const char *key, bool value)
{
	json_raw(json, key, value ? TEXT("true") : TEXT("false"));
}

void json_null(struct json_writer *json, const char *key)
{
	json_raw(json, key, TEXT("null"));
}
