package hubdb

import (
	"context"
	"database/sql/driver"
	"encoding/hex"
	"fmt"
	"log/slog"
)

// An ID names a token or a ticket by the hash of its secret, and a pairing by a random number.
// A pairing from format 1 has none, and is named by its terminal's key.
type ID [32]byte

// Short is the id that people see of a ticket.
func (id ID) Short() string { return hex.EncodeToString(id[:4]) }

// Value is part of driver.Valuer.
func (id ID) Value() (driver.Value, error) { return id[:], nil }

// Scan is part of sql.Scanner.
func (id *ID) Scan(column any) error {
	data, _ := column.([]byte)
	if len(data) != len(id) {
		return fmt.Errorf("an id has %d bytes, not %d", len(data), len(id))
	}
	*id = ID(data)
	return nil
}

// An Action is a kind of change, and the message of its audit line.
type Action string

// The actions.
const (
	TokenCreated    Action = "created a token"
	TokenRevoked    Action = "revoked a token"
	TokenExpired    Action = "a token expired"
	TicketCreated   Action = "created a ticket"
	TicketUsed      Action = "used a ticket"
	TicketWithdrawn Action = "withdrew a ticket"
	Paired          Action = "paired a terminal"
	Unpaired        Action = "unpaired a terminal"
	Renamed         Action = "renamed a room"
	GoogleLinked    Action = "linked a Google account"
	GoogleUnlinked  Action = "unlinked a Google account"
)

// ends reports whether the action leaves a tombstone.
func (a Action) ends() bool {
	return a == TokenRevoked || a == TokenExpired || a == TicketUsed || a == TicketWithdrawn || a == Unpaired
}

// A Source is the way by which a change came.
type Source string

// The sources.
const (
	FromSocket   Source = "socket"
	FromConsole  Source = "console"
	FromTerminal Source = "terminal" // one that redeems a ticket
	FromRestore  Source = "restore"
	FromHub      Source = "hub" // of its own accord
)

// A Change is one change to who has access.
type Change struct {
	Action  Action
	ID      ID
	By      Source
	Why     string      // if it follows from something else
	Details []slog.Attr // never a secret
}

// PairingDetails describes a pairing in an audit line.
func PairingDetails(room string, key []byte) []slog.Attr {
	return []slog.Attr{slog.String("room", room), slog.String("terminal", fmt.Sprintf("%.4x", key))}
}

// Audit writes each change's line.
func Audit(log *slog.Logger, changes ...Change) {
	for _, change := range changes {
		attrs := []slog.Attr{slog.String("audit", "access"), slog.String("by", string(change.By))}
		attrs = append(attrs, change.Details...)
		if change.Why != "" {
			attrs = append(attrs, slog.String("why", change.Why))
		}
		log.LogAttrs(context.Background(), slog.LevelInfo, string(change.Action), attrs...)
	}
}
