package operation

import (
	"hash/crc32"
	"sync"
)

// locks serialise the decisions about one key, and about one call,
// while other calls go on reading and writing the journal.
type locks struct{ keys, digests [256]sync.Mutex }

func (l *locks) hold(key, digest string) (release func()) {
	var held []*sync.Mutex
	if key != "" {
		held = append(held, &l.keys[byte(crc32.ChecksumIEEE([]byte(key)))])
	}
	if digest != "" {
		held = append(held, &l.digests[byte(crc32.ChecksumIEEE([]byte(digest)))])
	}
	for _, lock := range held {
		lock.Lock()
	}
	return func() {
		for _, lock := range held {
			lock.Unlock()
		}
	}
}
