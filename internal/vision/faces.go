package vision

import (
	"bytes"
	"context"
	"fmt"
	"image"
	_ "image/jpeg" // the formats of a photo
	_ "image/png"
	"slices"
	"strings"
	"time"

	"comstar/internal/caller"
	"comstar/internal/recognizer"
)

// The limits of one enrolment.
const (
	MaxPhotos     = 10
	MaxPhotoBytes = 10 << 20
)

// Enrolling from a camera takes a few frames, so that one blink does not spoil it.
const (
	poses   = 3
	poseGap = 300 * time.Millisecond
)

// An Enrolment has either Photos or a Room, whose camera takes them.
type Enrolment struct {
	User   string
	Photos []Photo
	Room   string
}

// A Photo's Name is for messages.
type Photo struct {
	Name string
	Data []byte
}

func (p Photo) check() error {
	if len(p.Data) > MaxPhotoBytes {
		return fmt.Errorf("the photo %q is over %d MiB; scale it down", p.Name, MaxPhotoBytes>>20)
	}
	if _, _, err := image.DecodeConfig(bytes.NewReader(p.Data)); err != nil {
		return fmt.Errorf("the photo %q is not a JPEG or a PNG; convert it to one", p.Name)
	}
	return nil
}

func checkUnreserved(user string) error {
	if user == recognizer.Stranger || user == "guest" {
		return fmt.Errorf("the user id %q is reserved for people who are not enrolled; choose another", user)
	}
	return nil
}

// Enrol replaces a user's face on the server, and returns the id that it has there.
func (s *Service) Enrol(ctx context.Context, in Enrolment) (user string, err error) {
	if s.server == nil {
		return "", errNotConfigured
	}
	if user, err = caller.UserID(in.User); err != nil {
		return "", err
	}
	if err := checkUnreserved(user); err != nil {
		return "", err
	}
	pictures, err := s.pictures(ctx, in)
	if err == nil {
		err = s.server.Register(ctx, user, pictures...)
	}
	if err != nil {
		return "", fmt.Errorf("enrol %s: %w", user, err)
	}
	return user, nil
}

func (s *Service) pictures(ctx context.Context, in Enrolment) (pictures [][]byte, _ error) {
	if len(in.Photos) == 0 {
		return s.pose(ctx, caller.RoomKey(in.Room))
	}
	for _, photo := range in.Photos {
		if err := photo.check(); err != nil {
			return nil, err
		}
		pictures = append(pictures, photo.Data)
	}
	return pictures, nil
}

func (s *Service) pose(ctx context.Context, room string) (pictures [][]byte, _ error) {
	if !s.rooms.Has(room) {
		return nil, fmt.Errorf("the room %.64q has no camera; those that have one are %v", room, s.rooms.Keys())
	}
	for {
		frame, err := s.rooms.frame(ctx, room)
		if err != nil {
			return nil, err
		}
		if pictures = append(pictures, frame.JPEG); len(pictures) == poses {
			return pictures, nil
		}
		select {
		case <-time.After(poseGap):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Enrolled lists the ids that the server has a face for.
func (s *Service) Enrolled(ctx context.Context) ([]string, error) {
	if s.server == nil {
		return nil, errNotConfigured
	}
	return s.server.List(ctx)
}

// Forget deletes a user's face, under each spelling that the server has: other programs enrol there too.
func (s *Service) Forget(ctx context.Context, user string) error {
	user = strings.ToLower(strings.TrimSpace(user))
	if err := checkUnreserved(user); err != nil {
		return err
	}
	ids, err := s.Enrolled(ctx)
	if err != nil {
		return err
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return !strings.EqualFold(strings.TrimSpace(id), user) })
	if len(ids) == 0 {
		return fmt.Errorf("no face is enrolled as %.64q; `comstar face list` shows those that are", user)
	}
	for _, id := range ids {
		if err := s.server.Delete(ctx, id); err != nil {
			return fmt.Errorf("delete the face of %s: %w", user, err)
		}
	}
	return nil
}
