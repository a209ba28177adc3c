package oauth

import (
	"database/sql"
	"errors"
	"time"
)

// overlap is how long two refreshes with one token count as the same one.
const overlap = time.Minute

// A rotation is where a grant's refresh tokens have got to. Each has a serial number, from 0.
type rotation struct {
	used, issued int64
	at           time.Time // of the last change; unknown after a restart
}

// next returns the state after a refresh with this serial, or false if two parties must hold the grant.
//
// A token works until its successor is used, since the answer with that successor may have been lost. A late second
// use withdraws the first successor. So of a thief and a client, whichever comes second gives the other away.
func (r rotation) next(serial int64, now time.Time) (_ rotation, ok bool) {
	switch {
	case serial >= r.issued: // beyond it, when the hub was restored from a backup
		return rotation{used: serial, issued: serial + 1, at: now}, true
	case serial != r.used:
		return r, false
	case now.Sub(r.at).Abs() < overlap:
		return r, true
	default:
		return rotation{used: serial, issued: r.issued + 1, at: now}, true
	}
}

var errReplayed = errors.New("the refresh token had been replaced")

// rotate returns the serial of a refresh token's successor.
func (s *Server) rotate(grant string, serial int64) (int64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before, known := s.rotations[grant]
	if !known {
		err := s.DB.QueryRow("SELECT refresh_used, refresh_issued FROM tokens WHERE id = ?", grant).Scan(&before.used, &before.issued)
		if err != nil && !errors.Is(err, sql.ErrNoRows) { // a grant that was revoked just now gets tokens that open nothing
			return 0, err
		}
	}
	after, ok := before.next(serial, time.Now())
	if !ok {
		return 0, errReplayed
	}
	s.rotations[grant] = after
	if after != before {
		_, err := s.DB.Exec("UPDATE tokens SET refresh_used = ?, refresh_issued = ? WHERE id = ?", after.used, after.issued, grant)
		if err != nil { // a full disk logs no client out
			s.Log.Warn("an OAuth refresh could not be stored; check that the hub's disk has room", "token", grant, "why", err)
		}
	}
	return after.issued, nil
}
