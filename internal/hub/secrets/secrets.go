// Package secrets keeps what `comstar add` has asked for, and gives it to the configuration as environment variables.
package secrets

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"comstar/internal/platform/hint"
	"comstar/internal/platform/jsonfile"
)

// Limits on what is stored.
const (
	MaxLength = 16 << 10
	maxCount  = 256
)

const fileName, format = "secrets.json", 1

type record struct {
	jsonfile.Format
	Variables map[string]string `json:"variables"`
}

// A Store is a data folder's secrets.
type Store struct {
	path string

	mu       sync.Mutex
	stored   map[string]string
	exported map[string]bool // those that the environment did not have by itself
}

// Export reads a data folder's secrets, and sets each variable that this process does not already have.
func Export(data string) (*Store, error) {
	s := &Store{path: filepath.Join(data, fileName), exported: map[string]bool{}}
	var file record
	if err := jsonfile.Load(s.path, format, &file); err != nil {
		return nil, err
	}
	s.stored = map[string]string{}
	for name, value := range file.Variables {
		s.stored[name] = value
		if !s.inEnvironment(name) {
			s.export(name, value)
		}
	}
	return s, nil
}

func (s *Store) inEnvironment(name string) bool { return !s.exported[name] && os.Getenv(name) != "" }

func (s *Store) export(name, value string) {
	s.exported[name] = true
	_ = os.Setenv(name, value)
}

// Set stores and exports all of these variables, or none. An empty value deletes one. To undo that, Set what it returns.
func (s *Store) Set(variables map[string]string) (before map[string]string, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before, next := map[string]string{}, maps.Clone(s.stored)
	for name, value := range variables {
		if err := Check(name, value); err != nil {
			return nil, err
		}
		if s.inEnvironment(name) && value != "" && value != os.Getenv(name) {
			return nil, hint.New("the hub's own environment has another value for "+name, "change or remove it there, and restart the hub")
		}
		before[name], next[name] = s.stored[name], value
	}
	maps.DeleteFunc(next, func(_, value string) bool { return value == "" })
	if len(next) > maxCount {
		return nil, hint.Add(fmt.Errorf("a hub stores at most %d secrets", maxCount), "delete unused ones from %s", s.path)
	}
	if err := jsonfile.Save(s.path, record{jsonfile.Format{Version: format}, next}); err != nil {
		return nil, fmt.Errorf("store the secret: %w", err)
	}
	s.stored = next
	for name, value := range variables {
		if !s.inEnvironment(name) {
			s.export(name, value)
		}
	}
	return before, nil
}

// Check refuses what cannot be stored. Its error quotes neither the value nor a bad name, which may be a value.
func Check(name, value string) error {
	if !regexp.MustCompile(`\A[A-Za-z_]\w{0,159}\z`).MatchString(name) {
		return hint.New("a secret's name takes letters, digits and _, such as API_KEY", "give only the name, and you will be asked for its value")
	}
	if len(value) > MaxLength || strings.ContainsFunc(value, unicode.IsControl) {
		return fmt.Errorf("the value of %s is not one line of at most %d KiB", name, MaxLength>>10)
	}
	return nil
}
