/*
 * Of libebl's many processors and functions, libdw needs only the rules that a call frame starts
 * with, and samplepipe unwinds only x86-64 and aarch64.
 */
#include <config.h>

#include <libeblP.h>

int x86_64_abi_cfi(Ebl *ebl, Dwarf_CIE *rules);
int aarch64_abi_cfi(Ebl *ebl, Dwarf_CIE *rules);

Ebl *ebl_openbackend(Elf *elf)
{
	static Ebl x86_64 = { .abi_cfi = x86_64_abi_cfi }, aarch64 = { .abi_cfi = aarch64_abi_cfi };
	GElf_Ehdr header;
	if (!gelf_getehdr(elf, &header))
		return NULL;
	if (header.e_machine == EM_X86_64)
		return &x86_64;
	return header.e_machine == EM_AARCH64 ? &aarch64 : NULL;
}

int ebl_abi_cfi(Ebl *ebl, Dwarf_CIE *rules)
{
	return ebl->abi_cfi(ebl, rules);
}

void ebl_closebackend(Ebl *ebl)
{
	(void)ebl;
}
