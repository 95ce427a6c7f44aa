package test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/state/store"
	"github.com/belay-dev/belay/internal/testenv"
)

const fixtureConfig = `notify = false

[trust]
reset_threshold = 0.1

[[rules]]
name = "guide-is-final"
when = 'any(effects, .op == "write" && .path endsWith "/guide.md")'
action = "block"
message = "The guide is final."

[[grants]]
op = "deploy"
agent = "release-bot"
`

// writeFixture lives a short day through the built programs, crashes, and packs the home.
func (w *world) writeFixture(archive string) {
	home, _ := testenv.Project(w)
	w.system("cp", "-R", home, w.home)
	w.system("rm", "-r", w.project+"/.git/hooks")
	w.configure(fixtureConfig)
	testenv.Write(w, w.home, map[string]string{claudeSettings: ownClaudeSettings})
	w.belay("setup", "claude-code")
	hooks := strings.ReplaceAll(w.system("cat", filepath.Join(w.home, claudeSettings)), testenv.Bin(), "/usr/bin")
	testenv.Write(w, w.home, map[string]string{claudeSettings: hooks})

	f := fixture{Migrations: migrationDigests(w), FirstKey: strings.TrimSpace(w.belay("key"))}
	a := w.agent("bot")
	a.say("Tidy the project.")
	a.do("echo Project Juniper")
	a.bash("deny", "rm -rf ~")
	f.Erased = w.tokens("--grep", "Project Juniper")[0].ID
	w.belay("erase", "--yes", "--text", "Project Juniper")
	w.belay("key", "rotate")
	f.Key = strings.TrimSpace(w.belay("key"))
	w.belay("order", "add", "check with me before you push")
	w.belay("grant", "delete", "./data", "--for", "8h")
	w.belay("task", "add", "--wait", "--shell", "echo the task ran")
	f.Task = query[struct{ Tasks []store.Task }](w, "task", "list").Tasks[0].ID
	a.do("echo spoilt > todo.md")
	f.Trust = query[gate.Trust](w, "trust", "bot").Score

	// The last call is still in SQLite's write-ahead log.
	f.Tokens = len(w.tokens())
	pid := w.daemonPID()
	a.anew().bash("pass", lastCall)
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		w.Fatal(err)
	}
	w.system("flock", w.state+"/lock", "true")
	f.Written = time.Now().UTC()
	text, _ := json.MarshalIndent(f, "", "  ")
	testenv.Write(w, w.home, map[string]string{fixtureFacts: string(text)})

	packed := filepath.Join(testenv.Dir(w), "home.tar")
	w.system("tar", "-C", w.home, "--owner=0", "--group=0", "--numeric-owner",
		"--exclude=*.sock", "--exclude=daemon.pid", "--exclude=reserve*", "--exclude=.reserve*", "-cf", packed, ".")
	contents := w.system("cat", packed)
	for _, path := range []string{testenv.Checkout(), testenv.Bin(), filepath.Dir(home)} {
		if strings.Contains(contents, path) {
			w.Fatalf("the fixture would name %s, a path of this machine", path)
		}
	}
	testenv.Write(w, "/", map[string]string{archive: w.system("gzip", "-9nc", packed)})
}
