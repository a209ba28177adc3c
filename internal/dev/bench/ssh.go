//go:build linux

package main

import (
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/dev/rig"
)

// An sshd is the OpenSSH that bench.mk unpacked, with keys of its own and the default ciphers.
type sshd struct{ root, dir, port string }

func (b *bench) startSSH(t *testing.T) sshd {
	s := sshd{root: filepath.Join(b.tools, "openssh"), dir: t.TempDir(), port: freePort()}
	for _, key := range []string{"/host", "/user"} {
		check(s.command(t, "bin/ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", s.dir+key).Run())
	}
	check(os.WriteFile(s.dir+"/known", append([]byte("* "), must(os.ReadFile(s.dir+"/host.pub"))...), 0o600))
	args := []string{"-D", "-e", "-f", os.DevNull, "-h", s.dir + "/host",
		"-oListenAddress=" + loopback(s.port), "-oAuthorizedKeysFile=" + s.dir + "/user.pub", "-oStrictModes=no", "-oPidFile=none"}
	// From version 9.8, sshd is several programs: sshd-session is found by SshdSessionPath, and so on.
	for _, part := range must(filepath.Glob(s.root + "/usr/lib/openssh/sshd-*")) {
		if name := strings.TrimPrefix(filepath.Base(part), "sshd-"); name == "session" || name == "auth" {
			args = append(args, "-oSshd"+name+"Path="+part)
		}
	}
	spawn(t, s.command(t, "sbin/sshd", args...))
	awaitPort(t, s.port)
	return s
}

func (s sshd) command(t *testing.T, program string, args ...string) *exec.Cmd {
	libraries := append(must(filepath.Glob(s.root+"/usr/lib/*-linux-*")), must(filepath.Glob(s.root+"/lib/*-linux-*"))...)
	return rig.Command(t, []string{"LD_LIBRARY_PATH=" + strings.Join(libraries, ":")}, filepath.Join(s.root, "usr", program), args...)
}

// reverse starts `ssh -R`, and returns the port that will lead to the local one.
func (s sshd) reverse(t *testing.T, local string) (remote string, stop func()) {
	remote = freePort()
	return remote, spawn(t, s.command(t, "bin/ssh", "-N", "-F", "none", "-i", s.dir+"/user", "-p", s.port,
		"-oUserKnownHostsFile="+s.dir+"/known", "-oBatchMode=yes", "-oIdentitiesOnly=yes", "-oExitOnForwardFailure=yes",
		"-R", loopback(remote)+":"+loopback(local), "-l", must(user.Current()).Username, "127.0.0.1"))
}

func (s sshd) target(t *testing.T, local string) target {
	remote, _ := s.reverse(t, local)
	return plainTarget(remote)
}
