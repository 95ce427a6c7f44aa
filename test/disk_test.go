package test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/belay-dev/belay/internal/testenv"
)

// smallDisk puts the state on a file system of its own.
func (w *world) smallDisk() {
	w.Helper()
	if err := os.MkdirAll(w.state, 0o700); err != nil {
		w.Fatal(err)
	}
	if out, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", w.state).CombinedOutput(); err != nil {
		testenv.Missing(w, fmt.Sprintf("needs to mount a small file system: %v %s", err, out))
	}
	w.Cleanup(func() {
		w.try("shutdown")
		_ = exec.Command("umount", "-l", w.state).Run()
	})
}

// fill fills the small disk with a file of that name.
func (w *world) fill(name string) {
	w.Helper()
	if err := os.WriteFile(filepath.Join(w.state, name), make([]byte, 40<<20), 0o600); err == nil {
		w.Fatal("the disk did not fill")
	}
}

// discard removes a file of the state.
func (w *world) discard(name string) {
	w.Helper()
	if err := os.Remove(filepath.Join(w.state, name)); err != nil {
		w.Fatal(err)
	}
}

// exhaust has the agent call until the disk is full and the reserve is gone.
func (a *agent) exhaust(answers *tally) {
	a.Helper()
	a.guarded().fill("first")
	step := func() run {
		for range 10 {
			a.anew().say(strings.Repeat("Some more words. ", 200))
		}
		return a.turn(answers, fmt.Sprint("call-", serial.Add(1)))
	}
	a.await("the reserve is given up", func() bool {
		if r := step(); r.Stdout != "{}\n" {
			a.Fatalf("refused although there was a reserve: %+v", r)
		}
		return !a.exists(".local/state/belay/reserve")
	})
	a.fill("second")
	var last run
	a.await("calls are refused", func() bool { last = step(); return last.Stdout != "{}\n" })
	a.contains(last.why(), "is full; free some space")
}

func TestDiskThatFills(t *testing.T) {
	w, answers := newWorld(t), new(tally)
	w.smallDisk()
	a, other := w.agent("bot"), w.agent("other")
	a.exhaust(answers)
	a.letsThePersonIn()
	w.fails(1, "is full", "doctor")
	w.fails(1, "holds only while this daemon runs", "stop", "other")
	w.fails(1, "is full", "erase", "--yes", "--text", "more words")
	w.contains(w.try("log", "--type", "decision").Stdout, "echo call-")
	w.fails(1, "is full", "status")

	w.discard("first")
	w.contains(other.bash("deny", "ls").why(), "has stopped other")
	w.contains(a.bash("ask", "touch new.md").why(), "missed a message")
	w.hasAll(answers)
	w.belay("erase", "--yes", "--text", "more words")
}

func TestDaemonThatDiesOnAFullDisk(t *testing.T) {
	w, answers := newWorld(t), new(tally)
	w.smallDisk()
	a := w.agent("bot")
	a.exhaust(answers)
	w.kill()
	w.fill("third")
	a.refuses(a.bashPayload("ls"), "is full; free some space")
	w.contains(w.try("log", "--type", "decision").Stdout, "echo call-")
	w.discard("first")
	a.bash("pass", "ls")
	w.hasAll(answers)
}

func TestDiskThatIsFullAtTheStart(t *testing.T) {
	w := newWorld(t)
	w.smallDisk()
	a := w.agent("bot")
	isFull := func(filler string) {
		t.Helper()
		w.fill(filler)
		a.refuses(a.bashPayload("ls"), "is full; free some space")
		w.fails(1, "is full", "status")
		w.fails(1, "is full", "doctor")
	}
	isFull("first")
	w.discard("first")
	a.bash("pass", "ls first")

	w.belay("shutdown")
	w.fill("second")
	w.contains(w.belay("log"), "ls first")
	a.bash("pass", "rm -rf build") // on the reserve
	w.belay("shutdown")
	isFull("third")
	w.contains(w.belay("log"), "rm -rf build")
	w.discard("second")
	a.bash("pass", "ls")
	w.belay("verify")
}

// kill ends the daemon as a crash would.
func (w *world) kill() {
	w.Helper()
	if err := syscall.Kill(w.daemonPID(), syscall.SIGKILL); err != nil {
		w.Fatal(err)
	}
	w.belay("shutdown") // waits until it has gone
}

