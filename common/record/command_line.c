#include "record/command_line.h"

#include "base/escape.h"

void command_add(struct command_line *command, const char *format, ...)
{
	struct buffer word = { 0 };
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&word, format, arguments);
	va_end(arguments);
	buffer_string(&word);
	ARRAY_PUSH(command->words, word.bytes);
}

void command_add_words(struct command_line *command, const char *words)
{
	for (struct text rest = text_of(words), word; (word = text_take_word(&rest)).size;)
		ARRAY_PUSH(command->words, text_copy(word));
}

const char *const *command_argv(struct command_line *command)
{
	ARRAY_PUSH(command->words, NULL);
	command->words.count--;
	return (const char *const *)command->words.items;
}

void command_quote(const struct command_line *command, struct buffer *out)
{
	for (size_t i = 0; i < command->words.count; i++) {
		if (i)
			buffer_add_byte(out, ' ');
		escape_shell(out, text_of(command->words.items[i]));
	}
}

void command_release(struct command_line *command)
{
	for (size_t i = 0; i < command->words.count; i++)
		free(command->words.items[i]);
	free(command->words.items);
	*command = (struct command_line){ 0 };
}
