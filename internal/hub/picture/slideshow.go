package picture

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"io"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"comstar/internal/platform/hint"
	"comstar/internal/platform/machine"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
)

const (
	pollTime   = 2 * time.Second // between asking the rooms whether they are idle
	slideGrace = 60              // the seconds that a photo outstays its turn, should no other come
	sendTime   = 15 * time.Second
	maxTries   = 5 // photos for one slide
)

// A Slideshow sends each idle room the photos of a folder.
type Slideshow struct {
	Rooms Rooms
	Scale func(context.Context, io.Reader, Target) ([]byte, error)
	Log   *slog.Logger

	config atomic.Pointer[Config]
	album  album // only Run uses it

	mu      sync.Mutex
	skipped map[string]error // by name, until it is shown or gone
}

// A viewer is a room's place in the show.
type viewer struct {
	order   shuffle
	due     time.Time
	showing *Config // nil unless it was sent a photo
}

// Apply takes effect within pollTime.
func (s *Slideshow) Apply(config Config) { s.config.Store(&config) }

// Run serves the rooms in turn, until ctx ends.
func (s *Slideshow) Run(ctx context.Context) {
	viewers := map[string]*viewer{}
	for {
		config := cmp.Or(s.config.Load(), &Config{})
		for _, room := range s.Rooms.Keys() {
			v := cmp.Or(viewers[room], &viewer{})
			viewers[room] = v
			if v.showing != nil && v.showing != config {
				v.due = time.Time{}
			}
			switch {
			case config.covers(room):
				s.serve(ctx, config, room, v)
			case v.showing != nil:
				v.showing = nil
				_ = s.send(ctx, room, terminal.Slide{}) // or else it runs out
			}
		}
		select {
		case <-time.After(machine.Idle(pollTime)):
		case <-ctx.Done():
			return
		}
	}
}

func (s *Slideshow) serve(ctx context.Context, config *Config, room string, v *viewer) {
	screen, _ := screenOf(ctx, s.Rooms, room)
	if screen == nil || !screen.Idle {
		return
	}
	lost := v.showing != nil && !screen.Slide // as by a restart
	if time.Now().Before(v.due) && !lost {
		return
	}
	photo := s.nextPhoto(ctx, config.Folder, &v.order, Target{Screen: image.Pt(screen.Width, screen.Height), JPEG: true})
	if photo == nil {
		return
	}
	slide := terminal.Slide{Image: base64.StdEncoding.EncodeToString(photo), Seconds: config.Seconds + slideGrace}
	v.showing, v.due = config, time.Now().Add(time.Duration(config.Seconds)*time.Second)
	if err := s.send(ctx, room, slide); err != nil && ctx.Err() == nil {
		v.showing, v.due = nil, time.Now().Add(min(time.Until(v.due), time.Minute))
		s.Log.Warn("the slideshow could not show a photo", "room", room, "why", err)
	}
}

func (s *Slideshow) send(ctx context.Context, room string, slide terminal.Slide) error {
	ctx, cancel := context.WithTimeout(ctx, sendTime)
	defer cancel()
	_, err := terminal.SlideRoute.Ask(ctx, s.Rooms.Link(room), slide)
	return err
}

// nextPhoto is nil if there is none for now.
func (s *Slideshow) nextPhoto(ctx context.Context, folder string, order *shuffle, to Target) []byte {
	if s.album.outdated(folder) {
		s.rescan(ctx, folder)
	}
	for try := 0; try < maxTries && len(s.album.names) > 0; try++ {
		name := order.next(s.album.names)
		photo, err := s.photo(ctx, name, to)
		if err == nil || ctx.Err() != nil {
			s.forgive(name)
			return photo
		}
		s.skip(name, err)
	}
	return nil
}

func (s *Slideshow) photo(ctx context.Context, name string, to Target) ([]byte, error) {
	file, err := s.album.open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return s.Scale(ctx, file, to)
}

func (s *Slideshow) rescan(ctx context.Context, folder string) {
	old := s.album
	s.album = readAlbum(ctx, folder, os.DirFS(folder))
	if s.album.err != nil && (old.err == nil || old.folder != folder) {
		s.Log.Warn("the slideshow has nothing to show", "why", s.album.err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	still := map[string]error{}
	for _, name := range s.album.names {
		if why := s.skipped[name]; why != nil && old.folder == folder {
			still[name] = why
		}
	}
	s.skipped = still
}

// skip leaves a photo out until the folder is next read, and logs it only the first time.
func (s *Slideshow) skip(name string, why error) {
	s.album.names = slices.DeleteFunc(s.album.names, func(other string) bool { return other == name })
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.skipped[name] == nil && !errors.Is(why, os.ErrNotExist) {
		s.Log.Warn("the slideshow skipped a photo", "file", name, "why", why)
		s.skipped[name] = why
	}
}

func (s *Slideshow) forgive(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.skipped, name)
}

// Checks is empty if there is no slideshow.
func (s *Slideshow) Checks() []health.Check {
	config := s.config.Load()
	if config == nil || config.Folder == "" {
		return nil
	}
	return []health.Check{health.One("slideshow", func(ctx context.Context) health.Finding { return s.check(ctx, config) })}
}

func (s *Slideshow) check(ctx context.Context, config *Config) health.Finding {
	a := readAlbum(ctx, config.Folder, os.DirFS(config.Folder))
	if a.err != nil {
		return health.Fail("slideshow", a.err.Error(), "put photos there that the hub's user can read; as a service, it cannot see /home")
	}
	for _, room := range config.Rooms {
		if room != caller.AllRooms && !slices.Contains(s.Rooms.Keys(), room) {
			return health.Warn("slideshow", fmt.Sprintf("there is no terminal in %q", room), "correct slideshow.rooms, or pair one")
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if names := slices.Sorted(maps.Keys(s.skipped)); len(names) > 0 {
		why, fix := hint.Split(s.skipped[names[0]])
		return health.Warn("slideshow", fmt.Sprintf("skipped %d of %d photos, such as %q: %s", len(names), len(a.names), names[0], why),
			cmp.Or(fix, "let the hub's user read it"))
	}
	if a.cut {
		return health.Warn("slideshow", fmt.Sprintf("only the first %d files of %s are read", maxEntries, a.folder), "name a smaller folder")
	}
	return health.Good("slideshow", "%d photos in %s", len(a.names), a.folder)
}
