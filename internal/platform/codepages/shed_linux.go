//go:build cgo

package codepages

/*
#define _GNU_SOURCE
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

struct span { uintptr_t from, to; };

// A file that was written or read in one go is cached in folios of up to 2 MiB, which are mapped and kept whole.
// Advice about a part of one makes the kernel split it. The step is what a fault maps anyway.
static void split_folios(struct span *span) {
	for (uintptr_t at = span->from; at < span->to; at += 64 << 10) {
		madvise((void *)at, 1, MADV_COLD);
	}
}

static int drop_if_within(struct dl_phdr_info *object, size_t size, void *data) {
	struct span *span = data;
	uintptr_t rest = getpagesize() - 1;
	for (int i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		uintptr_t from = object->dlpi_addr + segment->p_vaddr, to = from + segment->p_memsz;
		if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) && span->from >= (from & ~rest) && span->to <= to + rest) {
			split_folios(span);
			madvise((void *)span->from, span->to - span->from, MADV_DONTNEED);
			return 1;
		}
	}
	return 0;
}

// The loader unloads nothing while it iterates, so the addresses cannot have passed to memory that this would erase.
static void drop(uintptr_t from, uintptr_t to) {
	struct span span = {from, to};
	dl_iterate_phdr(drop_if_within, &span);
}
*/
import "C"

import "os"

func shed() {
	smaps, _ := os.ReadFile("/proc/self/smaps") // without it, the pages stay
	for _, s := range unchanged(string(smaps)) {
		C.drop(C.uintptr_t(s.from), C.uintptr_t(s.to))
	}
}
