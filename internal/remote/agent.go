package remote

import (
	"encoding/json"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/gate"
)

// The routes by which an agent's host reports what the agent does.
var (
	Judge   = Route[JudgeRequest, Verdict]{post, "/v1/judge", Anyone, "Judge and record a call, and optionally hold an ask"}
	Report  = Route[ResultRequest, Reported]{post, "/v1/result", Anyone, "Report the result of a call"}
	Prompt  = Route[action.Prompt, action.Advice]{post, "/v1/prompt", Anyone, "Report a message to the agent"}
	Begin   = Route[BeginRequest, action.Advice]{post, "/v1/session/begin", Anyone, "Report the start of a session"}
	Compact = Route[action.Caller, action.Advice]{post, "/v1/session/compact", Anyone, "Report that a conversation is being compacted"}
	EndTurn = Route[TurnRequest, action.Advice]{post, "/v1/turn/end", Anyone, "Report the agent's closing message"}
	EndTask = Route[gate.Ending, gate.Account]{post, "/v1/task/end", Anyone, "Report how a handler's task ended, and list its ledger tokens"}
	Watch   = Route[WatchRequest, gate.State]{post, "/v1/watch", Anyone, "Wait until the caller is stopped, reset or banned"}
	Guard   = Route[action.Caller, Guarded]{post, "/v1/guard", Process, "Make the calling process a guarded host"}
)

// MaxWait is the longest that one request is held.
const MaxWait = time.Hour

// JudgeRequest is a call to judge.
type JudgeRequest struct {
	action.Call
	// Hold is how many seconds an ask may wait for a person. A held call is
	// never answered with ask: when the time is up, it is denied.
	Hold float64 `json:"hold,omitempty"`
	// Again reports that the call was just asked about, and is sent again to wait.
	Again bool `json:"again,omitempty"`
}

// Verdict is a verdict with its explanation, ready for the agent to read.
type Verdict struct {
	action.Verdict
	Explanation string `json:"explanation,omitempty"`
}

// ResultRequest is the result of a call.
type ResultRequest struct {
	action.Result
	// Value stands in for Output, for a result that is JSON of any shape.
	Value json.RawMessage `json:"value,omitempty"`
}

// Reported is the advice on a result. With Mask set it holds the result's
// Output or Value, whichever was sent, with its secrets masked.
type Reported struct {
	action.Advice
	Output string          `json:"output,omitempty"`
	Value  json.RawMessage `json:"value,omitempty"`
}

// BeginRequest is the start of a session.
type BeginRequest struct {
	action.Caller
	// Compacted reports that the session goes on after a compaction.
	Compacted bool `json:"compacted,omitempty"`
}

// TurnRequest is the end of a turn.
type TurnRequest struct {
	action.Caller
	// Text is the agent's closing message.
	Text string `json:"text,omitempty"`
}

// WatchRequest names a session, or without one a whole agent.
type WatchRequest struct {
	action.Caller
	// Wait is how many seconds to wait for a halt.
	Wait float64 `json:"wait,omitempty"`
	// Since is when the watch over a whole agent began, if before this request.
	// A reset of any of its sessions since then is a halt.
	Since time.Time `json:"since,omitzero"`
}

// Guarded says what a host may do once it has asked to be guarded.
type Guarded struct {
	// Speaks reports that it may speak for its sessions and for the person. A
	// process inside another guarded agent stays a part of that agent.
	Speaks bool `json:"speaks"`
}
