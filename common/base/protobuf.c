#include "base/protobuf.h"

bool protobuf_read_small(struct text bytes, struct small_message *message)
{
	struct cursor rest = cursor_over(bytes);
	message->present = 0;
	for (struct protobuf_field field; protobuf_next(&rest, &field);)
		keep_small_field(message, &field);
	return !rest.bad;
}

bool protobuf_read_numbers(struct text bytes, struct protobuf_numbers *numbers)
{
	struct cursor rest = cursor_over(bytes);
	*numbers = (struct protobuf_numbers){ 0 };
	for (struct protobuf_field field; protobuf_next(&rest, &field);)
		if (field.number < COUNT_OF(numbers->of))
			numbers->of[field.number] = field.value;
	return !rest.bad;
}

bool protobuf_read_repeated(const struct protobuf_field *field, size_t most, number_list *numbers)
{
	if (!field->is_bytes) {
		ARRAY_PUSH(*numbers, field->value);
		return true;
	}
	size_t room = MIN(field->bytes.size, most), count = 0;
	ARRAY_RESERVE(*numbers, numbers->count + room + 1);
	/* Fast path: no branch depends on a number's length, which is hard to predict. */
	uint64_t *out = numbers->items + numbers->count, value = 0;
	unsigned shift = 0;
	struct text bytes = field->bytes;
	for (size_t i = 0; i < bytes.size && count < room && shift < 64; i++) {
		uint64_t byte = (unsigned char)bytes.at[i], goes_on = -(byte >> 7);
		value |= (byte & 0x7f) << shift;
		out[count] = value;
		count += !goes_on;
		value &= goes_on;
		shift = (shift + 7) & (unsigned)goes_on;
	}
	numbers->count += count;
	return !shift;
}

void protobuf_read_repeated_fixed(const struct protobuf_field *field, number_list *numbers)
{
	if (!field->is_bytes)
		ARRAY_PUSH(*numbers, field->value);
	for (struct cursor packed = cursor_over(field->bytes); cursor_left(&packed) >= 8;)
		ARRAY_PUSH(*numbers, cursor_u64(&packed));
}

void protobuf_write_number(struct buffer *message, unsigned field, uint64_t value)
{
	if (!value)
		return;
	add_protobuf_varint(message, field << 3 | WIRE_VARINT);
	add_protobuf_varint(message, value);
}

void protobuf_write_bytes(struct buffer *message, unsigned field, struct text bytes)
{
	add_protobuf_varint(message, field << 3 | WIRE_BYTES);
	add_protobuf_bytes(message, bytes);
}

void protobuf_write_message(struct buffer *message, unsigned field, struct buffer *inner)
{
	protobuf_write_bytes(message, field, buffer_text(inner));
	inner->size = 0;
}
