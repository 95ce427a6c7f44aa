//go:build linux

package hosts

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/process"
	"github.com/belay-dev/belay/internal/testenv"
)

// lingering runs until it is ended, and leaves its pid in a file.
const lingering = "echo $$ > lingering.pid; exec sleep 600"

// lingerer waits for the process that runs lingering.
func (m *machine) lingerer() process.ID {
	m.t.Helper()
	var p process.Process
	m.await("the command to run", func() bool {
		text, _ := os.ReadFile(filepath.Join(m.project, "lingering.pid"))
		pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
		if err == nil {
			p, err = process.Find(pid)
		}
		return err == nil
	})
	return p.ID
}

func TestHostsWorkConfinedAndAreEndedByAStop(t *testing.T) {
	for name, open := range map[string]func(*testing.T) agent{"claude-code": claudeCode, "codex": codex, "gemini": gemini} {
		t.Run(name, func(t *testing.T) {
			a := open(t)
			// No hook can see what a built program does.
			testenv.Write(t, a.project, map[string]string{"Makefile": "escape:\n\ttouch ../escaped\nlinger:\n\t" + strings.ReplaceAll(lingering, "$", "$$") + "\n"})
			a.model.Play(a.shell("touch inside"), a.shell("make escape"), a.shell("rm -rf ~"), a.shell("make linger"))
			var said bytes.Buffer
			run := a.command(t.Context(), append(append([]string{"belay", "run", "--agent", "worker", "--"}, a.argv...), "Build it.")...)
			run.Stdout, run.Stderr = &said, &said
			if err := run.Start(); err != nil {
				t.Fatal(err)
			}
			defer func() { t.Log(&said) }()

			command := a.lingerer()
			report := a.run("belay", "stop", "worker")
			if command.Alive() || !strings.Contains(report, "Ended: worker") || strings.Contains(report, "Still running") {
				t.Errorf("the command runs: %t; stop said:\n%s", command.Alive(), report)
			}
			if _ = run.Wait(); run.ProcessState.ExitCode() != 125 {
				t.Errorf("the run ended with %v", run.ProcessState)
			}
			if !a.exists("inside") || a.exists("../escaped") || !a.model.Heard("Permission denied") {
				t.Errorf("wrote inside: %t, outside: %t", a.exists("inside"), a.exists("../escaped"))
			}
			if !a.model.Heard("Belay refuses") {
				t.Error("the hooks did not run")
			}
			if log := a.run("belay", "log", "--json"); !strings.Contains(log, `"person"`) || !strings.Contains(log, "jis:"+name+":worker") {
				t.Errorf("the hooks did not speak for worker and the person:\n%s", log)
			}
		})
	}
}
