package test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/testenv"
)

const module = "github.com/belay-dev/belay"

// layers lists the packages from the top down, each with all under it. A package
// may import those of its own layer and below.
var layers = [][]string{
	{"/cmd", "/test"},
	{"/internal/cli", "/internal/daemon", "/internal/demo"},
	{"/internal/door", "/internal/host", "/internal/supervise", "/internal/service"},
	{"/internal/debt", "/internal/federation", "/internal/dispatch"},
	{""}, // the public package
	{"/internal/remote"},
	{"/internal/loop", "/internal/skill"},
	{"/internal/gate"},
	{"/internal/worktree"},
	{"/internal/judge"},
	{"/internal/state"},
	{"/internal/config", "/internal/relay", "/internal/testenv"},
	{"/internal/action", "/internal/atomicfile", "/internal/git", "/internal/pause", "/internal/process", "/internal/regenerable", "/internal/release", "/internal/wire", "/integrations"},
}

func layerOf(t *testing.T, path string) int {
	layer := slices.IndexFunc(layers, func(roots []string) bool {
		return slices.ContainsFunc(roots, func(root string) bool {
			return path == module+root || root != "" && strings.HasPrefix(path, module+root+"/")
		})
	})
	if layer < 0 {
		t.Errorf("%s is in no layer", path)
	}
	return layer
}

func goList(t *testing.T, args ...string) string {
	cmd := exec.Command("go", append([]string{"list"}, args...)...)
	cmd.Dir = testenv.Checkout()
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func TestImportsRunDownwards(t *testing.T) {
	for line := range strings.Lines(goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")) {
		paths := strings.Fields(line)
		layer := layerOf(t, paths[0])
		for _, imported := range paths[1:] {
			if strings.HasPrefix(imported, module) && layerOf(t, imported) < layer {
				t.Errorf("%s imports %s, which is above it", paths[0], imported)
			}
		}
	}
}

func TestHookImportsNextToNothing(t *testing.T) {
	allowed := strings.Fields("cmp errors io io/fs iter math/bits os path runtime slices strconv sync sync/atomic syscall time unicode/utf8 unsafe")
	for _, path := range strings.Fields(goList(t, "-deps", "./cmd/belay-hook")) {
		own := slices.Contains([]string{"/cmd/belay-hook", "/internal/relay", "/internal/wire"}, strings.TrimPrefix(path, module))
		if !own && !strings.HasPrefix(path, "internal/") && !slices.Contains(allowed, path) {
			t.Errorf("belay-hook links %s, which every tool call would pay for", path)
		}
	}
}
