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

	secrets    map[string]string // to store with it
	oldSecrets map[string]string
	written    bool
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

// apply stores the secrets, writes the file, and has the hub read it. After an error, call undo.
func (e *configEdit) apply() (err error) {
	if len(e.secrets) > 0 {
		e.oldSecrets, err = operator.StoreSecrets.Send(context.WithoutCancel(e.Ctx), e.Data, e.secrets)
		if err != nil {
			return err
		}
	}
	if err := e.replace(e.before, e.after); err != nil {
		return err
	}
	e.written = true
	reloaded, err := operator.Reload.Send(e.Ctx, e.Data, operator.None{})
	warn(e.Env, reloaded.Warnings)
	return err
}

// undo also works after an interrupt. If it cannot take the lines back, it leaves all that they need.
func (e *configEdit) undo() error {
	ctx := context.WithoutCancel(e.Ctx)
	if e.written {
		if err := e.replace(e.after, e.before); err != nil {
			cause, _ := hint.Split(err)
			return hint.New(cause, "it still has the new lines, so delete those by hand, and run `comstar reload`")
		}
	}
	var secretsErr, reloadErr error
	if e.oldSecrets != nil {
		_, secretsErr = operator.StoreSecrets.Send(ctx, e.Data, e.oldSecrets)
	}
	if e.written {
		_, reloadErr = operator.Reload.Send(ctx, e.Data, operator.None{})
	}
	if e.written && !e.existed {
		_ = os.Remove(e.path)
	}
	e.written = false
	return errors.Join(secretsErr, reloadErr)
}

// replace writes through a link, and not over what someone else has just saved.
func (e *configEdit) replace(old, next []byte) error {
	if bytes.Equal(old, next) {
		return nil
	}
	if now, _ := yamlfile.Read(e.path); !bytes.Equal(now, old) {
		return hint.New(e.path+" has changed meanwhile, and is left as it is", "try again")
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
