package service

import (
	"hash/crc32"
	"sync"
)

// locks serialise the decisions about one key, and about one fingerprint,
// while other calls go on reading and writing the journal.
type locks struct{ keys, fingerprints [256]sync.Mutex }

func (l *locks) hold(keyName, fingerprint string) (release func()) {
	var held []*sync.Mutex
	if keyName != "" {
		held = append(held, &l.keys[byte(crc32.ChecksumIEEE([]byte(keyName)))])
	}
	if fingerprint != "" {
		held = append(held, &l.fingerprints[byte(crc32.ChecksumIEEE([]byte(fingerprint)))])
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
