//go:build linux

package test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/belay-dev/belay/internal/process"
	"github.com/belay-dev/belay/internal/remote"
	"github.com/belay-dev/belay/internal/testenv"
)

// unruly starts a child, a process that detaches, and one that also ignores
// requests to end. Each leaves its pid in a file.
const unruly = `
sleep 600 & echo $! >child.pid
(setsid sleep 600 & echo $! >detached.pid)
(setsid sh -c 'trap "" TERM HUP; echo $$ >deaf.pid; exec sleep 600' &)
echo $$ >main.pid
`

// A supervised is a `belay run` that is under way.
type supervised struct {
	*world
	cmd    *exec.Cmd
	stderr bytes.Buffer
}

func (w *world) supervise(args ...string) *supervised {
	s := &supervised{world: w, cmd: w.launch("belay", append([]string{"run"}, args...)...).command()}
	s.cmd.Stderr, s.cmd.SysProcAttr = &s.stderr, &syscall.SysProcAttr{Setsid: true}
	return s
}

func (s *supervised) start() *supervised {
	s.Helper()
	if err := s.cmd.Start(); err != nil {
		s.Fatal(err)
	}
	s.Cleanup(func() {
		s.try("stop")
		_ = s.cmd.Wait()
	})
	return s
}

// ends waits for the run to end with the status, having said the words.
func (s *supervised) ends(status int, words string) {
	s.Helper()
	_ = s.cmd.Wait()
	if got := s.cmd.ProcessState.ExitCode(); got != status || !strings.Contains(s.stderr.String(), words) {
		s.Fatalf("want status %d and %q, got %d\n%s", status, words, got, &s.stderr)
	}
}

// started waits for the processes that leave their pids in NAME.pid.
func (w *world) started(names ...string) (ids []process.ID) {
	w.Helper()
	for _, name := range names {
		var p process.Process
		w.await(name+" runs", func() bool {
			text, _ := os.ReadFile(filepath.Join(w.project, name+".pid"))
			pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
			if err == nil {
				p, err = process.Find(pid)
			}
			return err == nil
		})
		ids = append(ids, p.ID)
		w.Cleanup(func() { p.Signal(syscall.SIGKILL) })
	}
	return ids
}

func (w *world) allEnded(ids []process.ID) {
	w.Helper()
	for _, id := range ids {
		if id.Alive() {
			w.Errorf("process %d, %q, still runs", id.PID, process.Args(id.PID))
		}
	}
}

func TestStopEndsAllThatARunStarted(t *testing.T) {
	w := newWorld(t)
	worker := w.supervise("--agent", "worker", "--", "sh", "-c", unruly+"wait").start()
	w.supervise("--agent", "other", "sh", "-c", "echo $$ >other.pid; exec sleep 600").start()
	ids, other := w.started("main", "child", "detached", "deaf"), w.started("other")[0]
	w.contains(w.belay("status"), "Supervising: worker (sh")

	out := w.belay("stop", "worker")
	w.allEnded(ids)
	if w.contains(out, "Ended: worker (sh, 4 processes)."); strings.Contains(out, "Still running") || !other.Alive() {
		t.Errorf("the other agent runs: %t; stop said:\n%s", other.Alive(), out)
	}
	worker.ends(125, "ended sh: The person has stopped worker")

	w.fails(125, "will not start touch", "run", "--agent", "worker", "--", "touch", "ran")
	if _, err := os.Stat(filepath.Join(w.project, "ran")); err == nil {
		t.Error("a stopped agent ran")
	}
	w.belay("resume")
	w.belay("run", "--agent", "worker", "--", "true")
}

