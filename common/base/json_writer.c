#include "base/json_writer.h"

#include "base/escape.h"

void json_write_gap(struct buffer *out, bool needs_comma, const char *gap)
{
	buffer_add(out, needs_comma ? TEXT(",") : TEXT(""));
	buffer_add(out, text_of(gap));
}

void json_key(struct json_writer *json, struct text key)
{
	json_string(json, NULL, key);
	buffer_add(json->out, json->is_spaced ? TEXT(": ") : TEXT(":"));
	json->needs_comma = false;
}

void json_string(struct json_writer *json, const char *key, struct text value)
{
	json_raw(json, key, TEXT(""));
	escape_json(json->out, value);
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
