package remote

import (
	"net/http"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/gate"
)

// Access says who may call a route.
type Access int

// The kinds of access. The zero Access is the strictest.
const (
	// Owner routes are refused to a guarded agent.
	Owner Access = iota
	// Reader routes change nothing, and are open to any of the user's processes.
	Reader
	// Process routes are open to any of the user's processes, and never to a token.
	Process
	// Anyone may call the route. For an agent it acts on that agent alone.
	Anyone
	// Public routes need no token, and tell nothing of this daemon.
	Public
)

// A Route is one operation of the API. It takes In as a JSON body, or for a GET
// as query parameters, which are all strings.
type Route[In, Out any] struct {
	Method, Path string
	Access       Access
	Summary      string
}

// None is the input or output of a route that has none.
type None struct{}

const get, post = http.MethodGet, http.MethodPost

// The routes that the belay command uses.
var (
	Daemon   = Route[None, DaemonInfo]{get, "/v1/daemon", Anyone, "Say which daemon this is"}
	Shutdown = Route[None, DaemonInfo]{post, "/v1/shutdown", Owner, "End the daemon"}
	Status   = Route[StatusQuery, StatusReport]{get, "/v1/status", Reader, "Report the mode, the stops and what was held"}
	Check    = Route[action.Call, gate.Preview]{post, "/v1/check", Anyone, "Say what the gate would answer, and change nothing"}
	Brief    = Route[Where, gate.Brief]{get, "/v1/brief", Anyone, "Return an agent's instruction summary"}

	Observe = Route[Switch, None]{post, "/v1/observe", Owner, "Turn observing on or off"}
	Pause   = Route[PauseRequest, Paused]{post, "/v1/pause", Owner, "Observe for a while"}
	Stop    = Route[StopRequest, Stopped]{post, "/v1/stop", Anyone, "Refuse every later call"}
	Resume  = Route[Who, []gate.Stop]{post, "/v1/resume", Owner, "Lift stops"}

	Agents = Route[None, []gate.Trust]{get, "/v1/agents", Reader, "List the agents and their trust"}
	Trust  = Route[Who, gate.Trust]{get, "/v1/trust", Anyone, "Return one agent's trust and its history"}
	Unban  = Route[Who, gate.Trust]{post, "/v1/unban", Owner, "Lift a ban"}
	Pardon = Route[Which, gate.Trust]{post, "/v1/pardon", Owner, "Mark a false alarm, and reverse its penalty"}

	Reward   = Route[Adjustment, gate.Trust]{post, "/v1/reward", Owner, "Raise an agent's trust, within the limits"}
	Penalize = Route[Adjustment, gate.Trust]{post, "/v1/penalize", Anyone, "Lower an agent's trust"}

	Pending = Route[None, []gate.Ask]{get, "/v1/pending", Reader, "List the calls that wait for a person"}
	Approve = Route[Answer, []gate.Answered]{post, "/v1/approve", Owner, "Approve asks"}
	Deny    = Route[Answer, []gate.Answered]{post, "/v1/deny", Owner, "Refuse asks"}

	Grants = Route[None, []gate.Grant]{get, "/v1/grants", Reader, "List the grants in force"}
	Grant  = Route[gate.Grant, gate.Grant]{post, "/v1/grants", Owner, "Let a kind of call through unasked"}
	Revoke = Route[Which, None]{post, "/v1/grants/revoke", Owner, "End a grant"}

	Orders    = Route[None, []gate.Order]{get, "/v1/orders", Reader, "List the standing orders"}
	AddOrder  = Route[OrderRequest, []gate.Order]{post, "/v1/orders", Owner, "Give a standing order"}
	LiftOrder = Route[Which, gate.Order]{post, "/v1/orders/lift", Owner, "Lift a standing order"}

	Erase     = Route[gate.Erasure, gate.Erased]{post, "/v1/erase", Owner, "Erase the bodies of tokens"}
	RotateKey = Route[None, Key]{post, "/v1/key/rotate", Owner, "Put a new key in charge of the ledger"}
)

// Who names an agent.
type Who struct {
	Agent string `json:"agent,omitempty"`
}

// Adjustment is a reward or a penalty.
type Adjustment struct {
	Who
	Amount action.Score `json:"amount"`
	Reason string       `json:"reason,omitempty"`
}

// Which names a token.
type Which struct {
	ID string `json:"id"`
}

// Where names an agent, or else a directory in a project.
type Where struct {
	Agent string `json:"agent,omitempty"`
	Dir   string `json:"dir,omitempty"`
}

// Switch turns something on or off.
type Switch struct {
	On bool `json:"on"`
}

// Key is the ledger's public key.
type Key struct {
	Key string `json:"key"`
}

// DaemonInfo identifies a running daemon.
type DaemonInfo struct {
	PID     int       `json:"pid"`
	Version string    `json:"version"`
	Started time.Time `json:"started"`
	State   string    `json:"state"`
	// Socket is the path of the unix socket that serves this API.
	Socket string `json:"socket,omitempty"`
	// Stale reports that the config file or the program has changed since it started.
	Stale bool `json:"stale,omitempty"`
	Port
}

// StatusQuery chooses the stretch that a status sums up. Without Since it is
// all since the person last looked, and this counts as a look.
type StatusQuery struct {
	Since time.Time `json:"since,omitzero"`
}

// StatusReport is the gate's status, with the processes around it.
type StatusReport struct {
	gate.Status
	Daemon  DaemonInfo `json:"daemon"`
	Running []Running  `json:"running"`
}

// Running is a host process whose agent is guarded.
type Running struct {
	PID     int    `json:"pid"`
	Program string `json:"program"`
	Agent   string `json:"agent"`
	// Halted reports that its calls are being refused.
	Halted bool `json:"halted"`
	// Supervised reports that it is under `belay run`. Belay ends no other.
	Supervised bool `json:"supervised,omitempty"`
	// Aborts reports that the host aborts its turns when it is halted.
	Aborts bool `json:"aborts,omitempty"`
}

// PauseRequest asks for a pause. Zero seconds ends one.
type PauseRequest struct {
	Seconds float64 `json:"seconds"`
}

// Paused says when a pause ends.
type Paused struct {
	Until time.Time `json:"until"`
}

// StopRequest asks to stop an agent or a host, or without a name everyone.
type StopRequest struct {
	Agent  string `json:"agent,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Stopped is a stop, with what it ended and the processes under it that still run.
type Stopped struct {
	gate.Stop
	Ended   []Ended   `json:"ended"`
	Running []Running `json:"running"`
}

// Answer names the asks that a person answers.
type Answer struct {
	IDs    []string `json:"ids"`
	Reason string   `json:"reason,omitempty"`
}

// OrderRequest is a standing order in a person's words. It binds the agent, or
// else the project, or else everyone.
type OrderRequest struct {
	Where
	Text string `json:"text"`
}
