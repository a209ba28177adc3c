package access

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A Lifetime is how long a new token lasts. Zero is the default: GuestLifetime for a guest, and Never for anyone else.
type Lifetime time.Duration

const (
	// Never is the lifetime of a token that lasts until it is revoked.
	Never Lifetime = -1
	// GuestLifetime is the default for a guest's token.
	GuestLifetime = Lifetime(day)

	maxLifetime = Lifetime(3650 * day)
	day         = 24 * time.Hour
)

// ParseLifetime reads "90m", "1h30m", "7d" or "never".
func ParseLifetime(text string) (Lifetime, error) {
	word := strings.ToLower(strings.TrimSpace(text))
	if word == "never" {
		return Never, nil
	}
	length, err := time.ParseDuration(word)
	if digits, inDays := strings.CutSuffix(word, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(digits, 10, 16)
		length = time.Duration(days) * day
	}
	if err != nil || length < time.Second || Lifetime(length) > maxLifetime {
		return 0, fmt.Errorf("a token cannot expire in %.40q; give a time from 1s to 3650d, such as 90m, 12h or 7d, or never", text)
	}
	return Lifetime(length), nil
}

// length resolves the default, and is zero for a token that does not expire.
func (l Lifetime) length(guest bool) (time.Duration, error) {
	switch {
	case l == 0 && guest:
		return time.Duration(GuestLifetime), nil
	case l == 0, l == Never:
		return 0, nil
	}
	_, err := ParseLifetime(time.Duration(l).String())
	return time.Duration(l), err
}

// ExpiryNote tells whoever made a token when it ends. It is empty for one that does not.
func ExpiryNote(token Token) string {
	if token.Expires.IsZero() {
		return ""
	}
	return "It expires at " + token.Expires.Local().Format(timeLayout) + "."
}

const timeLayout = "2006-01-02 15:04 MST"
