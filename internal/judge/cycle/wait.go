package cycle

import (
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// A role says what part a call can play in waiting.
type role uint8

const (
	looks role = iota // may be part of a wait, if other calls are waits
	waits             // sleeps, or polls a job or a server
	works             // is known to change something, so is never part of a wait
)

// waitWords mark a command or a tool's name as waiting or polling.
var waitWords = []string{
	"sleep", "wait", "await", "watch", "poll", "tail", "status", "logs", "checks", "progress", "monitor",
	"health", "healthz", "healthcheck", "ready", "readyz", "isready", "livez", "ping", "nc", "localhost",
	"ps", "pgrep", "jobs", "lsof", "squeue", "qstat", "journalctl", "bashoutput", "taskoutput", "stdin",
}

// waitPhrases do the same where one word would say too little.
var waitPhrases = []string{"kubectl get", "kubectl describe", "run view", "run list", "127.0.0.1", "is-active", "describe-", `"poll"`}

// maxWaitText is how much of a call is searched for signs of waiting.
const maxWaitText = 1024

func roleOf(call *action.Call, effects []action.Effect) role {
	wait := saysWait(call)
	for _, e := range effects {
		switch {
		case e.Op == action.Test, e.Op == action.Build:
			return works // "go test | tail" waits for nothing.
		case e.Op == action.Run, e.Op == action.Write && wait:
			// A poll may be an unknown program, and may save what it sees.
		case e.Op.Changes():
			return works
		}
	}
	if wait {
		return waits
	}
	return looks
}

func saysWait(call *action.Call) bool {
	text := call.Name + " " + call.URL + " " + action.Clip(call.Command, maxWaitText)
	if call.Kind == action.ReadFile && (strings.HasSuffix(call.Path, ".log") || strings.HasSuffix(call.Path, ".output")) {
		return true
	}
	if call.Kind == action.Tool || call.Kind == "" {
		text += string(call.Input[:min(len(call.Input), maxWaitText)])
	}
	text = strings.ReplaceAll(strings.ToLower(text), "git status", "")
	if slices.ContainsFunc(waitPhrases, func(p string) bool { return strings.Contains(text, p) }) {
		return true
	}
	if call.Kind != action.Shell {
		text = strings.ToLower(call.Name + " " + call.URL)
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r < 'a' || r > 'z' }) {
		if slices.Contains(waitWords, word) || len(word) > len("status") && strings.HasSuffix(word, "status") {
			return true
		}
	}
	return false
}
