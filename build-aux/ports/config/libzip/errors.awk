# Makes libzip's table of messages from lines of zip.h such as
#   #define ZIP_ER_RENAME 2 /* S Renaming temporary file failed */
BEGIN { type["N"] = "ZIP_ET_NONE"; type["S"] = "ZIP_ET_SYS"; type["Z"] = "ZIP_ET_ZLIB" }
$2 ~ /^ZIP_ER_/ {
	text = $6
	for (i = 7; i < NF; i++) text = text " " $i
	texts = texts "\"" text "\",\n"
	types = types type[$5] ",\n"
	count++
}
END {
	print "#include \"zipint.h\""
	print "const int _zip_nerr_str = " count ";"
	print "const char *const _zip_err_str[] = {\n" texts "};"
	print "const int _zip_err_type[] = {\n" types "};"
}
