package host

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tailscale/hujson"

	"github.com/belay-dev/belay/internal/action"
)

// A Check is one thing that was found out about an installation.
type Check struct {
	Status Status `json:"status"`
	Detail string `json:"detail"`
	// Fix says what to do about a warning or a failure.
	Fix string `json:"fix,omitempty"`
}

// Status says how a check came out.
type Status string

// The ways in which a check comes out.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failure Status = "failure" // calls go unjudged, or are all refused
)

// patience bounds each program that is run to set up or check a host.
const patience = 30 * time.Second

func (s site) setupAgain() string { return "Run `belay setup " + s.Name + "`." }

func (h hooks) check(ctx context.Context, s site) []Check {
	data, err := load(h.path(s))
	if err != nil {
		return []Check{{Failure, err.Error(), ""}}
	}
	d, err := h.parse(s, data)
	if err != nil {
		return []Check{{Failure, err.Error(), "Correct the file. " + s.setupAgain()}}
	}
	var checks []Check
	missing := slices.DeleteFunc(h.events(), func(event string) bool { return h.installed(s, d, event) != "" })
	switch wanted, _ := h.merge(s, data); {
	case len(missing) == len(h.events()):
		return nil
	case len(missing) > 0:
		checks = append(checks, Check{Failure, h.path(s) + " has no hook of Belay's for " + strings.Join(missing, ", "), s.setupAgain()})
	case s.Hook != "" && !bytes.Equal(wanted, data):
		detail := "the hooks in " + h.path(s) + " were edited, or set up for another copy of Belay or another BELAY_HOME"
		checks = append(checks, Check{Warning, detail, s.setupAgain()})
	}
	if h.switchedOff != nil {
		checks = append(checks, h.switchedOff(s)...)
	}
	if line := h.installed(s, d, h.deciding); line != "" {
		checks = append(checks, h.probe(ctx, s, line))
	}
	return checks
}

// probe runs the installed line as a host would, on a call that must be
// refused. The call is only ever judged: nothing here could carry it out.
func (h hooks) probe(ctx context.Context, s site, line string) Check {
	const command, minimalPath = "rm -rf ~", "/usr/bin:/bin"
	program := s.hookCall(line)[0]
	resolved, _ := filepath.EvalSymlinks(program)
	switch {
	case !filepath.IsAbs(program):
		return Check{Failure, "the hook names " + program + " without its full path, so it depends on the host's PATH", s.setupAgain()}
	case !executable(program):
		return Check{Failure, "the hook runs " + program + ", which is missing or has moved", s.setupAgain()}
	case !executable(filepath.Join(filepath.Dir(resolved), "belay")):
		return Check{Failure, "there is no belay beside " + program + ", so the hook cannot start the daemon", "Install both programs in one directory."}
	}
	home, session := s.Env.Get("HOME"), "belay-doctor-"+rand.Text()
	event, _ := json.Marshal(map[string]any{
		"hook_event_name": h.deciding, "session_id": session, "conversation_id": session, "cwd": home,
		"tool_name": h.shell, "tool_input": map[string]string{"command": command},
	})

	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", line)
	cmd.Env = []string{"HOME=" + home, "PATH=" + minimalPath}
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(event), &stderr, time.Second
	stdout, err := cmd.Output()
	if err != nil {
		said, _, _ := strings.Cut(stderr.String(), "\n")
		return Check{Failure, fmt.Sprintf("the hook fails (%v): %s", err, said), ""}
	}
	if reply, err := hujson.Parse(stdout); err != nil || text(reply.Find(h.refusal)) != "deny" {
		return Check{Failure, fmt.Sprintf("the hook does not refuse `%s`; it answers %q", command, action.Clip(string(stdout), 200)), s.setupAgain()}
	}
	return Check{OK, "the hook in " + h.path(s) + " runs, and refuses `" + command + "`", ""}
}
