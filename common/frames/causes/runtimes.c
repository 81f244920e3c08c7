#include "frames/causes/runtimes.h"

#include "stream/fields.h"

/* "libc.so.6" and "libc-2.31.so" give "libc"; "boot-core-libart.oat" gives itself less ".oat". */
static struct text library_stem(struct text file)
{
	struct text name = text_base_name(file);
	for (size_t i = 0; i < name.size; i++)
		if (name.at[i] == '.' || (name.at[i] == '-' && i + 1 < name.size &&
					  name.at[i + 1] >= '0' && name.at[i + 1] <= '9'))
			return (struct text){ name.at, i };
	return name;
}

bool frame_is_runtime(const struct dictionary *dictionary, const struct frame *frame)
{
	struct text stem = library_stem(name_text(dictionary, frame->file));
	struct text symbol = name_text(dictionary, frame->symbol);
	text_take_prefix(&symbol, "void ");
	return frame_is_kernel(dictionary, frame) ||
	       text_is_among(stem, "libc libm libdl libpthread librt ld linker linker64 [vdso] "
				   "libc++ libc++_shared libc++abi libstdc++ libgcc_s libunwind "
				   "libart libartbase libopenjdk libopenjdkjvm libjavacore "
				   "boot boot-core-libart core-oj core-libart") ||
	       text_starts_with(stem, "ld-linux") || text_starts_with(stem, "ld-musl") ||
	       text_starts_with(symbol, "std::") || text_starts_with(symbol, "__gnu_cxx::") ||
	       text_is(symbol, "art_jni_trampoline") || text_ends_with(symbol, "@plt");
}
