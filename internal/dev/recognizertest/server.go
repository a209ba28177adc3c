// Package recognizertest is a stand-in for a vision server. It has the wire
// habits of the real ones, but recognises nothing: a test says who is in view.
package recognizertest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"image"
	_ "image/jpeg" // the formats that a server takes
	_ "image/png"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"comstar/internal/platform/recognizer"
)

// A Dialect is whose habits a Server has.
type Dialect string

// The dialects.
const (
	CodeProject Dialect = "CodeProject.AI" // fails with HTTP 200, and calls an empty room a failure
	DeepStack   Dialect = "DeepStack"      // fails with real statuses, and wants the part named image
)

// A Mode is how well a Server works.
type Mode int

// The modes.
const (
	Working   Mode = iota
	Hung           // holds each request until its client leaves, as with a stopped module
	Failing        // answers an error
	NoModule       // answers 404
	Careless       // ignores min_confidence
	Forgetful      // accepts register and delete, and changes nothing
)

// A Server starts working, with an empty room and nobody enrolled.
type Server struct {
	URL string

	dialect Dialect
	http    *httptest.Server
	closing chan struct{}
	once    sync.Once

	mu       sync.Mutex
	mode     Mode
	key      string
	faces    []recognizer.Face
	objects  []recognizer.Object
	enrolled map[string][][]byte
	looks    int
	last     []byte
}

// New starts a server on loopback, which ends with the test.
func New(t testing.TB, dialect Dialect) *Server {
	s := &Server{dialect: dialect, closing: make(chan struct{}), enrolled: map[string][][]byte{}}
	s.http = httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = s.http.URL
	t.Cleanup(s.Close)
	return s
}

// Close makes the server unreachable.
func (s *Server) Close() {
	s.once.Do(func() { close(s.closing) })
	s.http.Close()
}

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

// See sets who is in view, each as the best match and its score. With no faces the room is empty.
func (s *Server) See(faces ...recognizer.Face) { s.locked(func() { s.faces = faces }) }

// SeeObjects sets what is in view.
func (s *Server) SeeObjects(objects ...recognizer.Object) { s.locked(func() { s.objects = objects }) }

// Set changes how later requests are met.
func (s *Server) Set(mode Mode) { s.locked(func() { s.mode = mode }) }

// RequireKey makes the server refuse requests without this api_key.
func (s *Server) RequireKey(key string) { s.locked(func() { s.key = key }) }

// Looks counts the requests to recognise or detect, answered or not.
func (s *Server) Looks() (n int) {
	s.locked(func() { n = s.looks })
	return n
}

// LastPicture is that of the latest look.
func (s *Server) LastPicture() (picture []byte) {
	s.locked(func() { picture = s.last })
	return picture
}

// Photos are those of the user's latest registration.
func (s *Server) Photos(user string) (photos [][]byte) {
	s.locked(func() { photos = s.enrolled[user] })
	return photos
}

type request struct {
	route    string
	fields   map[string]string
	pictures [][]byte
}

type prediction struct {
	UserID     string  `json:"userid,omitempty"`
	Label      string  `json:"label,omitempty"`
	Confidence float64 `json:"confidence"`
}

type reply struct {
	Success     bool         `json:"success"`
	Code        int          `json:"code,omitempty"`
	Error       string       `json:"error,omitempty"`
	Predictions []prediction `json:"predictions,omitzero"`
	Faces       []string     `json:"faces,omitzero"`
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	in := s.parse(r)
	var out reply
	var mode Mode
	s.locked(func() { mode, out = s.mode, s.answer(in) })
	switch {
	case mode == Hung:
		select {
		case <-r.Context().Done():
		case <-s.closing:
		}
		panic(http.ErrAbortHandler)
	case mode == NoModule || out.Code == http.StatusNotFound || r.Method != http.MethodPost:
		http.NotFound(w, r)
		return
	}
	out.Success, out.Code = out.Error == "", cmp.Or(out.Code, http.StatusOK)
	if s.dialect == DeepStack {
		w.WriteHeader(out.Code)
		out.Code = 0
	} else if !out.Success {
		out.Code = http.StatusInternalServerError
	}
	_ = json.NewEncoder(w).Encode(out)
}

func (s *Server) parse(r *http.Request) request {
	in := request{route: strings.TrimPrefix(r.URL.Path, "/v1/vision/"), fields: map[string]string{}}
	defer func() { _, _ = io.Copy(io.Discard, r.Body) }() // or net/http would not notice the client leave
	parts, err := r.MultipartReader()
	if err != nil {
		return in
	}
	for {
		part, err := parts.NextPart()
		if err != nil {
			return in
		}
		data, _ := io.ReadAll(part)
		if part.FileName() == "" {
			in.fields[part.FormName()] = string(data)
		} else if s.dialect == CodeProject || part.FormName() == "image" || in.route == "face/register" {
			in.pictures = append(in.pictures, data)
		}
	}
}

func (s *Server) answer(in request) reply {
	look := in.route == "face/recognize" || in.route == "detection"
	var picture []byte
	if len(in.pictures) > 0 {
		picture = in.pictures[0]
	}
	if look {
		s.looks, s.last = s.looks+1, picture
	}
	_, _, unreadable := image.DecodeConfig(bytes.NewReader(picture))
	switch {
	case s.mode == Failing || s.mode == Hung || s.mode == NoModule:
		return reply{Code: http.StatusInternalServerError, Error: "An error occurred on the server"}
	case s.key != "" && in.fields["api_key"] != s.key:
		return reply{Code: http.StatusUnauthorized, Error: "Incorrect api key"}
	case (look || in.route == "face/register") && unreadable != nil:
		return reply{Code: http.StatusBadRequest, Error: "invalid image"}
	case look:
		return s.look(in)
	case in.route == "face/list":
		return reply{Faces: append([]string{}, slices.Collect(maps.Keys(s.enrolled))...)}
	case in.route != "face/register" && in.route != "face/delete":
		return reply{Code: http.StatusNotFound}
	case s.mode == Forgetful:
	case in.route == "face/delete":
		delete(s.enrolled, in.fields["userid"])
	case len(s.faces) == 0:
		return reply{Code: http.StatusBadRequest, Error: "No face detected"}
	default:
		s.enrolled[in.fields["userid"]] = in.pictures
	}
	return reply{}
}

func (s *Server) look(in request) reply {
	threshold, err := strconv.ParseFloat(in.fields["min_confidence"], 64)
	if err != nil || s.mode == Careless {
		threshold = 0.4
	}
	found := []prediction{}
	if in.route == "detection" {
		for _, object := range s.objects {
			if object.Confidence >= threshold {
				found = append(found, prediction{Label: object.Label, Confidence: object.Confidence})
			}
		}
		return reply{Predictions: found}
	}
	if len(s.faces) == 0 && s.dialect == CodeProject {
		return reply{Error: "No face found in image"}
	}
	for _, face := range s.faces {
		if face.Confidence < threshold {
			face = recognizer.Face{UserID: recognizer.Stranger}
		}
		found = append(found, prediction{UserID: face.UserID, Confidence: face.Confidence})
	}
	return reply{Predictions: found}
}
