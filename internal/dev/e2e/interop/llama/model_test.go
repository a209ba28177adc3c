//go:build interop

package llama

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"comstar/internal/dev/must"
	"comstar/internal/dev/peer"
)

const (
	modelName = "SmolLM2-135M-Instruct"
	modelURL  = "https://huggingface.co/HuggingFaceTB/" + modelName + "/resolve/12fd25f77366fa6b3b4b768ec3050bf629380bac/"
)

// models fetches the publisher's weights, checks their hashes, and returns the paths of two GGUFs made of them.
// Quick has one layer of the thirty. It talks nonsense, but has the same tokenizer, and reads a full context in seconds.
func models(t *testing.T) (whole, quick string) {
	python := filepath.Join(peer.PyPI(t, "3.12", "gguf==0.17.1"), "bin", "python")
	sums, converter := testdata(t, "SHA256SUMS"), testdata(t, "convert.py")
	dir := peer.Install(t, []string{modelName, "Q8_0", "30 layers and 1", modelURL}, func(dir string) []*exec.Cmd {
		fetch := exec.Command("curl", "--fail", "--silent", "--show-error", "--location", "--create-dirs", "--output-dir", dir,
			"--remote-name", modelURL+"{config.json,tokenizer.json,model.safetensors}")
		verify := exec.Command("sha256sum", "--check", sums)
		verify.Dir = dir
		return []*exec.Cmd{
			fetch, verify, exec.Command(python, converter, dir, "30"), exec.Command(python, converter, dir, "1"),
			exec.Command("rm", filepath.Join(dir, "model.safetensors")),
		}
	})
	return filepath.Join(dir, "30.gguf"), filepath.Join(dir, "1.gguf")
}

func testdata(t *testing.T, name string) string {
	path, err := filepath.Abs(filepath.Join("testdata", name))
	must.Succeed(t, err)
	return path
}

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	must.Succeed(t, err)
	return string(data)
}
