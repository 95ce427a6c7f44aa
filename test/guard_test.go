package test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFirstCallStartsTheDaemon(t *testing.T) {
	w := newWorld(t)
	a := w.agent("")
	if r := a.hook(a.payload("PreToolUse", object{"tool_name": "Bash", "tool_input": object{"command": "ls"}})); r.Status != 0 || r.Stdout+r.Stderr != "{}\n" {
		t.Fatalf("a pass must print {} and nothing else, got %+v", r)
	}
	ask := a.bash("ask", "rm -rf notes")
	w.contains(ask.why(), "Instead: ", "belay grant ")
	w.contains(w.belay("why", ask.id()), "rm -rf notes", filepath.Join(w.project, "notes"), "jis:claude-code:project")
	a.bash("deny", "rm -rf ~")
	w.contains(w.belay("status"), "3 calls, 1 asked about, 1 denied", "Guarding: claude-code/project")
	w.contains(w.belay("status"), "0 calls")
	w.contains(w.belay("verify"), "OK")

	err := filepath.WalkDir(w.state, func(path string, entry os.DirEntry, err error) error {
		if info, _ := entry.Info(); err == nil && info != nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v; only its owner may have it", strings.TrimPrefix(path, w.state), info.Mode())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestARefusedOwnersCommandIsRecordedAsRefusedInAPause(t *testing.T) {
	w := newWorld(t)
	a := w.agent("bot")
	w.belay("pause")
	a.bash("pass", "ls")
	w.contains(a.shell("belay resume").Stderr, "OWNER-ONLY")
	w.contains(w.belay("log", "--verdict", "deny"), "OWNER-ONLY")
	a.hasTrust(0.5)
}
