package camera

import (
	"errors"
	"net/url"
	"path"
	"strings"
	"unicode"

	"comstar/internal/platform/hint"
)

// A source is somewhere that pictures come from.
type source struct {
	name string // safe to show
	// run feeds pictures until the feed ends or the source fails. It never returns nil.
	run func(*feed) error
}

// Check reports whether the text names a source, without opening it or repeating it.
func Check(source string) error {
	_, err := parse(source)
	return err
}

func parse(text string) (source, error) {
	if text == "rpicam" {
		return source{text, readRpicam}, nil
	}
	if path.Clean(text) == text && (strings.HasPrefix(text, "/dev/video") || strings.HasPrefix(text, "/dev/v4l/")) {
		return source{text, func(f *feed) error { return readDevice(f, text) }}, nil
	}
	scheme, _, _ := strings.Cut(strings.ToLower(text), "://")
	if scheme != "http" && scheme != "https" && scheme != "rtsp" && scheme != "rtsps" {
		return source{}, errors.New("a camera is an http://, https://, rtsp:// or rtsps:// URL, a device such as /dev/video0, or rpicam")
	}
	// A bare / ? or # in a password ends the host early, and the password's start would pass for a port.
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || strings.Contains(text, "#") || strings.ContainsFunc(text, unicode.IsSpace) ||
		u.User == nil && strings.Contains(u.EscapedPath()+u.RawQuery, "@") {
		return source{}, hint.New("the camera's URL is malformed",
			"give it a host, and percent-encode any space, @, #, /, ? or % in a password (@ is %40)")
	}
	name := u.Scheme + "://" + u.Host
	if strings.HasPrefix(scheme, "rtsp") {
		return source{name, func(f *feed) error { return readRTSP(f, u) }}, nil
	}
	return source{name, func(f *feed) error { return readHTTP(f, u) }}, nil
}
