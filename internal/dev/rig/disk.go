package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// outerMounts holds, in the inner run of a test, the mount namespace of the outer.
const outerMounts = "COMSTAR_TEST_OUTER_MOUNTS"

// A Disk is a small file system that only one test and its children see.
type Disk struct {
	Dir string // an empty folder on it

	t      testing.TB
	filler string
}

// SmallDisk mounts a tmpfs of this many bytes. That takes a mount namespace, so it
// runs the test again in a new process, and returns nil once that has ended. Call it first:
//
//	disk := rig.SmallDisk(t, 4<<20)
//	if disk == nil {
//		return
//	}
//	hub := rig.StartHub(t, rig.Env("COMSTAR_DATA="+disk.Dir))
//	disk.Fill()
func SmallDisk(t testing.TB, size int) *Disk {
	t.Helper()
	mounts, err := os.Readlink("/proc/self/ns/mnt")
	check(t, err)
	outer := os.Getenv(outerMounts)
	if outer == "" {
		runInMountNamespace(t, mounts)
		return nil
	}
	if outer == mounts {
		t.Fatal("this mount namespace is not a new one")
	}
	root := t.TempDir()
	check(t, unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
	check(t, unix.Mount("tmpfs", root, "tmpfs", 0, fmt.Sprintf("size=%d,nr_inodes=4096,mode=0700", size)))
	t.Cleanup(func() { _ = unix.Unmount(root, unix.MNT_DETACH) })
	d := &Disk{Dir: filepath.Join(root, "data"), t: t, filler: filepath.Join(root, "filler")}
	check(t, os.Mkdir(d.Dir, 0o700))
	return d
}

func runInMountNamespace(t testing.TB, mounts string) {
	t.Helper()
	dependOnSources(Root(t))
	self, err := os.Executable()
	check(t, err)
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	cmd := exec.Command(self, "-test.v", "-test.timeout=5m", "-test.run="+pattern)
	cmd.Env = append(os.Environ(), outerMounts+"="+mounts)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Cloneflags: syscall.CLONE_NEWNS}
	if os.Getuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	out, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()+" ") {
		t.Fatalf("in a mount namespace: %v\n%s", err, out)
	}
}

// Fill takes every free byte. Call it again to take what has been freed since.
func (d *Disk) Fill() {
	d.t.Helper()
	file, err := os.OpenFile(d.filler, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	check(d.t, err)
	defer file.Close()
	block := make([]byte, 64<<10)
	for err == nil {
		_, err = file.Write(block)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		d.t.Fatal(err)
	}
}

// Free gives back all that was taken.
func (d *Disk) Free() {
	d.t.Helper()
	check(d.t, os.WriteFile(d.filler, nil, 0o600))
	check(d.t, os.RemoveAll(d.filler+".d"))
}

// FillInodes fills the disk so that not even an empty file can be made.
func (d *Disk) FillInodes() {
	d.t.Helper()
	d.Fill()
	err := os.MkdirAll(d.filler+".d", 0o700)
	for err == nil {
		_, err = os.MkdirTemp(d.filler+".d", "")
	}
	if !errors.Is(err, syscall.ENOSPC) {
		d.t.Fatal(err)
	}
}

// Leave fills the disk, but for this many bytes.
func (d *Disk) Leave(bytes int64) {
	d.t.Helper()
	d.Fill()
	info, err := os.Stat(d.filler)
	check(d.t, err)
	check(d.t, os.Truncate(d.filler, info.Size()-bytes))
}
