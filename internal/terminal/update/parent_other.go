//go:build !linux

package update

import "syscall"

func diesWithParent() *syscall.SysProcAttr { return nil }
