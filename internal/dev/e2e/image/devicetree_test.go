//go:build image

package image

import (
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	boardsWithI2S = []string{"2837-rpi-3-a-plus", "2837-rpi-3-b", "2837-rpi-3-b-plus", "2837-rpi-zero-2-w", "2711-rpi-4-b", "2711-rpi-400"}
	pi5s          = []string{"2712-rpi-5-b", "2712-d-rpi-5-b"}
)

// A node is one device of a device tree. Its properties are as dtc prints them.
type node struct {
	name       string
	parent     *node
	properties map[string]string
}

func readTree(t *testing.T, file string) (nodes []*node) {
	var current *node
	for line := range strings.Lines(run(t, "dtc", "-q", "-I", "dtb", "-O", "dts", file)) {
		line = strings.TrimSpace(line)
		if name, opens := strings.CutSuffix(line, " {"); opens {
			current = &node{name, current, map[string]string{}}
			nodes = append(nodes, current)
		} else if line == "};" {
			current = current.parent
		} else if current != nil {
			name, value, _ := strings.Cut(strings.TrimSuffix(line, ";"), " = ")
			current.properties[name] = strings.Trim(value, `<>"`)
		}
	}
	return nodes
}

func (n *node) compatible() []string {
	return regexp.MustCompile(`\\0|", "`).Split(n.properties["compatible"], -1)
}

// needs adds the node, and all that it stands on or refers to.
func (n *node) needs(t *testing.T, tree []*node, found map[*node]bool) {
	if n.parent == nil || found[n] || n.properties["status"] == "disabled" { // Linux waits for no disabled node
		return
	}
	found[n] = true
	n.parent.needs(t, tree, found)
	reference := regexp.MustCompile(`^(?:(clock|dma|reset|power-domain|phy)s|(mbox)es|(?:.*-)?(gpio)s?|.*-supply|pinctrl-\d|firmware|mmc-pwrseq|interrupt-parent)$`)
	for name, value := range n.properties {
		kind := reference.FindStringSubmatch(name)
		for cells := strings.Fields(value); kind != nil && len(cells) > 0; {
			at := slices.IndexFunc(tree, func(other *node) bool { return other.properties["phandle"] == cells[0] })
			if at < 0 {
				t.Fatalf("%s of %s refers to no node", name, n.name)
			}
			tree[at].needs(t, tree, found)
			arguments := slices.Index([]string{"0x01", "0x02", "0x03"}, tree[at].properties["#"+kind[1]+kind[2]+kind[3]+"-cells"]) + 1
			cells = cells[1+arguments:]
		}
	}
}

// wayToTheCard stands in for booting each board: QEMU has no Pi 4 or 5.
func (in contents) wayToTheCard(t *testing.T) {
	modules := filepath.Join(in.root, "usr/lib/modules", in.kernel)
	aliases := regexp.MustCompile(`(?m)^alias of:N\*T\*C(\S+) (\S+)$`).FindAllStringSubmatch(readFile(t, modules, "modules.alias"), -1)
	kernel := run(t, "gzip", "-dc", filepath.Join(in.boot, "vmlinuz"))
	loaded := strings.Fields(run(t, "sh", "-c", `gzip -dc "$0" | cpio --quiet -i --to-stdout modules/modules`, filepath.Join(in.boot, "initrd.img")))
	drives := func(compatible string) bool {
		for _, alias := range aliases {
			if alias[1] == compatible {
				for line := range strings.Lines(in.modprobe(t, alias[2])) {
					if words := strings.Fields(line); words[0] == "insmod" && !slices.Contains(loaded, strings.TrimSuffix(path.Base(words[1]), ".xz")) {
						return false
					}
				}
				return true
			}
		}
		return strings.Contains(kernel, "\x00"+compatible+"\x00") // a built-in driver's table of what it drives
	}
	if drives("brcm,bcm2711-genet-v5") || drives("comstar,nothing") {
		t.Fatal("this check finds drivers that are not there")
	}

	for _, board := range slices.Concat(boardsWithI2S, pi5s) {
		tree, way := readTree(t, filepath.Join(in.boot, "bcm"+board+".dtb")), map[*node]bool{}
		for _, n := range tree {
			_, wifi := n.properties["mmc-pwrseq"]
			_, soldered := n.properties["non-removable"]
			if strings.HasPrefix(n.name, "mmc@") && !wifi && !soldered {
				n.needs(t, tree, way)
			}
		}
		if len(way) < 3 {
			t.Errorf("%s has no SD host", board)
		}
		for n := range way {
			if n.properties["compatible"] != "" && !slices.ContainsFunc(n.compatible(), drives) {
				t.Errorf("%s: no driver for %s %v is built in or in the initramfs", board, n.name, n.compatible())
			}
		}
	}
}

// overlay applies the HAT's overlay with libfdt. The firmware has code of its own for that, which cannot run here.
func (in contents) overlay(t *testing.T) {
	merged := filepath.Join(t.TempDir(), "merged.dtb")
	apply := func(board string) ([]byte, error) {
		tree, overlay := filepath.Join(in.boot, "bcm"+board+".dtb"), filepath.Join(in.boot, "overlays/wm8960.dtbo")
		return exec.CommandContext(t.Context(), "fdtoverlay", "-i", tree, "-o", merged, overlay).CombinedOutput()
	}
	aliases := readFile(t, in.root, "usr/lib/modules", in.kernel, "modules.alias")
	for _, board := range boardsWithI2S {
		if out, err := apply(board); err != nil {
			t.Fatalf("%s: %v: %s", board, err, out)
		}
		tree := readTree(t, merged)
		for _, compatible := range []string{"simple-audio-card", "wlf,wm8960", "brcm,bcm2835-i2s"} {
			at := slices.IndexFunc(tree, func(n *node) bool { return slices.Contains(n.compatible(), compatible) })
			if at < 0 || tree[at].properties["status"] == "disabled" || tree[at].parent.properties["status"] == "disabled" {
				t.Fatalf("%s has no working %s", board, compatible)
			}
			tree[at].needs(t, tree, map[*node]bool{})
			if !strings.Contains(aliases, "of:N*T*C"+compatible+" ") {
				t.Errorf("no module drives %s", compatible)
			}
		}
	}
	for _, board := range pi5s {
		if _, err := apply(board); err == nil {
			t.Errorf("the overlay now applies to %s, and the manual says that it does not", board)
		}
	}
}
