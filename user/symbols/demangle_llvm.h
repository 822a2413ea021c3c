/* SPDX-License-Identifier: GPL-2.0 */
#ifndef URS_SYMBOLS_DEMANGLE_LLVM_H
#define URS_SYMBOLS_DEMANGLE_LLVM_H

/*
 * LLVM's demangler, for the C++20 manglings that libiberty does not know. Both
 * return NULL for a name that it cannot read. The caller frees the result.
 */
char *urs_llvm_demangle_name(const char *mangled);
char *urs_llvm_demangle_parameters(const char *mangled);

#endif
