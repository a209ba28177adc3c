// Package roomid gives each room an id that outlasts its renaming, so that what is stored under the id need not be rewritten.
// A room's id is the key that it first had, unless another room has taken that id along.
package roomid

import (
	"context"
	"crypto/rand"
	"strings"
	"sync/atomic"
)

// A Row gives the id of a key that has been part of a rename.
type Row struct {
	Key, ID string
	Former  bool // the room with this id has another key now, and no room has taken this one
}

// A Table is read without a lock. In a nil or empty one, each key is its own id.
type Table struct{ latest atomic.Pointer[snapshot] }

type snapshot struct {
	byKey map[string]Row
	keys  map[string]string // by id
}

func (t *Table) load() snapshot {
	if t != nil {
		if m := t.latest.Load(); m != nil {
			return *m
		}
	}
	return snapshot{}
}

// ID is that of the room which has this key, or which had it last.
func (t *Table) ID(key string) string {
	if row, listed := t.load().byKey[key]; listed {
		return row.ID
	}
	return key
}

// Key is the present key of the room with this id.
func (t *Table) Key(id string) string {
	if key, listed := t.load().keys[id]; listed {
		return key
	}
	return id
}

// Follow returns the present key of the room which has this key, or which had it last.
func (t *Table) Follow(key string) string {
	m := t.load()
	if row := m.byKey[key]; row.Former && m.keys[row.ID] != "" {
		return m.keys[row.ID]
	}
	return key
}

type pinned struct{ key string }

// Pin binds work to the room that has this key now, even if it is renamed and another takes the key. An earlier pin stands.
func (t *Table) Pin(ctx context.Context, key string) context.Context {
	return context.WithValue(ctx, pinned{key}, t.Pinned(ctx, key))
}

// Pinned is the id of the room that the work means by this key.
func (t *Table) Pinned(ctx context.Context, key string) string {
	if id, ok := ctx.Value(pinned{key}).(string); ok {
		return id
	}
	return t.ID(key)
}

// Present is the key that the room which the work means by this one has now.
func (t *Table) Present(ctx context.Context, key string) string { return t.Key(t.Pinned(ctx, key)) }

// Renaming returns the rows to put when a room changes its key.
func (t *Table) Renaming(from, to string) []Row {
	if from == to {
		return nil
	}
	id := t.ID(from)
	return []Row{{Key: from, ID: id, Former: true}, {Key: to, ID: id}}
}

// Founding returns the rows to put when a key comes into use, so that a new room inherits nothing from one that was renamed.
func (t *Table) Founding(key string) []Row {
	if !t.load().byKey[key].Former {
		return nil
	}
	return []Row{{Key: key, ID: key + "__" + strings.ToLower(rand.Text()[:8])}} // no key has two underscores in a row
}

// Put replaces the rows that have these keys. Calls must not overlap.
func (t *Table) Put(rows ...Row) {
	if len(rows) == 0 {
		return
	}
	next := snapshot{byKey: map[string]Row{}, keys: map[string]string{}}
	for key, row := range t.load().byKey {
		next.byKey[key] = row
	}
	for _, row := range rows {
		next.byKey[row.Key] = row
	}
	for _, row := range next.byKey {
		if !row.Former {
			next.keys[row.ID] = row.Key
		}
	}
	t.latest.Store(&next)
}
