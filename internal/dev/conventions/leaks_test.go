// Package conventions checks rules about the source that no linter knows.
package conventions

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const root = "../../.."

// testedIn names, for a package with no tests of its own, the package whose tests run it.
var testedIn = map[string]string{
	"cmd/comstar-bridge":         "internal/platform/footprint",
	"internal/service/operation": "internal/service",
	"internal/terminal/buttons":  "bridge",
	"internal/terminal/camera":   "bridge",
	"internal/terminal/listen":   "bridge",
	"internal/terminal/speaker":  "bridge",
}

func TestAPackageThatStartsAGoroutineChecksForLeaks(t *testing.T) {
	starts, checks := map[string]bool{}, map[string]bool{}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == root {
			return err
		}
		name, _ := filepath.Rel(root, path)
		if entry.IsDir() && (name == "internal/dev" || entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")) {
			return fs.SkipDir
		}
		if filepath.Ext(name) != ".go" {
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		nodes := slices.Collect(ast.Preorder(file))
		isTest := strings.HasSuffix(name, "_test.go")
		if isTest && slices.ContainsFunc(nodes, checksForLeaks) {
			checks[filepath.Dir(name)] = true
		}
		if !isTest && slices.ContainsFunc(nodes, startsGoroutine) {
			starts[filepath.Dir(name)] = true
		}
		return nil
	})
	if err != nil || len(starts) == 0 {
		t.Fatalf("found %d packages that start a goroutine: %v", len(starts), err)
	}
	for dir := range starts {
		if !checks[dir] && !checks[testedIn[dir]] {
			t.Errorf("%s starts a goroutine, so its TestMain must call goleak.VerifyTestMain", dir)
		}
	}
}

// startsGoroutine matches a go statement, and the Go method of a WaitGroup or an errgroup.
func startsGoroutine(node ast.Node) bool {
	_, isGo := node.(*ast.GoStmt)
	return isGo || calls(node, "Go")
}

func checksForLeaks(node ast.Node) bool { return calls(node, "VerifyTestMain") }

func calls(node ast.Node, name string) bool {
	call, ok := node.(*ast.CallExpr)
	if !ok {
		return false
	}
	selector, ok := call.Fun.(*ast.SelectorExpr)
	return ok && selector.Sel.Name == name
}
