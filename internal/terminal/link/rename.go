package link

import (
	"path/filepath"
	"reflect"

	"comstar/internal/platform/jsonfile"
	"comstar/internal/protocol/caller"
)

// Rename takes the name that the hub has for the room, if it gives one, and stores it if it is new.
func (l *Link) Rename(name string) {
	if _, err := caller.CheckRoom(name); err != nil {
		return
	}
	l.update(func() { l.name = name })
	l.storing.Lock()
	defer l.storing.Unlock()
	id, current := l.readStored()
	if !current || id.Pairing == nil || id.Pairing.Room == name {
		return
	}
	id.Pairing.Room = name
	if err := jsonfile.Save(filepath.Join(l.Room.Data, IdentityFile), id); err != nil {
		l.Log.Warn("after a restart, the room's old name will show until the hub is reached; check the card", "why", err)
		return
	}
	l.update(func() { l.identity = id })
}

// stored returns the identity on disk, and whether it is the one in use. It is empty if it cannot be read.
func (l *Link) stored() (_ identity, current bool) {
	l.storing.Lock()
	defer l.storing.Unlock()
	return l.readStored()
}

func (l *Link) readStored() (_ identity, current bool) {
	id, err := loadIdentity(l.Room.Data)
	if err != nil {
		return identity{}, false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return id, reflect.DeepEqual(id, l.identity)
}
