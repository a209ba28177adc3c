//go:build image

package image

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"comstar/internal/dev/must"
)

type contents struct{ boot, root, kernel string }

func TestContents(t *testing.T) {
	c := unpack(t, *imageFile)
	in := contents{boot: c.bootFiles(), root: extract(t, c.copyPartition(rootPart), "/")}
	in.kernel = strings.TrimSpace(run(t, "ls", filepath.Join(in.root, "usr/lib/modules")))
	t.Run("download", func(t *testing.T) { download(t, c) })
	t.Run("boot files", in.bootFiles)
	t.Run("way to the SD card", in.wayToTheCard)
	t.Run("WM8960 overlay", in.overlay)
	t.Run("drivers", in.drivers)
	t.Run("nothing shared", func(t *testing.T) {
		in.nothingShared(t)
		if held := run(t, "ls", "-A", extract(t, c.copyPartition(dataPart), "/")); held != "lost+found\n" {
			t.Errorf("the data partition holds %q", held)
		}
	})
}

func measure(t *testing.T, path string) (size int64, sum string) {
	file, err := os.Open(path)
	must.Succeed(t, err)
	defer file.Close()
	hash := sha256.New()
	size, err = io.Copy(hash, file)
	must.Succeed(t, err)
	return size, fmt.Sprintf("%x", hash.Sum(nil))
}

func download(t *testing.T, c card) {
	type entry struct {
		Download int64  `json:"image_download_size"`
		Size     int64  `json:"extract_size"`
		Sum      string `json:"extract_sha256"`
	}
	var manifest struct {
		List []entry `json:"os_list"`
	}
	stem := strings.TrimSuffix(*imageFile, ".img.xz")
	must.Succeed(t, json.Unmarshal([]byte(readFile(t, stem+".rpi-imager-manifest")), &manifest))
	bytes, sum := measure(t, *imageFile)
	want := entry{Download: bytes}
	want.Size, want.Sum = measure(t, c.path)
	t.Logf("the download is %d MB, and %d MiB on the card", bytes/1e6, want.Size>>20)
	if bytes > 200e6 {
		t.Error("that is over 200 MB")
	}
	if len(manifest.List) != 1 || manifest.List[0] != want {
		t.Errorf("the manifest lists %+v, want %+v", manifest.List, want)
	}
	if got := readFile(t, *imageFile+".sha256"); got != sum+"  "+filepath.Base(*imageFile)+"\n" {
		t.Errorf("the checksum file says %q, want %s", got, sum)
	}
	if !strings.Contains(readFile(t, stem+".packages"), "linux-image-arm64\t") {
		t.Error("the package list lacks the kernel")
	}
}

func (in contents) bootFiles(t *testing.T) {
	names := []string{"bootcode.bin", "start.elf", "fixup.dat", "start4.elf", "fixup4.dat", "cmdline.txt", "comstar.yaml"}
	named := regexp.MustCompile(`(?m)^(kernel=|initramfs |device_tree=|dtoverlay=|\w+_file=)([^\s,]+)`).FindAllStringSubmatch(readFile(t, in.boot, "config.txt"), -1)
	if len(named) < 2 {
		t.Error("config.txt does not name a kernel and an initramfs")
	}
	for _, match := range named {
		if match[1] == "dtoverlay=" {
			match[2] = "overlays/" + match[2] + ".dtbo"
		}
		names = append(names, match[2])
	}
	for _, name := range names {
		if readFile(t, in.boot, name) == "" {
			t.Errorf("%s is empty", name)
		}
	}
}

func (in contents) drivers(t *testing.T) {
	for purpose, modules := range map[string]string{
		"HDMI":      "vc4 i2c-bcm2835 i2c-brcmstb snd-soc-hdmi-codec",
		"the jack":  "vchiq snd-bcm2835",
		"USB":       "dwc2 phy-generic xhci-pci reset-raspberrypi snd-usb-audio uvcvideo",
		"Ethernet":  "smsc95xx lan78xx genet mdio-bcm-unimac broadcom r8152 ax88179_178a cdc_ether",
		"Wi-Fi":     "brcmfmac brcmfmac-wcc brcmfmac-cyw pwrseq_simple",
		"iwd":       "algif_hash algif_skcipher pkcs8_key_parser cmac hmac ecb cbc aes sha1 sha256 sha512",
		"the board": "bcm2835_wdt bcm2835-rng iproc-rng200 raspberrypi-cpufreq bcm2835_thermal bcm2711_thermal",
		"the Pi 5":  "rp1_pci irq-bcm2712-mip clk-rp1 pinctrl-rp1 macb dwc3 xhci-plat-hcd",
		"a HAT":     "snd-soc-wm8960 snd-soc-simple-card snd-soc-bcm2835-i2s",
		"FAT":       "vfat nls_cp437 nls_ascii nls_utf8",
	} {
		for line := range strings.Lines(in.modprobe(t, strings.Fields(modules)...)) {
			if words := strings.Fields(line); words[0] == "insmod" {
				if _, err := os.Stat(words[1]); err != nil {
					t.Errorf("%s: %v", purpose, err)
				}
			}
		}
	}
	for _, name := range []string{
		"regulatory.db", "regulatory.db.p7s", "brcm/brcmfmac43430-sdio.bin", "brcm/brcmfmac43455-sdio.bin", "brcm/brcmfmac43456-sdio.bin",
		"brcm/brcmfmac43430-sdio.raspberrypi,3-model-b.txt", "brcm/brcmfmac43430-sdio.raspberrypi,model-zero-2-w.txt",
		"brcm/brcmfmac43455-sdio.raspberrypi,3-model-a-plus.txt", "brcm/brcmfmac43455-sdio.raspberrypi,3-model-b-plus.txt",
		"brcm/brcmfmac43455-sdio.raspberrypi,4-model-b.txt", "brcm/brcmfmac43456-sdio.txt",
		"brcm/brcmfmac43455-sdio.raspberrypi,5-model-b.txt",
		"../aarch64-linux-gnu/libasound.so.2", "../../share/alsa/cards/vc4-hdmi.conf", "../../share/alsa/cards/USB-Audio.conf",
	} {
		if _, err := os.Stat(filepath.Join(in.root, "usr/lib/firmware", name)); err != nil {
			t.Error(err)
		}
	}
}

// modprobe lists what these modules need, as "insmod PATH" or "builtin NAME".
func (in contents) modprobe(t *testing.T, modules ...string) string {
	return run(t, "modprobe", append([]string{"-d", in.root, "-S", in.kernel, "-C", "/dev/null", "--show-depends", "-a"}, modules...)...)
}

func (in contents) nothingShared(t *testing.T) {
	if id := readFile(t, in.root, "etc/machine-id"); id != "" {
		t.Errorf("every card would have the machine id %s", id)
	}
	shadow := readFile(t, in.root, "etc/shadow")
	for line := range strings.Lines(readFile(t, in.root, "etc/passwd")) {
		account := strings.Split(line, ":")
		if account[1] != "*" && (account[1] != "x" || !regexp.MustCompile(`(?m)^`+account[0]+`:[!*]+:`).MatchString(shadow)) {
			t.Errorf("%s can log in by password", account[0])
		}
	}
	if found := run(t, "find", in.root, in.boot, "-name", "*_host_key*", "-o", "-name", "authorized_keys", "-type", "f", "-o", "-name", "random-seed",
		"-o", "-name", "*.key", "-o", "-name", "sources.list*", "-o", "-name", "*.sources"); found != "" {
		t.Errorf("the image holds keys or names its mirror:\n%s", found)
	}
}
