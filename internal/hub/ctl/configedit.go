package ctl

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"comstar/internal/hub/config"
	"comstar/internal/hub/operator"
	"comstar/internal/platform/datadir"
	"comstar/internal/platform/hint"
	"comstar/internal/platform/yamlfile"
)

// A configEdit changes a running hub's agent.yaml, and can take that back.
type configEdit struct {
	Hub
	path    string
	loaded  *config.Hub
	existed bool
	before  []byte
	after   []byte
}

// editConfig refuses a file with mistakes, which the hub would not reload.
func (h Hub) editConfig() (*configEdit, error) {
	path, err := operator.ConfigPath.Send(h.Ctx, h.Data, operator.None{})
	if err != nil {
		return nil, err
	}
	e := &configEdit{Hub: h, path: path}
	e.before, err = yamlfile.Read(path)
	e.existed, e.after = err == nil, e.before
	if errors.Is(err, fs.ErrNotExist) {
		path = ""
		e.after = []byte("# The hub's configuration. After a change: comstar reload\n")
	} else if err != nil {
		return nil, e.explain("read", err)
	}
	e.loaded, err = h.loadConfig(path)
	if err != nil {
		return nil, fmt.Errorf("nothing was added, since the configuration has mistakes:\n%w", err)
	}
	return e, nil
}

func (e *configEdit) explain(verb string, err error) error {
	err = fmt.Errorf("%s the hub's configuration: %w", verb, err)
	if errors.Is(err, fs.ErrPermission) {
		return hint.Add(err, "run this with sudo")
	}
	return err
}

func (e *configEdit) prepend(list string, item any) error {
	after, err := yamlfile.Prepend(e.after, []string{"mcp", list}, item)
	if err != nil {
		return hint.Add(fmt.Errorf("add to mcp.%s in %s: %w", list, e.path, err), "add it by hand")
	}
	e.after = after
	return nil
}

// apply writes the file, and has the hub read it. If that fails, so does the whole change.
func (e *configEdit) apply() error {
	if err := e.replace(e.before, e.after); err != nil {
		return err
	}
	reloaded, err := operator.Reload.Send(e.Ctx, e.Data, operator.None{})
	if err != nil {
		return errors.Join(err, e.undo())
	}
	warn(e.Env, reloaded.Warnings)
	return nil
}

// undo also works after an interrupt.
func (e *configEdit) undo() error {
	if err := e.replace(e.after, e.before); err != nil {
		return err
	}
	_, err := operator.Reload.Send(context.WithoutCancel(e.Ctx), e.Data, operator.None{})
	if !e.existed {
		_ = os.Remove(e.path)
	}
	return err
}

// replace writes through a link, and not over what someone else has just saved.
func (e *configEdit) replace(old, next []byte) error {
	if now, _ := yamlfile.Read(e.path); !bytes.Equal(now, old) {
		return hint.New(e.path+" has changed meanwhile, and is left as it is", "try again")
	} else if bytes.Equal(old, next) {
		return nil
	}
	path, err := filepath.EvalSymlinks(e.path)
	if err != nil {
		path = e.path
	}
	if err := datadir.Replace(path, next, 0o644); err != nil {
		return e.explain("write", err)
	}
	return nil
}

func (h Hub) storeSecrets(variables map[string]string) error {
	if len(variables) == 0 {
		return nil
	}
	_, err := operator.StoreSecrets.Send(context.WithoutCancel(h.Ctx), h.Data, variables)
	return err
}
