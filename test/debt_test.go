package test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/testenv"
)

// TestDebt runs with no home directory, and so with no daemon or cache.
func TestDebt(t *testing.T) {
	const odd = "<img src=x>\x1b[2J.md"
	project := testenv.Dir(t)
	testenv.Write(t, project, map[string]string{"main.go": "package main\n", odd: "See [the guide](guide.md).\n"})
	testenv.Git(t, project, "init", "-q")
	testenv.Git(t, project, "add", "-A")
	testenv.Git(t, project, "commit", "-qm", "first")
	debt := func(args ...string) (string, int) {
		cmd := exec.Command(filepath.Join(testenv.Bin(), "belay"), append([]string{"debt", project, "--date", "2020-01-01"}, args...)...)
		cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
		out, _ := cmd.Output() // the status tells
		return string(out), cmd.ProcessState.ExitCode()
	}

	first, second := testenv.Dir(t), testenv.Dir(t)
	if out, status := debt("--out", first); status != 0 || !strings.Contains(out, ".md:1: path guide.md does not exist") || strings.Contains(out, "\x1b") {
		t.Errorf("status %d: %q", status, out)
	}
	out, _ := debt("--out", second, "--json")
	var result struct {
		Debt     float64
		Grade    string
		Findings []struct{ File string }
	}
	if err := json.Unmarshal([]byte(out), &result); err != nil || result.Debt != 20 || result.Grade != "A" || result.Findings[0].File != odd {
		t.Errorf("%v: %s", err, out)
	}
	artifacts, _ := os.ReadDir(first)
	if len(artifacts) != 9 {
		t.Errorf("got the artifacts %v", artifacts)
	}
	for _, artifact := range artifacts {
		a, _ := os.ReadFile(filepath.Join(first, artifact.Name()))
		b, _ := os.ReadFile(filepath.Join(second, artifact.Name()))
		if len(a) == 0 || string(a) != string(b) || strings.Contains(string(a), "<img") {
			t.Errorf("%s is empty, differs between runs or holds the repository's markup", artifact.Name())
		}
	}
	for limit, want := range map[string]int{"20": 0, "19.9": 1, "0": 1, "-1": 2} {
		if _, status := debt("--max=" + limit); status != want {
			t.Errorf("--max %s: status %d, want %d", limit, status, want)
		}
	}
}
