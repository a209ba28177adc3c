package router

import (
	"crypto/sha256"
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"comstar/internal/platform/database"
	"comstar/internal/protocol/roomid"
)

const (
	maxName = 64
	// maxNamesPerRoom bounds what a terminal that keeps inventing tools can make the hub store.
	maxNamesPerRoom = 4096
)

var illegal = regexp.MustCompile(`[^a-zA-Z0-9_-]`)

// Names gives each tool its name on /mcp, for good. The first to want a name
// keeps it; a later one, or one too long, gets a suffix made from its address.
// But no room keeps a name that starts like another room's, as hall_way_x does in hall.
type Names struct {
	db      *sql.DB
	mu      sync.Mutex
	byTool  map[toolKey]string
	taken   map[string]toolKey // empty for a reserved name
	perRoom map[string]int
	rooms   map[string]bool // their prefixes
}

type toolKey struct{ provider, room, tool string }

// LoadNames reads the tool_names table. With a nil db, nothing is stored.
// Reserved names are kept for providers that use their own; a tool that got one before it was reserved gets another.
func LoadNames(db *sql.DB, reserved []string) (*Names, error) {
	n := &Names{db: db, byTool: map[toolKey]string{}, taken: map[string]toolKey{}, perRoom: map[string]int{}, rooms: map[string]bool{}}
	for _, name := range reserved {
		n.taken[name] = toolKey{}
	}
	if db == nil {
		return n, nil
	}
	var outdated []string
	err := database.Each(db, func(rows *sql.Rows) error {
		var name string
		var key toolKey
		err := rows.Scan(&name, &key.provider, &key.room, &key.tool)
		if slices.Contains(reserved, name) {
			outdated = append(outdated, name)
		} else {
			n.keep(key, name)
		}
		return err
	}, "SELECT name, provider, room, tool FROM tool_names")
	if err != nil {
		return nil, fmt.Errorf("read the tools' names: %w", err)
	}
	for _, name := range outdated {
		_, _ = db.Exec("DELETE FROM tool_names WHERE name = ?", name) // on a full disk, the next start does it
	}
	return n, nil
}

func (n *Names) keep(key toolKey, name string) {
	n.byTool[key], n.taken[name] = name, key
	n.perRoom[key.room]++
	if key.room != "" {
		n.rooms[roomPrefix(key.room)] = true
	}
}

// meet takes note of the providers' rooms, and reports whether one is new, and may have a claim on another's names.
func (n *Names) meet(providers []*Provider) (claims bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, p := range providers {
		if p.Room != "" && !n.rooms[roomPrefix(p.Room)] {
			n.rooms[roomPrefix(p.Room)] = true
			claims = claims || strings.Contains(legal(p.Room), "_")
		}
	}
	return claims
}

// misleads reports whether a name of this room starts like the names of a room with a longer one.
func (n *Names) misleads(name, room string) bool {
	if room == "" {
		return false
	}
	for end := len(roomPrefix(room)); end < len(name); end++ {
		if name[end] == '_' && n.rooms[name[:end+1]] {
			return true
		}
	}
	return false
}

// assign returns the providers' tools by name. The routes hold even with an error.
func (n *Names) assign(providers []*Provider) (map[string]route, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	routes, fresh := map[string]route{}, map[toolKey]string{}
	var withdrawn []string
	for _, p := range providers {
		for _, listing := range p.Tools {
			key := toolKey{string(p.ID), p.Room, listing.Name}
			name, known := n.byTool[key]
			if known && n.misleads(name, p.Room) && !strings.HasPrefix(name, roomPrefix(p.Room)+"_") {
				known, withdrawn = false, append(withdrawn, name)
				delete(n.taken, name)
				n.perRoom[p.Room]--
			}
			switch {
			case p.OwnNames:
				name = listing.Name
			case known:
			case p.Room != "" && n.perRoom[p.Room] >= maxNamesPerRoom:
				continue
			default:
				name = n.choose(p.prefix()+legal(listing.Name), key)
				n.keep(key, name)
				fresh[key] = name
			}
			routes[name] = route{provider: p, listing: p.portable(listing)}
		}
	}
	if n.db == nil || len(fresh) == 0 {
		return routes, nil
	}
	return routes, database.Transact(n.db, func(tx *sql.Tx) error {
		for _, name := range withdrawn {
			if _, err := tx.Exec("DELETE FROM tool_names WHERE name = ?", name); err != nil {
				return err
			}
		}
		for key, name := range fresh {
			if _, err := tx.Exec("INSERT INTO tool_names VALUES (?, ?, ?, ?)", name, key.provider, key.room, key.tool); err != nil {
				return err
			}
		}
		return nil
	})
}

func (n *Names) choose(wanted string, key toolKey) string {
	if n.misleads(wanted, key.room) {
		prefix := roomPrefix(key.room)
		wanted = prefix + "_" + strings.TrimPrefix(wanted, prefix)
	}
	name := wanted
	for try := 0; n.isTaken(name) || len(name) > maxName; try++ {
		sum := sha256.Sum256(fmt.Appendf(nil, "%q %d", key, try))
		name = fmt.Sprintf("%.*s_%x", maxName-7, wanted, sum[:3])
	}
	return name
}

func (n *Names) isTaken(name string) bool {
	_, taken := n.taken[name]
	return taken
}

// successor is the present name of a tool whose room has been renamed, or "".
func (n *Names) successor(name string, ids *roomid.Table) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	key := n.taken[name]
	key.room = ids.Follow(key.room)
	return n.byTool[key]
}

// prefix is what goes before the provider's own tool names on /mcp.
func (p *Provider) prefix() string {
	prefix := legal(p.ID.Alias()) + "_"
	if p.Prefix != "" {
		prefix = p.Prefix
	}
	if p.Room != "" {
		return roomPrefix(p.Room) + prefix
	}
	return withLetter(prefix)
}

func roomPrefix(room string) string { return withLetter(legal(room) + "_") }

func withLetter(prefix string) string {
	if !unicode.IsLetter(rune(prefix[0])) {
		return "t_" + prefix
	}
	return prefix
}

// legal drops accents, and turns whatever else a name may not hold into _.
func legal(text string) string {
	plain := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFD.String(text))
	return illegal.ReplaceAllString(plain, "_")
}
