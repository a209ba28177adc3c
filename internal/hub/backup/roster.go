package backup

import (
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"log/slog"
	"time"

	"comstar/internal/hub/access"
	"comstar/internal/hub/google"
	"comstar/internal/hub/hubdb"
	"comstar/internal/platform/database"
	"comstar/internal/protocol/roomid"
)

// A kind of credential is known by the actions that begin and end one.
type kind struct{ begin, end hubdb.Action }

var (
	tokenKind   = kind{hubdb.TokenCreated, hubdb.TokenRevoked}
	ticketKind  = kind{hubdb.TicketCreated, hubdb.TicketWithdrawn}
	pairingKind = kind{hubdb.Paired, hubdb.Unpaired}
	googleKind  = kind{hubdb.GoogleLinked, hubdb.GoogleUnlinked}
)

// A credential is a token, an unused ticket, a pairing or a Google account.
type credential struct {
	kind    kind
	id      hubdb.ID
	details []slog.Attr
	// tracked is set if its end is sure to leave a tombstone. It is not for what format 1 stored, nor for an account.
	tracked bool

	pairing pairingRow     // of a pairingKind
	account google.Account // of a googleKind
}

type pairingRow struct {
	room, name        string
	key, capabilities []byte
	paired            int64
}

func (c credential) change(action hubdb.Action, why string) hubdb.Change {
	return hubdb.Change{Action: action, ID: c.id, By: hubdb.FromRestore, Why: why, Details: c.details}
}

// A gap is the time from a backup to its restore, when no data of that hub was there to replace.
// The folder knows nothing of what the hub granted in it.
type gap struct{ since, until time.Time }

func (g gap) contains(t time.Time) bool { return t.After(g.since) && !t.After(g.until) }

// A roster is who has access by one data folder, as far as that can be read.
type roster struct {
	seed       []byte // the hub's key; nil if it is unknown
	live       map[hubdb.ID]credential
	complete   map[kind]bool // live holds all of this kind
	tombstones map[hubdb.ID]bool
	// restored holds what an earlier restore saw: true if it displaced that, which is no revocation,
	// and false if it left that in effect or found it revoked.
	restored map[hubdb.ID]bool
	gap      gap
	rooms    roomid.Table
	clock    int64 // OAuth's
	unread   error // the first failure
}

// readRoster reads the folder dir, and the store at path, which is of any format, or missing if path is empty.
func readRoster(dir, path string) *roster {
	r := &roster{live: map[hubdb.ID]credential{}, complete: map[kind]bool{}, tombstones: map[hubdb.ID]bool{}, restored: map[hubdb.ID]bool{}}
	r.addTombstones(hubdb.ReadRevocations(dir))
	if path != "" {
		r.readStore(path)
	}
	for _, account := range google.Open(dir).List() {
		id := hubdb.ID(sha256.Sum256([]byte("google " + account.User)))
		r.live[id] = credential{kind: googleKind, id: id, account: account, details: []slog.Attr{slog.String("user", account.User)}}
	}
	r.complete[googleKind] = true
	for id := range r.tombstones {
		delete(r.live, id)
	}
	return r
}

// succeeded keeps the first error.
func (r *roster) succeeded(err error) bool {
	if r.unread == nil {
		r.unread = err
	}
	return err == nil
}

func (r *roster) addTombstones(ids []hubdb.ID, err error) {
	r.succeeded(err)
	for _, id := range ids {
		r.tombstones[id] = true
	}
}

// readStore reads each table by itself, so that damage to one loses no other.
func (r *roster) readStore(path string) {
	db, err := database.Connect(path)
	if !r.succeeded(err) {
		return
	}
	defer db.Close()
	var version int
	if !r.succeeded(db.QueryRow("PRAGMA user_version").Scan(&version)) {
		return
	}
	if version > hubdb.Version {
		r.succeeded(fmt.Errorf("its format is version %d, and this release reads up to %d", version, hubdb.Version))
		return
	}
	created, pairing := "NULL", "NULL"
	if version > 1 {
		created, pairing = "created", "pairing"
		r.addTombstones(hubdb.ReadIDs(db, "SELECT id FROM tombstones"))
		r.succeeded(database.Each(db, r.scanRestored, "SELECT id, displaced FROM restored"))
		r.succeeded(database.Each(db, r.scanGap, "SELECT since, until FROM restore_gap"))
	}
	if version > 2 {
		r.succeeded(hubdb.ReadRoomIDs(db, &r.rooms))
	}
	if version > 3 {
		r.succeeded(db.QueryRow("SELECT coalesce(max(reached), 0) FROM oauth_clock").Scan(&r.clock))
	}
	r.succeeded(db.QueryRow("SELECT max(seed) FROM identity").Scan(&r.seed))
	r.readKind(db, tokenKind, scanToken, "SELECT hash, "+created+" IS NOT NULL, record FROM tokens")
	r.readKind(db, ticketKind, scanTicket, "SELECT hash, "+created+" IS NOT NULL, room FROM invites WHERE used_by IS NULL")
	r.readKind(db, pairingKind, scanPairing,
		"SELECT coalesce("+pairing+", key), "+pairing+" IS NOT NULL, room, name, key, paired, offer FROM terminals")
}

func (r *roster) readKind(db *sql.DB, k kind, scan func(*sql.Rows, *credential) error, query string) {
	err := database.Each(db, func(rows *sql.Rows) error {
		c := credential{kind: k}
		if err := scan(rows, &c); err != nil {
			return err
		}
		r.live[c.id] = c
		return nil
	}, query)
	r.complete[k] = r.succeeded(err)
}

func scanToken(rows *sql.Rows, c *credential) error {
	var record []byte
	if err := rows.Scan(&c.id, &c.tracked, &record); err != nil {
		return err
	}
	var token access.Token
	err := json.Unmarshal(record, &token)
	c.details = token.Details()
	return err
}

func scanTicket(rows *sql.Rows, c *credential) error {
	var room string
	err := rows.Scan(&c.id, &c.tracked, &room)
	c.details = []slog.Attr{slog.String("ticket", c.id.Short()), slog.String("room", room)}
	return err
}

func scanPairing(rows *sql.Rows, c *credential) error {
	p := &c.pairing
	err := rows.Scan(&c.id, &c.tracked, &p.room, &p.name, &p.key, &p.paired, &p.capabilities)
	c.details = hubdb.PairingDetails(p.room, p.key)
	return err
}

func (r *roster) scanRestored(rows *sql.Rows) error {
	var id hubdb.ID
	var displaced bool
	if err := rows.Scan(&id, &displaced); err != nil {
		return err
	}
	r.restored[id] = displaced
	return nil
}

func (r *roster) scanGap(rows *sql.Rows) error {
	var since, until int64
	err := rows.Scan(&since, &until)
	r.gap = gap{time.Unix(0, since), time.Unix(0, until)}
	return err
}