// inject makes a system call of the daemon fail, on one file of the state or on
// all, until the returned function is called. That reports how often it failed.
func (w *world) inject(call, file, when string) (end func() int) {
	w.Helper()
	if _, err := exec.LookPath("strace"); err != nil {
		testenv.Missing(w, "needs strace")
	}
	log, pid := filepath.Join(w.home, "strace.log"), strconv.Itoa(w.daemonPID())
	strace := exec.Command("strace", "-f", "-p", pid, "-o", log, "-e", "trace="+call, "-e", "inject="+call+":error=EIO:when="+when)
	if file != "" {
		strace.Args = append(strace.Args, "-P", filepath.Join(w.state, file))
	}
	said, _ := strace.StderrPipe()
	if err := strace.Start(); err != nil {
		w.Fatal(err)
	}
	end = func() int {
		_ = strace.Process.Kill() // asked to detach, it can wait for ever on a thread that forks or ends
		_ = strace.Wait()
		text, _ := os.ReadFile(log)
		return strings.Count(string(text), "(INJECTED)")
	}
	w.Cleanup(func() { end() })
	first := make([]byte, 256)
	for text := ""; !strings.Contains(text, "attached"); {
		n, err := said.Read(first)
		if text += string(first[:n]); err != nil {
			testenv.Missing(w, "needs to trace a process: "+text)
		}
	}
	return end
}

func TestSystemCallsThatFail(t *testing.T) {
	const syncs = "fsync,fdatasync"
	for _, fault := range []struct{ file, call string }{
		{"belay.db-wal", "pwrite64"}, {"belay.db-wal", syncs},
		{"belay.db", "pwrite64"}, {"belay.db", syncs},
		{"snapshots", syncs}, {"queue.db-wal", "pwrite64"},
		{"", "/^rename"}, {"", syncs}, // the checkpoint, hosts.json and each snapshot have names of the moment
	} {
		// strace counts for each thread. A fault that lasts ends in a crash.
		for _, when := range []string{"1", "1+"} {
			t.Run(fmt.Sprint(fault.file, " ", strings.Trim(fault.call, "/^"), " ", when), func(t *testing.T) {
				w, answers := newWorld(t), new(tally)
				a := w.agent("bot").guarded()
				end := w.inject(fault.call, fault.file, when)
				a.workThroughFaults(answers)
				if when == "1+" {
					_ = syscall.Kill(w.daemonPID(), syscall.SIGKILL)
				}
				if end() == 0 {
					t.Error("no system call failed")
				}
				a.anew().bash("pass", "ls")
				w.hasAll(answers)
				if !w.exists("project/todo.md") {
					w.belay("undo", "--yes")
					w.byHand("test -s todo.md")
				}
				w.belay("task", "add", "--wait", "--shell", "true")
			})
		}
	}
}

// workThroughFaults uses every file of the state.
func (a *agent) workThroughFaults(answers *tally) {
	turns := func() {
		for range 3 {
			name := fmt.Sprint("call-", serial.Add(1))
			if r := a.anew().turn(answers, name); r.Status != 0 || strings.Contains(r.Stdout, `"deny"`) {
				a.contains(r.why(), "check that disk")
			}
		}
	}
	if a.hook(a.bashPayload("rm todo.md")).Stdout == "{}\n" {
		a.byHand("rm todo.md")
	}
	turns()
	a.try("task", "add", "--shell", "true")
	a.try("erase", "--yes", "--text", "nothing has this")
	turns()
}

func TestCopiesNeverFillTheDisk(t *testing.T) {
	w := newWorld(t)
	w.smallDisk()
	w.byHand("head -c 40000000 /dev/urandom > data/customers.db")
	a := w.agent("")
	w.contains(a.bash("ask", "rm data/customers.db").why(), "cannot be undone", "nearly full")
	w.contains(a.bash("pass", "make").SystemMessage, "data/customers.db was not saved", "nearly full")
	if size := w.byHand("du -sk " + w.state + "/snapshots | cut -f1"); len(strings.TrimSpace(size)) > len("999") {
		t.Errorf("the copies take %s KiB", size)
	}
}