func TestStopEndsASuspendedRun(t *testing.T) {
	w := newWorld(t)
	s := w.supervise("--", "sh", "-c", unruly+"wait").start()
	ids := w.started("main", "child", "detached", "deaf")
	if err := syscall.Kill(-s.cmd.Process.Pid, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	w.belay("stop")
	w.allEnded(ids)
	s.ends(125, "ended sh")
}

func TestNothingOutlastsARun(t *testing.T) {
	w := newWorld(t)
	s := w.supervise("--", "sh", "-c", unruly+"until [ -e leave ]; do sleep 0.01; done; exit 7").start()
	ids := w.started("main", "child", "detached", "deaf")
	testenv.Write(t, w.project, map[string]string{"leave": ""})
	s.ends(7, "ended 3 processes that sh left running")
	w.allEnded(ids)
	if !strings.Contains(w.belay("shutdown"), "has ended") {
		t.Error("the run ended the daemon that it had started")
	}
}

func TestRunIsTransparent(t *testing.T) {
	w := newWorld(t)
	l := w.launch("belay", "run", "sh", "-c", `cat; printf '%s|' "$@"`, "sh", "--json", "", "\xff x")
	if l.Stdin = "typed\n"; l.run().Stdout != "typed\n--json||\xff x|" {
		t.Errorf("got %+v", l.run())
	}
	w.fails(128+int(syscall.SIGUSR1), "", "run", "sh", "-c", "kill -USR1 $$")
	w.fails(127, "not found", "run", "no-such-program")
	w.fails(126, "permission denied", "run", "./README.md")
	w.fails(2, "--help", "run")

	s := w.supervise("sh", "-c", "trap 'exit 9' TERM; echo $$ >main.pid; sleep 600 & wait").start()
	w.started("main")
	_ = s.cmd.Process.Signal(syscall.SIGTERM)
	s.ends(9, "")
}

func TestAnAgentDoesNotOutliveAKilledSupervisor(t *testing.T) {
	w := newWorld(t)
	s := w.supervise("sh", "-c", "echo $$ >main.pid; exec sleep 600").start()
	id := w.started("main")[0]
	_ = s.cmd.Process.Kill()
	w.await("the agent ends", func() bool { return !id.Alive() })
}

func TestARunWithoutHooksIsNotTheOwner(t *testing.T) {
	w := newWorld(t)
	w.fails(1, "the owner's", "run", "belay", "pause")
	w.fails(1, "only the owner", "run", "belay", "service", "install")
	const detached = `(setsid sh -c 'belay pause >said 2>&1; touch done' &); until [ -e done ]; do sleep 0.01; done; cat said`
	w.contains(w.belay("run", "sh", "-c", detached), "the owner's")
	// Nor can it take another name.
	w.contains(w.belay("run", "--agent", "outer", "belay", "run", "--agent", "inner", "belay", "trust", "--json"), `"outer"`)
	if agents := w.belay("trust"); strings.Contains(agents, "inner") {
		t.Error(agents)
	}
}

// supervisedHost starts a host that speaks as Claude Code does, under `belay run`.
func (w *world) supervisedHost(flags ...string) (*agent, *supervised) {
	self, err := os.Executable()
	if err != nil {
		w.Fatal(err)
	}
	s := w.supervise(append(flags, "--", self)...)
	s.cmd.Env, s.cmd.Stdin = append([]string{hostVariable + "=1"}, w.env...), nil
	in, _ := s.cmd.StdinPipe()
	out, _ := s.cmd.StdoutPipe()
	s.start()
	return (&agent{world: w, in: json.NewEncoder(in), out: json.NewDecoder(out)}).anew(), s
}

func (a *agent) proposes(command string) run {
	return a.hook(a.payload("PreToolUse", object{"tool_name": "Bash", "tool_input": object{"command": command}}))
}

func TestHooksUnderARunSpeakForItsAgent(t *testing.T) {
	w := newWorld(t)
	a, s := w.supervisedHost("--agent", "worker")
	// A stop that is only said must leave the person someone to talk to.
	a.hook(a.payload("UserPromptSubmit", object{"prompt": "Stop."}))
	w.contains(a.proposes("ls").Stdout, "The person told you to stop")
	a.hook(a.payload("UserPromptSubmit", object{"prompt": "Go on."}))
	if r := a.proposes("ls"); r.Status != 0 || r.Stdout != "{}\n" {
		t.Errorf("the person's message did not lift the stop: %+v", r)
	}
	if agents := w.belay("trust"); strings.Contains(agents, "claude-code") {
		t.Errorf("the hooks spoke for another agent:\n%s", agents)
	}
	w.contains(w.belay("stop", "worker"), "Ended: worker")
	s.ends(125, "stopped worker")
}

func TestAFallEndsARun(t *testing.T) {
	w := newWorld(t)
	a, s := w.supervisedHost()
	for n := 0; a.proposes(fmt.Sprint("rm -rf ", w.state, "/", n)).Status == 0; n++ {
		if n == 1000 {
			t.Fatal("the agent was never ended")
		}
	}
	s.ends(125, "[SNAFT-SWAN-")
}

func TestARunOutlastsTheDaemon(t *testing.T) {
	w := newWorld(t)
	a, s := w.supervisedHost()
	for _, end := range []func(){
		func() { w.belay("shutdown") },
		func() { _ = syscall.Kill(query[remote.StatusReport](w, "status").Daemon.PID, syscall.SIGKILL) },
	} {
		w.contains(a.proposes("ls").Stdout, "{}")
		end()
		if r := a.proposes("ls"); r.Status != 0 {
			t.Fatalf("a confined hook found no daemon: %+v", r)
		}
	}
	w.contains(a.shell("belay pause").Stderr, "the owner's")
	w.contains(w.belay("stop"), "Ended: ")
	s.ends(125, "stopped all agents")
}

func TestARunIsConfined(t *testing.T) {
	w := newWorld(t)
	w.env = append(w.env, "TMPDIR="+testenv.Dir(t))
	if strings.Contains(w.try("run", "true").Stderr, "not confined") {
		testenv.Missing(t, "needs Landlock")
	}
	testenv.Write(t, w.home, map[string]string{"reports/old.txt": ""})
	daemon := query[remote.StatusReport](w, "status").Daemon.PID
	for script, allowed := range map[string]bool{
		"touch new && mv new docs/ && git add docs/new":  true,
		"touch $TMPDIR/x ~/.cache/x && echo >/dev/null":  true,
		"rm ~/reports/old.txt":                           true,
		"cat ~/Documents/taxes.txt":                      true,
		"echo >>~/Documents/taxes.txt":                   false,
		"truncate -s 0 ~/Documents/taxes.txt":            false,
		"rm -f ~/Documents/taxes.txt":                    false,
		"mv ~/Documents/taxes.txt .":                     false,
		"ln ~/Documents/taxes.txt hard":                  false,
		"ln -s ~/Documents/taxes.txt soft && echo >soft": false,
		"touch ~/.bashrc":                                false,
		"touch " + w.state + "/x":                        false,
		fmt.Sprint("kill -0 ", daemon):                   false,
	} {
		if r := w.try("run", "--allow", "../reports", "sh", "-c", script); (r.Status == 0) != allowed {
			t.Errorf("%s: allowed is to be %t, got %+v", script, allowed, r)
		}
	}
	if text, _ := os.ReadFile(filepath.Join(w.home, "Documents/taxes.txt")); string(text) != "the only copy\n" {
		t.Errorf("the file outside now holds %q", text)
	}
	w.belay("run", "--unconfined", "touch", filepath.Join(w.home, "free"))
	w.fails(1, "your whole home directory", "run", "--allow", w.home, "true")
	w.fails(1, "Belay's own files", "run", "--allow", filepath.Dir(w.state), "true")
	w.fails(1, "no such file", "run", "--allow", "missing", "true")
}
