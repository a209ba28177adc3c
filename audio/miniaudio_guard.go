//go:build cgo

package audio

/*
#include <stdatomic.h>
#include <stdint.h>

typedef int (*reader)(void *device, void *frames, uint32_t wanted, uint32_t *got);

// The start of miniaudio's ma_context, which is its public ma_backend_callbacks.
struct backend {
	void *context[4], *init, *uninit, *start, *stop;
	reader read;
};

static _Atomic(reader) alsa_read;

static int guarded_read(void *device, void *frames, uint32_t wanted, uint32_t *got) {
	int result = alsa_read(device, frames, wanted, got);
	if (*got > wanted) {
		*got = 0;
	}
	return result;
}

static void guard_reads(void *context) {
	struct backend *alsa = context;
	alsa_read = alsa->read;
	alsa->read = guarded_read;
}
*/
import "C"

import (
	"reflect"

	"github.com/gen2brain/malgo"
)

// guardReads mends an ALSA context of miniaudio 0.11.23. If a microphone is stopped just after a read has failed, as when
// it is unplugged, that takes the negative error for a count of frames, and reads past its buffer until the process dies.
func guardReads(alsa malgo.Context) {
	C.guard_reads(reflect.ValueOf(alsa).FieldByName("ptr").Elem().UnsafePointer())
}
