package test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/belay-dev/belay/internal/process"
	"github.com/belay-dev/belay/internal/remote"
	"github.com/belay-dev/belay/internal/state/store"
	"github.com/belay-dev/belay/internal/testenv"
)

// runningTask starts a task that never ends by itself.
func (w *world) runningTask() (id string, processes []process.ID) {
	w.Helper()
	id = w.add("--shell", "echo $$ >task.pid; exec sleep 600")
	return id, w.started("task")
}

// suspendDaemon returns what lets the daemon go on.
func (w *world) suspendDaemon() (resume func()) {
	w.Helper()
	daemon, err := process.Find(w.daemonPID())
	w.must(err)
	daemon.Signal(syscall.SIGSTOP)
	resume = func() { daemon.Signal(syscall.SIGCONT) }
	w.Cleanup(resume)
	return resume
}

// staysStopped checks that a stop was recorded, and that only resuming lifts it.
func (a *agent) staysStopped() {
	a.Helper()
	a.contains(a.bash("deny", "ls").why(), "SNAFT-070-STOPPED")
	a.contains(a.belay("log", "--type", "stop"), "stopped")
	a.belay("shutdown")
	a.bash("deny", "ls")
	a.belay("resume")
	a.bash("pass", "ls")
	a.belay("verify")
}

func TestStopHoldsWhileTheDaemonIsSuspended(t *testing.T) {
	for _, after := range []string{"it goes on", "it is shut down"} {
		t.Run(after, func(t *testing.T) {
			w := newWorld(t)
			a := w.agent("bot").guarded()
			id, task := w.runningTask()
			worker := w.supervise("--agent", "worker", "--", "sh", "-c", unruly+"wait").start()
			ids := w.started("main", "child", "detached", "deaf")
			resume := w.suspendDaemon()

			const secret = "hunter2-hunter2"
			w.contains(w.belay("stop", "--reason", "it printed password="+secret), "Stopped all agents", "not in the ledger yet", "Ended: worker", "Still running: bot")
			w.allEnded(append(ids, task...))
			worker.ends(125, "The person has stopped all agents")
			if files := w.stateHolds(secret); len(files) > 0 {
				t.Errorf("the reason is unredacted in %v", files)
			}
			if after == "it goes on" {
				resume()
				w.reaches(id, store.Killed)
			} else {
				w.belay("shutdown")
			}
			a.staysStopped()
		})
	}
}

func TestStopOfOneAgentWithoutTheDaemon(t *testing.T) {
	w := newWorld(t)
	self, other := w.agent("bot").guarded(), w.agent("other").guarded()
	unnamed := w.supervise("--", "sh", "-c", "echo $$ >unnamed.pid; exec sleep 600").start()
	w.supervise("--agent", "spared", "sh", "-c", "echo $$ >spared.pid; exec sleep 600").start()
	ids := w.started("unnamed", "spared")
	resume := w.suspendDaemon()

	w.belay("stop", "sh/project")
	unnamed.ends(125, "has stopped sh/project")
	w.fails(1, "COULD NOT BE CHECKED", "stop", "codex/typo")
	if out := w.belay("stop", "gemini", "--json"); strings.Contains(out, "since") {
		t.Errorf("a stop that is not recorded has a time: %s", out)
	}
	w.contains(self.shell("belay stop other").Stderr, "only itself")
	w.contains(self.shell("belay stop").Stdout, "Stopped this agent")
	resume()
	self.bash("deny", "ls")
	other.bash("pass", "ls")
	if stops := query[remote.StatusReport](w, "status").Stops; len(stops) != 3 || !ids[1].Alive() {
		t.Errorf("the spared agent runs: %t; stops: %+v", ids[1].Alive(), stops)
	}
}

func TestStopHoldsWhileTheDaemonCannotStart(t *testing.T) {
	w := newWorld(t)
	a := w.agent("bot").guarded()
	w.belay("shutdown")
	putBack := w.damage("belay.db", garbleHeader)
	w.contains(w.belay("stop"), "the daemon cannot start")
	putBack()
	a.staysStopped()
}

func TestDamagedStopFileStopsEveryone(t *testing.T) {
	w := newWorld(t)
	a := w.agent("bot").guarded()
	testenv.Write(t, w.state, map[string]string{"stops/cut.json": `{"name":"som`})
	a.staysStopped()
}

func TestStopHoldsWhileTheTeamsDatabaseIsDown(t *testing.T) {
	t.Parallel()
	for _, restart := range []bool{false, true} {
		db := newServer(t)
		team := newTeam(t, db.url)
		here, there := team[0], team[1]
		team[1].belay("shutdown") // so that the task runs here
		team[2].belay("shutdown")
		a := here.agent("bot").guarded()
		id, task := here.runningTask()
		db.run("stop")

		here.contains(here.belay("stop"), "Stopped all agents", "database is unreachable")
		here.allEnded(task)
		if restart {
			here.belay("shutdown")
			here.try("status")
		}
		db.run()
		here.await("the stop is recorded with no call to prompt it", func() bool {
			_, err := os.Stat(here.state + "/stops")
			return os.IsNotExist(err)
		})
		if !restart {
			here.reaches(id, store.Killed)
		}
		if why := there.agent("far").bash("deny", "ls").why(); !strings.Contains(why, "stopped all agents") {
			t.Errorf("on another machine: %s", why)
		}
		a.staysStopped()
	}
}
